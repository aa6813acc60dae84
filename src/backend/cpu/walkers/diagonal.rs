//! The walker for cells of one number: an anti-diagonal of the strip, held in registers, moves east.
//!
//! Row `i = l * DEPTH + r` is in lane `l` of vector `r`, and at step `t` it is in column `t - i`. The vectors of
//! a step do not depend on each other, which hides the latency of a cell, and only the first needs a shift:
//!
//! ```text
//!            column  0  1  2  3  4
//! lane 0, vector 0   0  1  2  3  4     the step at which each cell is computed
//! lane 0, vector 1   1  2  3  4  5
//! lane 1, vector 0   2  3  4  5  6
//! lane 1, vector 1   3  4  5  6  7
//! ```
//!
//! Each cell sees the operands that it would in a plain loop, so floats come out the same to the bit.

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase};

use super::inputs::CellInputs;
use super::skewed::Block;
use crate::backend::cpu::level::Lane;
use crate::backend::cpu::schedule::strips::{Tile, TileWalker};
use crate::grid::{Around, Band, Rect};

/// A recurrence over vectors of cells. `cell` must be `#[inline(always)]`.
pub(crate) trait VectorRule {
    fn cell<S: Simd, V: SimdBase<S>>(&self, input: V, around: Around<V>) -> V;
}

/// Walks strips of up to `DEPTH` rows for each lane.
pub(crate) struct Diagonal<S: Simd, T: Lane, F, R, const DEPTH: usize> {
    simd: S,
    inputs: F,
    rule: R,
    walls: Option<(Band, T)>,
    /// The column to the west of the next tile.
    west: [T::Vector<S>; DEPTH],
    /// Each lane's row within the strip.
    rows: [T::Vector<S>; DEPTH],
    /// The cells of the current block, on their way to a table.
    computed: Block<S, T, DEPTH>,
}

impl<S: Simd, T: Lane, F: CellInputs<S, T>, R: VectorRule, const DEPTH: usize> Diagonal<S, T, F, R, DEPTH> {
    const LANES: usize = T::Vector::<S>::LEN;
    /// How many steps the last row lags behind the first.
    const LAG: usize = Self::LANES * DEPTH - 1;

    pub fn new(simd: S, inputs: F, rule: R, walls: Option<(Band, T)>) -> Self {
        let rows = std::array::from_fn(|r| T::Vector::from_fn(simd, |lane| T::of((lane * DEPTH + r) as i32)));
        Self { simd, inputs, rule, walls, west: rows, rows, computed: Block::new(rows[0]) }
    }

    #[inline(always)]
    fn walk_blocks(&mut self, tile: &Rect, corner: T, span: &mut [T], table: &mut [&mut [T]]) {
        let mut front = Front { cells: self.west, north_west: self.west };
        front.north_west[0] = T::Vector::splat(self.simd, corner);
        let whole = self.whole_steps(tile);
        for first in (0..tile.width() + Self::LAG).step_by(Self::LANES) {
            self.inputs.fetch(first);
            // The usual case gets a copy with no branch between its steps.
            match (whole.start <= first && first + Self::LANES <= whole.end, !table.is_empty()) {
                (true, false) => self.walk_block::<false>(&mut front, tile, span, first, false),
                (true, true) => self.walk_block::<false>(&mut front, tile, span, first, true),
                (false, keep) => self.walk_block::<true>(&mut front, tile, span, first, keep),
            }
            if !table.is_empty() {
                self.computed.store(first, table);
            }
        }
        self.west = front.cells;
    }

    /// The steps at which every lane has a cell of the tile and of the band.
    fn whole_steps(&self, tile: &Rect) -> Range<usize> {
        let (lag, width) = (Self::LAG as i64, tile.width() as i64);
        let (lowest, highest) = self.diagonals(tile);
        let steps = (lowest + 2 * lag).max(lag)..(highest + 1).clamp(0, width);
        if tile.height() > Self::LAG { steps.start as usize..steps.end as usize } else { 0..0 }
    }

    /// The band's first and last diagonal, counted from that of the tile's first cell. At step `t`, row `i` is on
    /// diagonal `t - 2 * i`.
    #[inline(always)]
    fn diagonals(&self, tile: &Rect) -> (i64, i64) {
        let origin = tile.columns.start as i64 - tile.rows.start as i64;
        // Past this a diagonal misses the tile, and up to it an f32 counts exactly.
        let far = (tile.width() + 3 * Self::LAG + Self::LANES) as i64;
        let near = |diagonal: i64| (diagonal - origin).clamp(-far, far);
        self.walls.map_or((-far, far), |(band, _)| (near(band.lowest), near(band.highest)))
    }

    /// `RAGGED` allows lanes outside the band, which get its wall, and lanes outside the tile. Those before the
    /// tile or past it keep their cell, which is the left or the right border.
    /// Those below it pass their north on, so the last lane always yields the bottom border.
    #[inline(always)]
    fn walk_block<const RAGGED: bool>(
        &mut self,
        Front { cells, north_west }: &mut Front<T::Vector<S>, DEPTH>,
        tile: &Rect,
        span: &mut [T],
        first: usize,
        keep: bool,
    ) {
        let (lowest, highest) = self.diagonals(tile);
        // Within a slice of known length, the tests for its ends cost nothing.
        let (span, offset) = if RAGGED {
            (span, first)
        } else {
            (&mut span[first - Self::LAG..][..Self::LAG + Self::LANES], Self::LAG)
        };
        for (step, column) in (first..first + Self::LANES).zip(offset..) {
            let top = span.get(column).copied().unwrap_or(T::zeroed());
            let mut north = cells[DEPTH - 1].shift_elements_right::<1>(top);
            for r in 0..DEPTH {
                let west = cells[r];
                let around = Around { north_west: north_west[r], north, west };
                cells[r] = self.rule.cell(self.inputs.input(step, r), around);
                if RAGGED {
                    let (row, step) = (self.rows[r], step as i32);
                    if let Some((_, wall)) = self.walls {
                        let allowed = (row + row).simd_le(T::of(step - lowest as i32))
                            & (row + row).simd_ge(T::of(step - highest as i32));
                        cells[r] = allowed.select(cells[r], T::Vector::splat(self.simd, wall));
                    }
                    let inside = row.simd_le(T::of(step)) & row.simd_gt(T::of(step - tile.width() as i32));
                    let cell = row.simd_lt(T::of(tile.height() as i32)).select(cells[r], north);
                    cells[r] = inside.select(cell, west);
                }
                (north_west[r], north) = (north, west);
            }
            if let Some(bottom) = span.get_mut(column.wrapping_sub(Self::LAG)) {
                *bottom = cells[DEPTH - 1][Self::LANES - 1];
            }
            if keep {
                self.computed.set(step, *cells);
            }
        }
    }
}

/// The cells of the last step, and what was north of them.
struct Front<V, const DEPTH: usize> {
    cells: [V; DEPTH],
    north_west: [V; DEPTH],
}

impl<S: Simd, T: Lane, F: CellInputs<S, T>, R: VectorRule, const DEPTH: usize> TileWalker<T>
    for Diagonal<S, T, F, R, DEPTH>
{
    fn begin(&mut self, _: Range<usize>, _: T, left: &[T]) {
        for (i, &cell) in left.iter().enumerate() {
            self.west[i % DEPTH][i / DEPTH] = cell;
        }
    }

    fn walk(&mut self, Tile { rect, corner, span, table }: Tile<'_, T>) -> Option<i32> {
        self.inputs.begin(&rect);
        let mut table: Vec<_> = (table.into_iter().flat_map(|table| table.into_outer_iter_mut()))
            .map(|row| row.into_slice().expect("a table is stored row by row"))
            .collect();
        self.simd.vectorize(
            #[inline(always)]
            || self.walk_blocks(&rect, corner, span, &mut table),
        );
        None
    }

    fn right(&self, border: &mut [T]) {
        for (i, cell) in border.iter_mut().enumerate() {
            *cell = self.west[i % DEPTH][i / DEPTH];
        }
    }
}
