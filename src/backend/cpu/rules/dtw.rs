//! Time warping and the Fréchet distance: rules for the diagonal walker, fed by two series.

use fearless_simd::{Simd, SimdBase};

use super::min_plus::AddToMin;
use crate::backend::cpu::level::{FloatLane, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::BoxedWalker;
use crate::backend::cpu::walkers::diagonal::{Diagonal, VectorRule};
use crate::backend::cpu::walkers::inputs::CellInputs;
use crate::backend::cpu::walkers::series::{AnyCost, Channel, FewChannels};
use crate::backend::rates;
use crate::grid::{Around, Band, Banded, Rect, Recurrence};
use crate::rules::cost::{Cost, Costs};
use crate::rules::dtw::{Accumulate, DtwRule, PLAIN_WORK};
use crate::rules::float::Float;

const DEEP: usize = 8;
const SHALLOW: usize = 4;
/// The costs of such a tile stay in the second-level cache.
const COSTED_TILE_WIDTH: usize = 1024;
/// Up to here, skewing each channel takes less time than transposing a tile's costs.
const MOST_FEW_CHANNELS: usize = 4;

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
    // Both ends of a tile are ragged and slow, so tiles are as wide as leaves a few for each thread.
    let breadth = rect.cells_in(rule.band) as usize / rect.height();
    let tile_width = match has_few_channels(rule) {
        true => (breadth / 4 / rayon::current_num_threads()).next_power_of_two().clamp(1024, 8192),
        false => COSTED_TILE_WIDTH,
    };
    let depth = if rule.is_plain() { depth(cpu.level.vector_bytes()) } else { SHALLOW };
    let (height, vectors) = (cpu.lanes::<T>() * depth, rates::DTW[T::PRECISION].cpu_vectors);
    TileLimits {
        granule: height,
        shortest: height,
        tallest: height,
        tile_width,
        cells_per_second: vectors * (cpu.lanes::<T>() * PLAIN_WORK) as f64 / rule.work() as f64,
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
    let walls = rule.band.zip(Some(rule.wall()));
    if rule.is_plain() {
        return if const { depth(size_of::<T::Vector<S>>()) == DEEP } {
            plain_walker::<S, T, DEEP>(simd, rule.costs, walls)
        } else {
            plain_walker::<S, T, SHALLOW>(simd, rule.costs, walls)
        };
    }
    if has_few_channels(rule) {
        shallow_walker(simd, rule, FewChannels::<S, T, SHALLOW>::new(simd, rule.costs))
    } else {
        shallow_walker(simd, rule, AnyCost::<S, T, SHALLOW>::new(simd, rule.costs))
    }
}

fn has_few_channels<T>(rule: &DtwRule<'_, T>) -> bool {
    matches!(rule.costs.cost, Cost::Squared | Cost::Euclidean) && rule.costs.x.ncols() <= MOST_FEW_CHANNELS
}

fn shallow_walker<'a, S: Simd, T: Float + FloatLane>(
    simd: S,
    rule: &DtwRule<'a, T>,
    costs: impl CellInputs<S, T> + 'a,
) -> BoxedWalker<'a, T> {
    let walls = rule.band.zip(Some(rule.wall()));
    match rule.accumulate {
        Accumulate::Sum => Box::new(Diagonal::<S, T, _, _, SHALLOW>::new(simd, costs, AddToMin, walls)),
        Accumulate::Max => Box::new(Diagonal::<S, T, _, _, SHALLOW>::new(simd, costs, RaiseToMin, walls)),
    }
}

fn plain_walker<'a, S: Simd, T: FloatLane, const DEPTH: usize>(
    simd: S,
    costs: Costs<'a, T>,
    walls: Option<(Band, T)>,
) -> BoxedWalker<'a, T> {
    Box::new(Diagonal::<S, T, _, _, DEPTH>::new(
        simd,
        Channel::<S, T, DEPTH>::new(simd, costs, 0),
        AddToMin,
        walls,
    ))
}
