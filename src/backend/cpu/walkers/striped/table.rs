//! One strip's H, kept for a traceback just as the [striped walker](super)'s lanes held it.
//!
//! E and F are not kept: the walker's own are not exact, and a path needs them only where a gap ends. There they are
//! worked out from the H of the row and of the column.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::{Simd, SimdBase};

use crate::backend::cpu::level::Lane;
use crate::grid::{Around, Point, Rect, StoredBorders, TraceTable};
use crate::rules::align::{Gap, Scores};

pub(super) struct StripedTable<S: Simd, L: Lane, const PIECES: usize> {
    pieces: [Gap; PIECES],
    rect: Rect,
    borders: StoredBorders<Scores<PIECES>>,
    /// The vectors in a column.
    depth: usize,
    /// Column by column.
    cells: Vec<L::Vector<S>>,
    columns: Vec<Column<L::Vector<S>>>,
    /// The columns that the walker has reached.
    filled: usize,
}

#[derive(Clone)]
struct Column<V> {
    /// Its tile's.
    ground: i32,
    /// Its place in its tile, from 1.
    distance: usize,
    /// Each lane's highest H in the tile so far, without the tilt.
    peaks: V,
}

impl<S: Simd, L: Lane + Into<i32>, const PIECES: usize> StripedTable<S, L, PIECES> {
    pub fn new(pieces: [Gap; PIECES], width: usize) -> Self {
        let borders =
            StoredBorders { corner: Scores::zeroed(), top: Vec::with_capacity(width), left: Vec::new() };
        let (cells, columns) = (Vec::new(), Vec::new());
        Self { pieces, rect: Rect::whole(0, width), borders, depth: 0, cells, columns, filled: 0 }
    }

    /// Makes room for every cell, so that the walker's loop calls nothing.
    pub fn begin(&mut self, simd: S, rows: Range<usize>, corner: Scores<PIECES>, left: &[Scores<PIECES>]) {
        let (zeros, width) = (L::Vector::splat(simd, L::zeroed()), self.rect.width());
        self.depth = rows.len().div_ceil(L::Vector::<S>::LEN);
        self.cells = vec![zeros; width * self.depth];
        self.columns = vec![Column { ground: 0, distance: 0, peaks: zeros }; width];
        (self.rect.rows, self.borders.corner, self.borders.left) = (rows, corner, left.to_vec());
    }

    /// Takes the `top` border of the next tile, which has these `columns`.
    pub fn add_top(&mut self, columns: Range<usize>, top: &[Scores<PIECES>]) {
        self.rect.columns = columns.start - self.filled..columns.end;
        self.borders.top.extend(top);
    }

    /// Returns the place for the next [`Column`]'s cells.
    #[inline(always)]
    pub fn add_column(&mut self, ground: i32, distance: usize, peaks: L::Vector<S>) -> &mut [L::Vector<S>] {
        let column = self.filled;
        self.filled += 1;
        self.columns[column] = Column { ground, distance, peaks };
        &mut self.cells[column * self.depth..]
    }

    /// H, with the borders as row 0 and column 0.
    #[inline]
    fn best(&self, row: usize, column: usize) -> i32 {
        match (row.checked_sub(1), column.checked_sub(1)) {
            (None, None) => self.borders.corner.best,
            (None, Some(j)) => self.borders.top[j].best,
            (Some(i), None) => self.borders.left[i].best,
            (Some(i), Some(j)) => {
                let Column { ground, distance, .. } = self.columns[j];
                let held: i32 = self.cells[j * self.depth + i % self.depth][i / self.depth].into();
                ground.wrapping_add(held - self.pieces[PIECES - 1].extend * (row + distance) as i32)
            }
        }
    }

    /// What a row or a column passes on after so many `steps` from its `border`, given the H at each step.
    fn passed_on(&self, border: Scores<PIECES>, steps: usize, best: impl Fn(usize) -> i32) -> Scores<PIECES> {
        let gap = |piece: usize| {
            let [open, extend] = [self.pieces[piece].open, self.pieces[piece].extend].map(i64::from);
            let mut gap = i64::from(border.gaps[piece]) - extend * steps as i64;
            for letters in 1..=steps {
                let extended = i64::from(best(steps - letters)) - extend * letters as i64;
                // A gap scores no more than the H of a cell that it passes, so no longer one can do better.
                if extended <= gap {
                    break;
                }
                gap = gap.max(extended - open);
            }
            gap as i32
        };
        Scores { best: best(steps), gaps: from_fn(gap) }
    }
}

impl<S: Simd, L: Lane + Into<i32>, const PIECES: usize> TraceTable<Scores<PIECES>>
    for StripedTable<S, L, PIECES>
{
    fn rect(&self) -> &Rect {
        &self.rect
    }

    fn before(&self, (row, column): Point) -> Scores<PIECES> {
        Scores::outside_gaps(
            self.best(row - self.rect.rows.start, column - self.rect.columns.start),
            self.pieces,
        )
    }

    fn around(&self, i: usize, j: usize) -> Around<Scores<PIECES>> {
        let (row, column) = (i - self.rect.rows.start, j - self.rect.columns.start);
        Around {
            north_west: self.before((i, j)),
            north: self.passed_on(self.borders.top[column], row, |step| self.best(step, column + 1)),
            west: self.passed_on(self.borders.left[row], column, |step| self.best(row + 1, step)),
        }
    }

    fn first_column_with(&self, peak: i32) -> usize {
        let falls_short = |Column { ground, peaks, .. }: &&Column<L::Vector<S>>| {
            peaks.as_slice().iter().all(|&held| held.into() < peak - ground)
        };
        self.rect.columns.start + self.columns.iter().take_while(falls_short).count()
    }
}
