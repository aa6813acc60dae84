//! The last level of a traceback: a piece as a table, computed cell by cell.

use super::borders::StoredBorders;
use super::rect::Rect;
use super::recurrence::{Around, Cell, Recurrence};
use super::tracer::{Point, Pruning, TraceTable};

/// A piece with no longer side than this is computed as a full table.
pub(crate) const LEAF_SIDE: usize = 64;
/// A piece is not worth a pruned table if more cells of its borders are live.
const MOST_LIVE_ON_BORDERS: usize = 256;
/// Vectors sweep about so many cells in the time of one cell of a table.
const SWEPT_FOR_ONE_TABLED: usize = 8;

/// A piece's cells, with its borders as row 0 and column 0. Each row may leave out dead cells at both ends.
pub(super) struct Leaf<E> {
    rect: Rect,
    cells: Vec<Cell<E>>,
    /// Each row's first column, and where it starts in `cells`. One more marks the end.
    rows: Vec<(usize, usize)>,
    dead: E,
}

impl<E: Copy> Leaf<E> {
    pub fn whole(rule: &impl Recurrence<Edge = E>, rect: &Rect, borders: &StoredBorders<E>) -> Self {
        let everything = Pruning { is_live: |_, _| true, dead: borders.corner };
        Self::fill(rule, rect, borders, everything, (rect.height() + 1) * (rect.width() + 1))
            .expect("they all fit")
    }

    /// `None` if too many cells are live.
    pub fn pruned(
        rule: &impl Recurrence<Edge = E>,
        rect: &Rect,
        borders: &StoredBorders<E>,
        pruning: Pruning<E, impl Fn(E, Point) -> bool>,
    ) -> Option<Self> {
        let (height, width) = (rect.height(), rect.width());
        let top = borders.top.iter().zip(1..).map(|(&cell, j)| (cell, (height, width - j)));
        let left = borders.left.iter().zip(1..).map(|(&cell, i)| (cell, (height - i, width)));
        let live = top.chain(left).filter(|&(cell, rest)| (pruning.is_live)(cell, rest)).count();
        let room = width + 1 + height * (live + 2).min(width + 1);
        let beats_a_sweep = rect.longer_side() <= LEAF_SIDE || SWEPT_FOR_ONE_TABLED * room <= height * width;
        (live <= MOST_LIVE_ON_BORDERS && beats_a_sweep)
            .then(|| Self::fill(rule, rect, borders, pruning, room))?
    }

    /// Gives up once it has several times as many cells as were `expected`.
    fn fill(
        rule: &impl Recurrence<Edge = E>,
        rect: &Rect,
        borders: &StoredBorders<E>,
        Pruning { is_live, dead }: Pruning<E, impl Fn(E, Point) -> bool>,
        expected: usize,
    ) -> Option<Self> {
        let (height, width) = (rect.height(), rect.width());
        // What each column passes south, which is `dead` outside the columns that are `live`.
        let (mut above, mut live) = ([&[borders.corner], &borders.top[..]].concat(), 0..width + 1);
        let (mut cells, mut rows) = (Vec::with_capacity(expected), Vec::with_capacity(height + 2));
        cells.extend(above.iter().copied().map(Cell::plain));
        rows.push((0, 0));
        for ((i, &left), rows_left) in rect.rows.clone().zip(&borders.left).zip((0..height).rev()) {
            let is_dead_above = |above: &[E], j: usize| !is_live(above[j], (rows_left + 1, width - j));
            while !live.is_empty() && is_dead_above(&above, live.start) {
                above[live.start] = dead;
                live.start += 1;
            }
            while !live.is_empty() && is_dead_above(&above, live.end - 1) {
                live.end -= 1;
                above[live.end] = dead;
            }
            if live.is_empty() {
                live = 0..0;
            }

            let left_is_live = is_live(left, (rows_left, width));
            let first = if left_is_live { 1 } else { live.start.max(1) };
            let mut west = if left_is_live { left } else { dead };
            let mut north_west = std::mem::replace(&mut above[first - 1], west);
            rows.push((first - 1, cells.len()));
            cells.push(Cell::plain(west));
            let mut next = |j: usize, north: &mut E, west: &mut E| {
                let around = Around { north_west, north: *north, west: *west };
                let cell = rule.cell(i, rect.columns.start + j - 1, around);
                (north_west, *north, *west) = (*north, cell.south, cell.east);
                cell
            };
            // Past the live cells above, a row goes on for as long as its own cells live.
            let mut end = (live.end + 1).min(width + 1);
            for (j, north) in (first..end).zip(&mut above[first..end]) {
                cells.push(next(j, north, &mut west));
            }
            while end <= width && is_live(west, (rows_left, width + 1 - end)) {
                cells.push(next(end, &mut above[end], &mut west));
                end += 1;
            }
            live = first - 1..end;
            if cells.len() > 4 * expected {
                return None;
            }
        }
        rows.push((0, cells.len()));
        Some(Self { rect: rect.clone(), cells, rows, dead })
    }

    #[inline]
    fn cell_before(&self, (row, column): Point) -> Cell<E> {
        let row = row - self.rect.rows.start;
        let ((first, start), (_, end)) = (self.rows[row], self.rows[row + 1]);
        let cell = self.cells[start..end].get((column - self.rect.columns.start).wrapping_sub(first));
        cell.copied().unwrap_or(Cell::plain(self.dead))
    }
}

impl<E: Copy + Send + Sync> TraceTable<E> for Leaf<E> {
    fn rect(&self) -> &Rect {
        &self.rect
    }

    #[inline]
    fn before(&self, point: Point) -> E {
        self.cell_before(point).south
    }

    #[inline]
    fn around(&self, i: usize, j: usize) -> Around<E> {
        Around {
            north_west: self.before((i, j)),
            north: self.cell_before((i, j + 1)).south,
            west: self.cell_before((i + 1, j)).east,
        }
    }
}
