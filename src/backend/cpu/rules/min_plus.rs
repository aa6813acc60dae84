//! The cheapest path: a rule for the diagonal walker, fed by the cost matrix.

use fearless_simd::{Simd, SimdBase};

use crate::backend::cpu::level::{Lane, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::BoxedWalker;
use crate::backend::cpu::walkers::diagonal::{Diagonal, VectorRule};
use crate::backend::cpu::walkers::skewed::MatrixCells;
use crate::backend::rates;
use crate::grid::{Around, Rect, Recurrence};
use crate::rules::float::Float;
use crate::rules::min_plus::MinPlus;

/// Vectors in a step. More would hide more latency, but each row is one more stream from memory.
const DEPTH: usize = 2;

pub(crate) struct AddToMin;

impl VectorRule for AddToMin {
    #[inline(always)]
    fn cell<S: Simd, V: SimdBase<S>>(&self, cost: V, around: Around<V>) -> V {
        cost + around.north_west.min(around.west).min(around.north)
    }
}

pub(super) fn tile_limits<T>(_: &MinPlus<'_, T>, cpu: &Cpu, _: &Rect) -> TileLimits {
    let height = cpu.lanes::<T>() * DEPTH;
    TileLimits {
        granule: height,
        shortest: height,
        tallest: height,
        tile_width: 512,
        // Memory sets the pace, at any level.
        cells_per_second: rates::CPU_MATRIX_BYTES / size_of::<T>() as f64,
        column_overhead: 0,
        longest_kept: 0,
    }
}

pub(super) fn walker<'a, T: Float + Lane>(
    rule: &'a MinPlus<'_, T>,
    cpu: &Cpu,
    _: &StripPlan,
) -> BoxedWalker<'a, T> {
    with_simd!(cpu.token, simd => {
        let costs = MatrixCells::<_, T, DEPTH>::new(simd, rule.cost.view());
        Box::new(Diagonal::<_, T, _, _, DEPTH>::new(simd, costs, AddToMin, rule.band.zip(Some(rule.wall()))))
    })
}
