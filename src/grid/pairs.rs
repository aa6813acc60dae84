//! Every series of one set against every series of another.
//!
//! A set's series lie one after another, as one long series. So one rule serves all the pairs, and each pair is a
//! rectangle of its grid.

use std::ops::Range;

use super::band::Band;
use super::borders::{BorderSource, ComputedBorders};
use super::rect::Rect;
use super::sweep::Listed;

/// Each series starts on a multiple of this, where a GPU can load several samples at once.
pub(crate) const SERIES_ALIGNMENT: usize = 4;

/// One series of a set.
#[derive(Clone)]
pub(crate) struct Member {
    pub samples: Range<usize>,
    /// Of the window. A pair takes the wider of its two.
    pub radius: usize,
    /// A pair that costs more than both of its cutoffs may be given any such cost. They are infinite unless no
    /// cell is less than all the states that it reads.
    pub cutoff: f64,
}

/// What lies around each pair's grid.
pub(crate) struct PairBorders<E> {
    pub corner: E,
    /// A cell for each sample of the rows' set and of the columns'. `None` stands for walls.
    pub sides: Option<[Vec<E>; 2]>,
    pub wall: E,
}

/// A matrix of pairs, with a row for each of `x`. Series of one length should be neighbours.
#[derive(Clone, Copy)]
pub(crate) struct Pairs<'a> {
    pub x: &'a [Member],
    pub y: &'a [Member],
    /// The diagonals of that matrix that are wanted, if not all are. None is too low.
    pub wanted: Option<Band>,
}

impl Member {
    pub fn len(&self) -> usize {
        self.samples.len()
    }

    /// The samples from the first of any of `members` to the last.
    pub fn hull(members: &[Self]) -> Range<usize> {
        let spans = members.iter().map(|member| member.samples.clone());
        spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
    }

    pub fn grid_with(&self, across: &Self) -> Rect {
        Rect { rows: self.samples.clone(), columns: across.samples.clone() }
    }

    /// In the pair's own coordinates.
    pub fn band_with(&self, across: &Self) -> Option<Band> {
        Band::sakoe_chiba(self.radius.max(across.radius), self.len(), across.len())
    }
}

impl<E: Copy + Send + Sync> PairBorders<E> {
    /// The grid of one pair.
    pub fn listed(&self, x: &Member, y: &Member) -> Listed<'_, E> {
        let (rect, band) = (x.grid_with(y), x.band_with(y));
        Listed { borders: Box::new(self.of(&rect, band)), band: band.map(|band| band.moved_to(&rect)), rect }
    }

    /// Those of one pair, with walls outside its `band`.
    pub fn of(&self, grid: &Rect, band: Option<Band>) -> impl BorderSource<E> + use<'_, E> {
        let (row, column) = (grid.rows.start, grid.columns.start);
        ComputedBorders(move |i: isize, j: isize| match &self.sides {
            _ if i == j => self.corner,
            _ if band.is_some_and(|band| !(band.lowest..=band.highest).contains(&((j - i) as i64))) => {
                self.wall
            }
            Some([left, _]) if j < 0 => left[row + i as usize],
            Some([_, top]) => top[column + j as usize],
            None => self.wall,
        })
    }
}

impl Pairs<'_> {
    pub fn shape(&self) -> (usize, usize) {
        (self.x.len(), self.y.len())
    }

    pub fn is_wanted(&self, row: usize, column: usize) -> bool {
        self.wanted.is_none_or(|wanted| wanted.contains(row, column))
    }

    /// A grid that is as large as any pair's.
    pub fn largest(&self) -> Rect {
        let longest = |set: &[Member]| set.iter().map(Member::len).max().unwrap_or(0);
        Rect::whole(longest(self.x), longest(self.y))
    }

    /// The band in that grid, of the widest window.
    pub fn widest_band(&self) -> Option<Band> {
        let (radius, grid) = (self.x.iter().chain(self.y).map(|member| member.radius).max()?, self.largest());
        Band::sakoe_chiba(radius, grid.height(), grid.width())
    }

    /// Those in `rect` of the matrix.
    pub fn part(&self, rect: &Rect) -> Self {
        let wanted = self.wanted.map(|wanted| wanted.seen_from(rect));
        Self { x: &self.x[rect.rows.clone()], y: &self.y[rect.columns.clone()], wanted }
    }

    /// In the wanted pairs' windows.
    pub fn cells(&self) -> u64 {
        let runs = |set: &[Member]| {
            let lengths = set.chunk_by(|a, b| a.len() == b.len()).map(<[_]>::len);
            Vec::from_iter(lengths.scan(0, |end, count| Some(std::mem::replace(end, *end + count)..*end)))
        };
        let across = runs(self.y);
        let blocks = runs(self.x).into_iter().flat_map(|rows| {
            across.iter().map(move |columns| Rect { rows: rows.clone(), columns: columns.clone() })
        });
        blocks.fold(0, |cells: u64, block| {
            let (x, y) = (&self.x[block.rows.start], &self.y[block.columns.start]);
            let each = Rect::whole(x.len(), y.len()).cells_in(x.band_with(y));
            cells.saturating_add(each.saturating_mul(block.cells_in(self.wanted)))
        })
    }
}
