//! Follows a path back from its last cell, through saved borders.
//!
//! Each piece that the path enters is swept again, with a finer lattice, until it is small enough to hold
//! as a table. Every step is then decided from the true values of a cell's neighbours, so the path is that
//! of the full table, whatever the back end or the budget. Hirschberg's split does not promise that.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use ndarray::Array2;
use rayon::prelude::*;

use super::{Around, Borders, Cell, Lattice, Rect, Recurrence};
use crate::Result;

/// A piece with no longer side than this is computed as a full table.
pub(crate) const LEAF_SIDE: usize = 64;

/// From this size on, a rectangle's pieces are worth other threads.
const LOOK_AHEAD_FROM: usize = 4096;
const MOST_PIECES_AHEAD: usize = 8;

/// A place between cells: the numbers of rows and of columns before it.
pub(crate) type Point = (usize, usize);

/// The neighbour from which a cell was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    NorthWest,
    West,
    North,
}

/// Records one path, and knows its problem's rule for ties.
pub(crate) trait Trail<R: Recurrence> {
    /// Visits cell `(i, j)` and says where the path came from, or `None` if it stops short of this cell.
    fn visit(&mut self, rule: &R, i: usize, j: usize, around: Around<R::Edge>) -> Option<Step>;
}

/// Sweeps a piece again, on whichever back end suits its size.
pub(crate) trait Resweep<R: Recurrence>: Sync {
    fn resweep(
        &self,
        rule: &R,
        piece: &Rect,
        borders: &Borders<R::Edge>,
        share: Share,
    ) -> Result<Lattice<R::Edge>>;
}

/// The part of the memory budget that one sweep may use.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    /// Bytes in the lattices of enclosing rectangles.
    held: usize,
    /// The sweeps that divide the rest.
    ways: usize,
}

impl Share {
    pub const WHOLE: Self = Self { held: 0, ways: 1 };

    /// A quarter stays for the finer lattices of a traceback.
    pub fn of(self, budget: usize) -> usize {
        budget.saturating_sub(self.held) / self.ways / 4 * 3
    }
}

/// A swept rectangle, ready to be looked into.
pub(crate) struct Swept<'a, R: Recurrence> {
    pub rule: &'a R,
    pub engine: &'a dyn Resweep<R>,
    pub borders: Borders<R::Edge>,
    pub lattice: Lattice<R::Edge>,
    pub share: Share,
}

/// A piece, computed again.
enum Opened<'a, R: Recurrence> {
    Leaf(Leaf<R::Edge>),
    Swept(Swept<'a, R>),
}

impl<'a, R: Recurrence> Swept<'a, R> {
    /// Follows `trail` back from `end`, and returns the point at which it stops or meets the grid's border.
    pub fn trace(&self, end: Point, trail: &mut impl Trail<R>) -> Result<Point> {
        let (ControlFlow::Continue(start) | ControlFlow::Break(start)) = self.follow(end, trail)?;
        Ok(start)
    }

    /// The point just past the cell whose peak is `score`: the leftmost such cell, and then the highest.
    pub fn locate(&self, score: i32) -> Result<Option<Point>> {
        let mut found: Option<Point> = None;
        for piece in self.lattice.pieces_peaking_at(score) {
            if found.is_some_and(|(_, column)| column <= piece.columns.start) {
                break;
            }
            let here = match self.open(&piece, 1)? {
                Opened::Leaf(leaf) => leaf.locate(self.rule, score),
                Opened::Swept(swept) => swept.locate(score)?,
            };
            found = found.into_iter().chain(here).min_by_key(|&(row, column)| (column, row));
        }
        Ok(found)
    }

    /// Continues with the point at which the path leaves this rectangle, or breaks where it stops.
    fn follow(&self, mut at: Point, trail: &mut impl Trail<R>) -> Result<ControlFlow<Point, Point>> {
        let mut ahead = VecDeque::new();
        while has_cell_before(self.lattice.rect(), at) {
            let opened = loop {
                match ahead.pop_front() {
                    Some(opened) if Opened::holds_cell_before(&opened, at) => break opened,
                    Some(_) => {}
                    None => ahead = self.open_ahead(at)?,
                }
            };
            let outcome = match opened {
                Opened::Leaf(leaf) => leaf.follow(self.rule, at, trail),
                Opened::Swept(swept) => swept.follow(at, trail)?,
            };
            let ControlFlow::Continue(next) = outcome else { return Ok(outcome) };
            at = next;
        }
        Ok(ControlFlow::Continue(at))
    }

    /// Opens the piece before `at` and, on spare threads, those that the path will enter if it keeps near its
    /// diagonal. A wrong guess costs only time that those threads would have spent idle.
    fn open_ahead(&self, mut at: Point) -> Result<VecDeque<Opened<'a, R>>> {
        let rect = self.lattice.rect();
        let mut piece = self.lattice.piece_before(at.0, at.1);
        if rect.longer_side() < LOOK_AHEAD_FROM {
            return Ok([self.open(&piece, 1)?].into());
        }
        let mut pieces = vec![piece.clone()];
        while pieces.len() < rayon::current_num_threads().min(MOST_PIECES_AHEAD) {
            let steps = piece.height().min(piece.width());
            at = (at.0 - steps, at.1 - steps);
            if !has_cell_before(rect, at) {
                break;
            }
            piece = self.lattice.piece_before(at.0, at.1);
            pieces.push(self.lattice.with_margin(&piece));
        }
        pieces.par_iter().map(|piece| self.open(piece, pieces.len())).collect()
    }

    fn open(&self, piece: &Rect, ways: usize) -> Result<Opened<'a, R>> {
        let borders = self.lattice.borders_of(piece, &self.borders)?;
        if piece.longer_side() <= LEAF_SIDE {
            return Ok(Opened::Leaf(Leaf::fill(self.rule, piece, &borders)));
        }
        let share = Share {
            held: self.share.held + self.share.ways * self.lattice.bytes(),
            ways: self.share.ways * ways,
        };
        let lattice = self.engine.resweep(self.rule, piece, &borders, share)?;
        Ok(Opened::Swept(Swept { rule: self.rule, engine: self.engine, borders, lattice, share }))
    }
}

impl<R: Recurrence> Opened<'_, R> {
    fn holds_cell_before(&self, at: Point) -> bool {
        let rect = match self {
            Self::Leaf(leaf) => &leaf.rect,
            Self::Swept(swept) => swept.lattice.rect(),
        };
        has_cell_before(rect, at) && at.0 <= rect.rows.end && at.1 <= rect.columns.end
    }
}

fn has_cell_before(rect: &Rect, (row, column): Point) -> bool {
    row > rect.rows.start && column > rect.columns.start
}

/// A small piece as a full table, with its borders in row 0 and column 0.
struct Leaf<E> {
    rect: Rect,
    table: Array2<Cell<E>>,
}

impl<E: Copy> Leaf<E> {
    fn fill(rule: &impl Recurrence<Edge = E>, rect: &Rect, borders: &Borders<E>) -> Self {
        let pitch = rect.width() + 1;
        let mut cells = vec![Cell::plain(borders.corner); (rect.height() + 1) * pitch];
        let mut rows = cells.chunks_exact_mut(pitch);
        let mut above = rows.next().expect("row 0 holds the top border");
        above[1..].iter_mut().zip(&borders.top).for_each(|(cell, &edge)| *cell = Cell::plain(edge));
        for ((i, row), &left) in rect.rows.clone().zip(rows).zip(&borders.left) {
            row[0] = Cell::plain(left);
            let mut west = left;
            for ((j, cell), pair) in rect.columns.clone().zip(&mut row[1..]).zip(above.windows(2)) {
                // Reading `west` back from the table would stall on the stores, and triple the time.
                let new = rule.cell(i, j, Around { north_west: pair[0].south, north: pair[1].south, west });
                (*cell, west) = (new, new.east);
            }
            above = row;
        }
        let table =
            Array2::from_shape_vec((rect.height() + 1, pitch), cells).expect("the shape gave the length");
        Self { rect: rect.clone(), table }
    }

    /// The cell just before `point`.
    fn before(&self, (row, column): Point) -> Cell<E> {
        self.table[[row - self.rect.rows.start, column - self.rect.columns.start]]
    }

    fn follow<R>(&self, rule: &R, mut at: Point, trail: &mut impl Trail<R>) -> ControlFlow<Point, Point>
    where
        R: Recurrence<Edge = E>,
    {
        while has_cell_before(&self.rect, at) {
            let (i, j) = (at.0 - 1, at.1 - 1);
            let around = Around {
                north_west: self.before((i, j)).south,
                north: self.before((i, j + 1)).south,
                west: self.before((i + 1, j)).east,
            };
            at = match trail.visit(rule, i, j, around) {
                Some(Step::NorthWest) => (i, j),
                Some(Step::West) => (i + 1, j),
                Some(Step::North) => (i, j + 1),
                None => return ControlFlow::Break(at),
            };
        }
        ControlFlow::Continue(at)
    }

    fn locate(&self, rule: &impl Recurrence<Edge = E>, score: i32) -> Option<Point> {
        (self.rect.columns.clone())
            .flat_map(|j| self.rect.rows.clone().map(move |i| (i + 1, j + 1)))
            .find(|&point| rule.peak(self.before(point).south) == Some(score))
    }
}
