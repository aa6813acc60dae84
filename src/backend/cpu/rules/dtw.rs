//! Time warping and the Fréchet distance: rules for the diagonal walker, fed by two series.

use fearless_simd::{Simd, SimdBase};

use super::min_plus::AddToMin;
use crate::backend::cpu::level::{FloatLane, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::BoxedWalker;
use crate::backend::cpu::walkers::diagonal::{Diagonal, VectorRule};
use crate::backend::cpu::walkers::series::{Channel, Channels};
use crate::backend::rates;
use crate::grid::{Around, Rect, Recurrence};
use crate::rules::dtw::{DtwRule, Measure};
use crate::rules::float::Float;

const DEEP: usize = 8;
const SHALLOW: usize = 4;

pub(crate) struct RaiseToMin;

impl VectorRule for RaiseToMin {
    #[inline(always)]
    fn cell<S: Simd, V: SimdBase<S>>(&self, distance: V, around: Around<V>) -> V {
        distance.max(around.north_west.min(around.west).min(around.north))
    }
}

/// Vectors in a step. Each holds two registers, of which AVX-512 has 32 and AVX2 16. On Zen 4, 8 vectors against 4
/// gain a tenth with the first and lose a fifth with the second.
const fn depth(vector_bytes: usize) -> usize {
    if vector_bytes == 64 { DEEP } else { SHALLOW }
}

pub(super) fn tile_limits<T: Float>(rule: &DtwRule<'_, T>, cpu: &Cpu, rect: &Rect) -> TileLimits {
    let height = cpu.lanes::<T>() * depth(cpu.level.vector_bytes());
    let roots = if rule.measure == Measure::Euclidean { rates::DTW_ROOT_CHANNELS } else { 0 };
    // Both ends of a tile are ragged and slow, so tiles are as wide as leaves a few for each thread.
    let breadth = rect.cells_in(rule.band) as usize / rect.height();
    TileLimits {
        granule: height,
        shortest: height,
        tallest: height,
        tile_width: (breadth / 4 / rayon::current_num_threads()).next_power_of_two().clamp(1024, 8192),
        cells_per_second: rates::DTW[T::PRECISION].cpu_vectors * cpu.lanes::<T>() as f64
            / (rule.x.ncols() + roots) as f64,
        column_overhead: 0,
        longest_kept: 0,
    }
}

pub(super) fn walker<'a, T: Float + FloatLane>(
    rule: &'a DtwRule<'_, T>,
    cpu: &Cpu,
    _: &StripPlan,
) -> BoxedWalker<'a, T> {
    with_simd!(cpu.token, simd => walker_at_level(simd, rule))
}

fn walker_at_level<'a, S: Simd, T: Float + FloatLane>(simd: S, rule: &DtwRule<'a, T>) -> BoxedWalker<'a, T> {
    if const { depth(size_of::<T::Vector<S>>()) == DEEP } {
        walker_of_depth::<S, T, DEEP>(simd, rule)
    } else {
        walker_of_depth::<S, T, SHALLOW>(simd, rule)
    }
}

fn walker_of_depth<'a, S: Simd, T: Float + FloatLane, const DEPTH: usize>(
    simd: S,
    rule: &DtwRule<'a, T>,
) -> BoxedWalker<'a, T> {
    let (x, y, measure, walls) =
        (rule.x.host(), rule.y.host(), rule.measure, rule.band.zip(Some(rule.wall())));
    let channels = || Channels::<S, T, DEPTH>::new(simd, x, y, measure == Measure::Euclidean);
    match (measure, x.ncols()) {
        (Measure::Squared, 1) => {
            let channel = Channel::<S, T, DEPTH>::new(simd, x, y, 0);
            Box::new(Diagonal::<S, T, _, _, DEPTH>::new(simd, channel, AddToMin, walls))
        }
        (Measure::Frechet, _) => {
            Box::new(Diagonal::<S, T, _, _, DEPTH>::new(simd, channels(), RaiseToMin, walls))
        }
        _ => Box::new(Diagonal::<S, T, _, _, DEPTH>::new(simd, channels(), AddToMin, walls)),
    }
}
