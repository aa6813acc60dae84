//! Alignment: picks the narrowest lanes that a scoring fits.

use std::iter::successors;

use crate::backend::cpu::level::{Lane, VectorLevel, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::BoxedWalker;
use crate::backend::cpu::sweep::CpuRule;
use crate::backend::cpu::walkers::striped::{Striped, TILE_WIDTH, holds_strip};
use crate::backend::rates;
use crate::grid::Rect;
use crate::rules::align::{Gotoh, Scores};

/// Below this, the scan between lanes takes as long as the cells do.
const SHORTEST_STRIP: usize = 256;
/// A column of this many 16-bit rows and its four DNA profiles take 24 KiB, and stay in the first-level cache.
const TALLEST_STRIP: usize = 2048;
/// A square of this many 16-bit cells a side takes 512 KiB, and stays in the second-level cache.
const LONGEST_KEPT: usize = 512;

impl<const PIECES: usize> CpuRule for Gotoh<'_, PIECES> {
    /// Only scores in the millions, which only short sequences can have, fit no lanes.
    fn tile_limits(&self, cpu: &Cpu, _: &Rect) -> Option<TileLimits> {
        limits_in::<i16, _>(self, cpu).or_else(|| limits_in::<i32, _>(self, cpu))
    }

    fn walker<'a>(&'a self, cpu: &Cpu, plan: &StripPlan) -> BoxedWalker<'a, Scores<PIECES>> {
        if holds_strip::<i16>(self.scoring, SHORTEST_STRIP) {
            walker_in::<i16, _>(self, cpu, plan)
        } else {
            walker_in::<i32, _>(self, cpu, plan)
        }
    }
}

/// `None` if lanes of `L` cannot hold a tile of a useful height.
fn limits_in<L: Lane + Into<i32>, const PIECES: usize>(
    rule: &Gotoh<'_, PIECES>,
    cpu: &Cpu,
) -> Option<TileLimits> {
    let heights = successors(Some(TALLEST_STRIP * size_of::<i16>() / size_of::<L>()), |rows| Some(rows / 2));
    let tallest = heights
        .take_while(|&rows| rows >= SHORTEST_STRIP)
        .find(|&rows| holds_strip::<L>(rule.scoring, rows))?;
    let lanes = cpu.lanes::<L>();
    let factor = if cpu.level == VectorLevel::Avx512 { rates::ALIGN_AVX512_FACTOR } else { 1.0 };
    Some(TileLimits {
        granule: lanes,
        shortest: SHORTEST_STRIP,
        tallest,
        tile_width: TILE_WIDTH,
        cells_per_second: rates::ALIGN.cpu_vectors
            * factor
            * rates::ALIGN_PIECES_FACTOR[PIECES - 1]
            * lanes as f64,
        column_overhead: 10 * lanes,
        longest_kept: LONGEST_KEPT.min(tallest),
    })
}

pub(crate) fn walker_in<'a, L: Lane + Into<i32>, const PIECES: usize>(
    rule: &'a Gotoh<'_, PIECES>,
    cpu: &Cpu,
    plan: &StripPlan,
) -> BoxedWalker<'a, Scores<PIECES>> {
    with_simd!(cpu.token, simd => Box::new(Striped::<_, L, PIECES>::new(simd, rule, plan.kept_width)))
}
