//! Follows a path back from its last cell, through saved borders.
//!
//! Each piece that the path enters is swept again, with closer borders, until it is small enough to hold
//! as a table, or until the path's score rules out all but a few cells of each row. Every step is then decided from
//! the true values of a cell's neighbours, so the path is that of the full table, whatever the back end or the
//! budget. Hirschberg's split does not promise that.
//!
//! A sweep of a small rectangle may have kept its table, and then nothing in it is computed again.

use std::ops::ControlFlow;

use bytes::Bytes;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::borders::{BorderSource, StoredBorders};
use super::encoding::{Encodable, decode, encode};
use super::leaf::{LEAF_SIDE, Leaf};
use super::rect::Rect;
use super::recurrence::Recurrence;
use super::saved_borders::SavedBorders;
use super::tracer::{Point, TraceTable, Tracer, follow_table, has_cell_before, locate_in_table};
use crate::error::Result;

/// From this size on, a rectangle's pieces are worth other threads.
const LOOK_AHEAD_FROM: usize = 4096;
const MOST_PIECES_AHEAD: usize = 16;

/// What a traceback notes for a later run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Bookmark {
    /// Where the peak is.
    Peak,
    /// The point that the path has reached, and its tracer.
    Path,
}

/// Sweeps a piece again, on whichever back end suits its size.
pub(crate) trait Resweep<R: Recurrence>: Sync {
    /// `depth` is as in a [`SweptGrid`].
    fn resweep(
        &self,
        rule: &R,
        piece: &Rect,
        borders: &StoredBorders<R::Edge>,
        nesting: (BudgetShare, Option<usize>),
    ) -> Result<SavedBorders<R::Edge>>;

    /// Whether pieces of this side are shared among workers or followed by a checkpoint, and so must come in order.
    fn relays(&self, rule: &R, side: usize) -> bool;

    fn bookmark(&self, kind: Bookmark) -> Option<Bytes>;

    /// Calls `place` if a bookmark is of use, and either `is_urgent` or due.
    fn set_bookmark(&self, kind: Bookmark, is_urgent: bool, place: &dyn Fn() -> Bytes);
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
    /// How many rectangles enclose it. `None` if others are open beside it, on other threads.
    pub depth: Option<usize>,
}

/// Told of each point from which a path enters a piece, and whether that piece is relayed.
type Waypoints<'a, T> = &'a dyn Fn(Point, &T, bool);

/// A piece, computed again.
enum Opened<'a, R: Recurrence> {
    Leaf(Leaf<R::Edge>),
    /// With those of its own pieces that are open already.
    Swept(SweptGrid<'a, R>, Vec<Self>),
}

#[derive(Clone, Copy)]
enum Opening {
    InOrder,
    /// Beside others, which divide the budget so many ways.
    Among(usize),
}

impl<'a, R: Recurrence> SweptGrid<'a, R> {
    /// Follows `tracer` back from `end`, and returns the point at which it stops or meets the grid's border.
    pub fn trace(&self, end: Point, tracer: &mut impl Tracer<R>) -> Result<Point> {
        Ok(either(self.follow(end, tracer, Vec::new(), &|_, _, _| ())?))
    }

    /// The same, from where an earlier run had come to.
    pub fn trace_resumably<T: Tracer<R> + Encodable>(&self, mut end: Point, tracer: &mut T) -> Result<Point> {
        if let Some(place) = self.engine.bookmark(Bookmark::Path) {
            (end, *tracer) = decode(&place)?;
        }
        // A relayed piece takes the last one's place in a checkpoint, so the path must not need that again.
        let note = |at, tracer: &T, is_relayed| {
            self.engine.set_bookmark(Bookmark::Path, is_relayed, &|| encode(&(at, tracer)));
        };
        Ok(either(self.follow(end, tracer, Vec::new(), &note)?))
    }

    pub fn relays_pieces(&self) -> bool {
        self.depth.is_some() && self.engine.relays(self.rule, self.saved.spacing())
    }

    /// The point just past the cell with the highest peak: the leftmost such cell, and then the topmost.
    pub fn locate_peak(&self) -> Result<Option<Point>> {
        if let Some(place) = self.engine.bookmark(Bookmark::Peak) {
            return decode(&place);
        }
        let found = self.search_for_peak()?;
        self.engine.set_bookmark(Bookmark::Peak, true, &|| encode(&found));
        Ok(found)
    }

    fn search_for_peak(&self) -> Result<Option<Point>> {
        let Some(peak) = self.saved.peak() else { return Ok(None) };
        if let Some(table) = self.saved.table() {
            return Ok(locate_in_table(self.rule, table, peak));
        }
        let mut found: Option<Point> = None;
        for piece in self.saved.pieces_with_the_peak() {
            let here = match self.open(&piece, Opening::InOrder)? {
                Opened::Leaf(leaf) => locate_in_table(self.rule, &leaf, peak),
                Opened::Swept(swept, _) => swept.search_for_peak()?,
            };
            found = found.into_iter().chain(here).min_by_key(|&(row, column)| (column, row));
        }
        Ok(found)
    }

    /// Continues with the point at which the path leaves this rectangle, or breaks where it stops.
    fn follow<T: Tracer<R>>(
        &self,
        mut at: Point,
        tracer: &mut T,
        mut ahead: Vec<Opened<'a, R>>,
        note: Waypoints<'_, T>,
    ) -> Result<ControlFlow<Point, Point>> {
        if let Some(table) = self.saved.table() {
            return Ok(follow_table(self.rule, table, at, tracer));
        }
        let relays_pieces = self.relays_pieces();
        while has_cell_before(self.saved.rect(), at) {
            note(at, tracer, relays_pieces);
            match self.follow_piece(at, tracer, Some(&mut ahead), note)? {
                ControlFlow::Continue(next) => at = next,
                stop => return Ok(stop),
            }
        }
        Ok(ControlFlow::Continue(at))
    }

    /// Follows `tracer` through the one piece before `at`.
    pub fn trace_piece(&self, at: Point, tracer: &mut impl Tracer<R>) -> Result<ControlFlow<Point, Point>> {
        self.follow_piece(at, tracer, None, &|_, _, _| ())
    }

    fn follow_piece<T: Tracer<R>>(
        &self,
        at: Point,
        tracer: &mut T,
        mut ahead: Option<&mut Vec<Opened<'a, R>>>,
        note: Waypoints<'_, T>,
    ) -> Result<ControlFlow<Point, Point>> {
        let is_next = |opened: &mut Opened<'a, R>| opened.holds_cell_before(at);
        let known = ahead.as_mut().and_then(|ahead| ahead.extract_if(.., is_next).next());
        let opened = match known {
            Some(opened) => opened,
            None => {
                let piece = self.saved.piece_before(at.0, at.1);
                let borders = self.borders_of(&piece)?;
                if let Some(exit) = tracer.follow_diagonal(self.rule, &piece, borders.on_the_last_diagonal())
                {
                    return Ok(exit);
                }
                self.open_next(&piece, borders, tracer, ahead)?
            }
        };
        match opened {
            Opened::Leaf(leaf) => Ok(follow_table(self.rule, &leaf, at, tracer)),
            Opened::Swept(swept, ahead) => swept.follow(at, tracer, ahead, note),
        }
    }

    /// Opens `piece` in the cheapest way. Any later pieces that it opens too replace those `ahead`.
    fn open_next(
        &self,
        piece: &Rect,
        borders: StoredBorders<R::Edge>,
        tracer: &impl Tracer<R>,
        ahead: Option<&mut Vec<Opened<'a, R>>>,
    ) -> Result<Opened<'a, R>> {
        let pruning = tracer.pruning(self.rule, piece);
        if let Some(leaf) = pruning.and_then(|pruning| Leaf::pruned(self.rule, piece, &borders, pruning)) {
            return Ok(Opened::Leaf(leaf));
        }
        match ahead {
            Some(ahead)
                if self.saved.rect().longer_side() >= LOOK_AHEAD_FROM
                    && rayon::current_num_threads() > 1
                    && !self.relays_pieces() =>
            {
                ahead.clear();
                *ahead = self.open_ahead((piece.rows.end, piece.columns.end))?;
                Ok(ahead.swap_remove(0))
            }
            Some(_) => self.open_from(piece, borders, Opening::InOrder),
            None => self.open_from(piece, borders, Opening::Among(1)),
        }
    }

    /// Opens the piece before `at` and, on spare threads, those that the path will enter if it keeps near its
    /// diagonal. A wrong guess costs only time that those threads would have spent idle.
    fn open_ahead(&self, at: Point) -> Result<Vec<Opened<'a, R>>> {
        let guesses: Vec<_> =
            self.along_diagonal(at).take(rayon::current_num_threads().min(MOST_PIECES_AHEAD)).collect();
        let open = |(entry, piece): &(Point, Rect)| {
            let mut opened = self.open(piece, Opening::Among(guesses.len()))?;
            // Leaves are too small to hand to another thread, but they are most of the work.
            if let Opened::Swept(swept, leaves) = &mut opened
                && swept.saved.spacing() <= LEAF_SIDE
            {
                *leaves = swept
                    .along_diagonal(*entry)
                    .map(|(_, leaf)| swept.open(&leaf, Opening::InOrder))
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

    fn open(&self, piece: &Rect, opening: Opening) -> Result<Opened<'a, R>> {
        self.open_from(piece, self.borders_of(piece)?, opening)
    }

    fn borders_of(&self, piece: &Rect) -> Result<StoredBorders<R::Edge>> {
        self.saved.borders_of(self.rule, piece, &*self.borders)
    }

    fn open_from(
        &self,
        piece: &Rect,
        borders: StoredBorders<R::Edge>,
        opening: Opening,
    ) -> Result<Opened<'a, R>> {
        if piece.longer_side() <= LEAF_SIDE {
            return Ok(Opened::Leaf(Leaf::whole(self.rule, piece, &borders)));
        }
        let (ways, depth) = match opening {
            Opening::InOrder => (1, self.depth.map(|depth| depth + 1)),
            Opening::Among(ways) => (ways, None),
        };
        let share = BudgetShare {
            held: self.share.held + self.share.ways * self.saved.bytes(),
            ways: self.share.ways * ways,
        };
        let saved = self.engine.resweep(self.rule, piece, &borders, (share, depth))?;
        Ok(Opened::Swept(
            SweptGrid {
                rule: self.rule,
                engine: self.engine,
                borders: Box::new(borders),
                saved,
                share,
                depth,
            },
            Vec::new(),
        ))
    }
}

fn either((ControlFlow::Continue(point) | ControlFlow::Break(point)): ControlFlow<Point, Point>) -> Point {
    point
}

impl<R: Recurrence> Opened<'_, R> {
    fn holds_cell_before(&self, at: Point) -> bool {
        let rect = match self {
            Self::Leaf(leaf) => leaf.rect(),
            Self::Swept(swept, _) => swept.saved.rect(),
        };
        has_cell_before(rect, at) && at.0 <= rect.rows.end && at.1 <= rect.columns.end
    }
}
