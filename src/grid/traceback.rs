//! Follows a path back from its last cell, through saved borders.
//!
//! Each piece that the path enters is swept again, with closer borders, until it is small enough to hold
//! as a table. Every step is then decided from the true values of a cell's neighbours, so the path is that
//! of the full table, whatever the back end or the budget. Hirschberg's split does not promise that.

use std::ops::ControlFlow;

use ndarray::Array2;
use rayon::prelude::*;

use super::borders::{BorderSource, StoredBorders};
use super::rect::Rect;
use super::recurrence::{Around, Cell, Recurrence};
use super::saved_borders::SavedBorders;
use crate::error::Result;

/// A piece with no longer side than this is computed as a full table.
pub(crate) const LEAF_SIDE: usize = 64;

/// From this size on, a rectangle's pieces are worth other threads.
const LOOK_AHEAD_FROM: usize = 4096;
const MOST_PIECES_AHEAD: usize = 16;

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
pub(crate) trait Tracer<R: Recurrence> {
    /// Visits cell `(i, j)` and says where the path came from, or `None` if it stops short of this cell.
    fn visit(&mut self, rule: &R, i: usize, j: usize, around: Around<R::Edge>) -> Option<Step>;
}

/// Sweeps a piece again, on whichever back end suits its size.
pub(crate) trait Resweep<R: Recurrence>: Sync {
    fn resweep(
        &self,
        rule: &R,
        piece: &Rect,
        borders: &StoredBorders<R::Edge>,
        share: BudgetShare,
    ) -> Result<SavedBorders<R::Edge>>;
}

/// The part of the memory budget that one sweep may use.
#[derive(Clone, Copy)]
pub(crate) struct BudgetShare {
    /// Bytes in the saved borders of enclosing rectangles.
    held: usize,
    /// The sweeps that divide the rest.
    ways: usize,
}

impl BudgetShare {
    pub const WHOLE: Self = Self { held: 0, ways: 1 };

    /// A quarter stays for the finer levels of a traceback.
    pub fn of(self, budget: usize) -> usize {
        budget.saturating_sub(self.held) / self.ways / 4 * 3
    }
}

/// A swept rectangle, ready to be looked into.
pub(crate) struct SweptGrid<'a, R: Recurrence> {
    pub rule: &'a R,
    pub engine: &'a dyn Resweep<R>,
    pub borders: Box<dyn BorderSource<R::Edge> + 'a>,
    pub saved: SavedBorders<R::Edge>,
    pub share: BudgetShare,
}

/// A piece, computed again.
enum Opened<'a, R: Recurrence> {
    Leaf(Leaf<R::Edge>),
    /// With those of its own pieces that are open already.
    Swept(SweptGrid<'a, R>, Vec<Self>),
}

impl<'a, R: Recurrence> SweptGrid<'a, R> {
    /// Follows `tracer` back from `end`, and returns the point at which it stops or meets the grid's border.
    pub fn trace(&self, end: Point, tracer: &mut impl Tracer<R>) -> Result<Point> {
        let (ControlFlow::Continue(start) | ControlFlow::Break(start)) =
            self.follow(end, tracer, Vec::new())?;
        Ok(start)
    }

    /// The point just past the cell with the highest peak: the leftmost such cell, and then the topmost.
    pub fn locate_peak(&self) -> Result<Option<Point>> {
        let mut found: Option<Point> = None;
        for piece in self.saved.pieces_with_the_peak() {
            let here = match self.open(&piece, 1)? {
                Opened::Leaf(leaf) => leaf.locate(self.rule, self.saved.peak()),
                Opened::Swept(swept, _) => swept.locate_peak()?,
            };
            found = found.into_iter().chain(here).min_by_key(|&(row, column)| (column, row));
        }
        Ok(found)
    }

    /// Continues with the point at which the path leaves this rectangle, or breaks where it stops.
    fn follow(
        &self,
        mut at: Point,
        tracer: &mut impl Tracer<R>,
        mut ahead: Vec<Opened<'a, R>>,
    ) -> Result<ControlFlow<Point, Point>> {
        let rect = self.saved.rect();
        while has_cell_before(rect, at) {
            let opened = match ahead.iter().position(|opened| opened.holds_cell_before(at)) {
                Some(index) => ahead.swap_remove(index),
                None if rect.longer_side() >= LOOK_AHEAD_FROM && rayon::current_num_threads() > 1 => {
                    ahead.clear();
                    ahead = self.open_ahead(at)?;
                    ahead.swap_remove(0)
                }
                None => self.open(&self.saved.piece_before(at.0, at.1), 1)?,
            };
            let outcome = match opened {
                Opened::Leaf(leaf) => leaf.follow(self.rule, at, tracer),
                Opened::Swept(swept, ahead) => swept.follow(at, tracer, ahead)?,
            };
            let ControlFlow::Continue(next) = outcome else { return Ok(outcome) };
            at = next;
        }
        Ok(ControlFlow::Continue(at))
    }

    /// Opens the piece before `at` and, on spare threads, those that the path will enter if it keeps near its
    /// diagonal. A wrong guess costs only time that those threads would have spent idle.
    fn open_ahead(&self, at: Point) -> Result<Vec<Opened<'a, R>>> {
        let guesses: Vec<_> =
            self.along_diagonal(at).take(rayon::current_num_threads().min(MOST_PIECES_AHEAD)).collect();
        let open = |(entry, piece): &(Point, Rect)| {
            let mut opened = self.open(piece, guesses.len())?;
            // Leaves are too small to hand to another thread, but they are most of the work.
            if let Opened::Swept(swept, leaves) = &mut opened
                && swept.saved.spacing() <= LEAF_SIDE
            {
                *leaves = swept
                    .along_diagonal(*entry)
                    .map(|(_, leaf)| swept.open(&leaf, 1))
                    .collect::<Result<_>>()?;
            }
            Ok(opened)
        };
        guesses.par_iter().map(open).collect()
    }

    /// Where the diagonal from `at` enters each piece, and as much of that piece as a path near it needs.
    fn along_diagonal(&self, at: Point) -> impl Iterator<Item = (Point, Rect)> {
        let enter = |at: Point| {
            has_cell_before(self.saved.rect(), at).then(|| (at, self.saved.piece_before(at.0, at.1)))
        };
        let next = move |(at, piece): &(Point, Rect)| {
            let steps = piece.height().min(piece.width());
            enter((at.0 - steps, at.1 - steps))
        };
        std::iter::successors(enter(at), next).map(|(at, piece)| (at, self.saved.with_margin(&piece)))
    }

    fn open(&self, piece: &Rect, ways: usize) -> Result<Opened<'a, R>> {
        let borders = self.saved.borders_of(piece, &*self.borders)?;
        if piece.longer_side() <= LEAF_SIDE {
            return Ok(Opened::Leaf(Leaf::fill(self.rule, piece, &borders)));
        }
        let share = BudgetShare {
            held: self.share.held + self.share.ways * self.saved.bytes(),
            ways: self.share.ways * ways,
        };
        let saved = self.engine.resweep(self.rule, piece, &borders, share)?;
        Ok(Opened::Swept(
            SweptGrid { rule: self.rule, engine: self.engine, borders: Box::new(borders), saved, share },
            Vec::new(),
        ))
    }
}

impl<R: Recurrence> Opened<'_, R> {
    fn holds_cell_before(&self, at: Point) -> bool {
        let rect = match self {
            Self::Leaf(leaf) => &leaf.rect,
            Self::Swept(swept, _) => swept.saved.rect(),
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
    fn fill(rule: &impl Recurrence<Edge = E>, rect: &Rect, borders: &StoredBorders<E>) -> Self {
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

    fn follow<R>(&self, rule: &R, mut at: Point, tracer: &mut impl Tracer<R>) -> ControlFlow<Point, Point>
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
            at = match tracer.visit(rule, i, j, around) {
                Some(Step::NorthWest) => (i, j),
                Some(Step::West) => (i + 1, j),
                Some(Step::North) => (i, j + 1),
                None => return ControlFlow::Break(at),
            };
        }
        ControlFlow::Continue(at)
    }

    fn locate(&self, rule: &impl Recurrence<Edge = E>, peak: Option<i32>) -> Option<Point> {
        (self.rect.columns.clone())
            .flat_map(|j| self.rect.rows.clone().map(move |i| (i + 1, j + 1)))
            .find(|&point| rule.peak(self.before(point).south) == peak)
    }
}
