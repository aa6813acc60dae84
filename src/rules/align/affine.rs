//! Gotoh's recurrence for affine gaps. Rows are query letters and columns are target letters. Each piece `p` of the
//! gap costs has an E and an F of its own (Gotoh, 1990).
//!
//! ```text
//! E[p, i, j] = max(E[p, i, j-1], H[i, j-1] - open[p]) - extend[p]          the best that ends in D
//! F[p, i, j] = max(F[p, i-1, j], H[i-1, j] - open[p]) - extend[p]          the best that ends in I
//! H[i, j]    = max(H[i-1, j-1] + pair(i, j), E[.., i, j], F[.., i, j])     and 0, if local
//! ```
//!
//! The modes differ only in their borders, in where they may end, and in the local floor.

use std::ops::Deref;

use bytemuck::{Pod, Zeroable};

use super::gaps::Gap;
use super::mode::Mode;
use super::scoring::Scoring;
use crate::grid::{Around, BorderSource, Cell, ComputedBorders, Rect, Recurrence};

/// What crosses a border. Kernels share this layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Zeroable)]
#[repr(C)]
pub(crate) struct Scores<const PIECES: usize> {
    /// H.
    pub best: i32,
    /// Each piece's F going south, or E going east. A sweep may move one anywhere up to `best - open`, which ties
    /// with opening a new gap, and a local sweep may raise a negative one as far as 0.
    pub gaps: [i32; PIECES],
}

// SAFETY: it is nothing but `i32`s, so it has no padding.
unsafe impl<const PIECES: usize> Pod for Scores<PIECES> {}

impl<const PIECES: usize> Scores<PIECES> {
    /// A gap of `best - open` ties with opening a new one, so no border needs a minus infinity.
    #[inline]
    pub fn outside_gaps(best: i32, pieces: [Gap; PIECES]) -> Self {
        Self { best, gaps: pieces.map(|piece| best - piece.open) }
    }
}

/// One pair's grid. The sequences are the scoring's codes.
#[derive(Clone, Copy)]
pub(crate) struct Affine<'a> {
    pub query: &'a [u8],
    pub target: &'a [u8],
    pub scoring: &'a Scoring,
    pub mode: Mode,
}

impl Affine<'_> {
    pub fn is_local(&self) -> bool {
        self.mode == Mode::Local
    }

    /// The score of leaving out a sequence's first `letters`.
    #[inline]
    pub fn skip_score(&self, anchored: bool, letters: usize) -> i32 {
        // The scoring's range check covers this cost, though `letters` alone may not fit.
        if anchored { -self.scoring.gaps().cost(letters) as i32 } else { 0 }
    }

    pub fn grid(&self) -> Rect {
        Rect::whole(self.query.len(), self.target.len())
    }
}

/// The recurrence over a pair's grid, compiled for its scoring's number of pieces.
pub(crate) struct Gotoh<'a, const PIECES: usize> {
    pair: Affine<'a>,
    /// The short one first.
    pub pieces: [Gap; PIECES],
}

impl<'a, const PIECES: usize> Deref for Gotoh<'a, PIECES> {
    type Target = Affine<'a>;

    #[inline]
    fn deref(&self) -> &Affine<'a> {
        &self.pair
    }
}

impl<'a, const PIECES: usize> Gotoh<'a, PIECES> {
    pub fn new(pair: Affine<'a>) -> Self {
        Self { pair, pieces: pair.scoring.gaps().to_array() }
    }

    pub fn borders(&self) -> impl BorderSource<Scores<PIECES>> + '_ {
        let (query_anchored, target_anchored) = self.mode.anchors();
        ComputedBorders(move |i: isize, j: isize| {
            let best = self.skip_score(query_anchored, (i + 1) as usize)
                + self.skip_score(target_anchored, (j + 1) as usize);
            Scores::outside_gaps(best, self.pieces)
        })
    }

    #[inline]
    pub fn paired(&self, i: usize, j: usize, north_west: Scores<PIECES>) -> i32 {
        north_west.best + self.scoring.pair(self.query[i], self.target[j])
    }

    /// Each piece's E or F in the cell after `from`.
    #[inline]
    fn gaps_after(&self, Scores { best, mut gaps }: Scores<PIECES>) -> [i32; PIECES] {
        for (gap, Gap { open, extend }) in gaps.iter_mut().zip(&self.pieces) {
            *gap = (*gap).max(best - open) - extend;
        }
        gaps
    }
}

impl<const PIECES: usize> Recurrence for Gotoh<'_, PIECES> {
    type Edge = Scores<PIECES>;
    type Entry = Self::Edge;

    #[inline(always)]
    fn cell(&self, i: usize, j: usize, around: Around<Self::Edge>) -> Cell<Self::Edge> {
        let (deletions, insertions) = (self.gaps_after(around.west), self.gaps_after(around.north));
        let floor = if self.is_local() { 0 } else { i32::MIN };
        let paired = self.paired(i, j, around.north_west).max(floor);
        let best = (0..PIECES).fold(paired, |best, piece| best.max(insertions[piece]).max(deletions[piece]));
        Cell { south: Scores { best, gaps: insertions }, east: Scores { best, gaps: deletions } }
    }

    /// No more than the cell's true score, and as close to `known` as true scores are, so that narrow lanes hold it.
    /// Going on, a gap leads there. Going back, a gap in place of so many of the best pairs does.
    #[inline]
    fn stand_in(&self, known: Self::Edge, steps: isize) -> Self::Edge {
        let pairs = self.scoring.best_pair().max(0) * steps.min(0) as i32;
        let best = known.best + pairs - self.scoring.gaps().cost(steps.unsigned_abs()) as i32;
        Scores::outside_gaps(if self.is_local() { best.max(0) } else { best }, self.pieces)
    }

    #[inline]
    fn peak(&self, cell: Self::Edge) -> Option<i32> {
        self.is_local().then_some(cell.best)
    }
}
