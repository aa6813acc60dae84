//! Summed areas. Two additions a cell leave memory to set the pace, so the walker is a plain loop along the rows.

use std::ops::Range;

use ndarray::{ArrayView2, aview1, s};

use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::{BoxedWalker, Tile, TileWalker};
use crate::backend::cpu::sweep::CpuRule;
use crate::backend::rates;
use crate::grid::Rect;
use crate::rules::summed_area::{Summand, SummedArea};

const LIMITS: TileLimits = TileLimits {
    granule: 1,
    shortest: 8,
    tallest: 16,
    tile_width: 2048,
    cells_per_second: rates::CPU_SUMMED_CELLS,
    column_overhead: 0,
    longest_kept: 0,
};

struct RunningSums<'a, T> {
    image: ArrayView2<'a, T>,
    /// Of each of the strip's rows, up to the next tile.
    sums: Vec<T>,
}

impl<T: Summand> TileWalker<T> for RunningSums<'_, T> {
    fn begin(&mut self, _: Range<usize>, _: T, left: &[T]) {
        left.clone_into(&mut self.sums);
    }

    fn walk(&mut self, Tile { rect, span, mut table, .. }: Tile<'_, T>) -> Option<i32> {
        let pixels = self.image.slice(s![rect.rows, rect.columns]);
        for (i, (pixels, sum)) in pixels.outer_iter().zip(&mut self.sums).enumerate() {
            let mut east = *sum;
            for (cell, &pixel) in span.iter_mut().zip(pixels.to_slice().expect("a slab is stored row by row"))
            {
                east = east.plus(pixel);
                *cell = cell.plus(east);
            }
            *sum = east;
            if let Some(table) = &mut table {
                table.row_mut(i).assign(&aview1(span));
            }
        }
        None
    }

    fn right(&self, border: &mut [T]) {
        border.copy_from_slice(&self.sums);
    }
}

impl<T: Summand> CpuRule for SummedArea<'_, T> {
    fn tile_limits(&self, _: &Cpu, _: &Rect) -> Option<TileLimits> {
        Some(LIMITS)
    }

    fn walker<'a>(&'a self, _: &Cpu, _: &StripPlan) -> BoxedWalker<'a, T> {
        Box::new(RunningSums { image: self.image.host(), sums: Vec::new() })
    }
}
