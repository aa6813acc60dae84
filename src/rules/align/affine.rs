//! Gotoh's recurrence for affine gaps. Rows are query letters and columns are target letters.
//!
//! ```text
//! E[i, j] = max(E[i, j-1], H[i, j-1] - open) - extend          the best that ends in D
//! F[i, j] = max(F[i-1, j], H[i-1, j] - open) - extend          the best that ends in I
//! H[i, j] = max(H[i-1, j-1] + pair(i, j), E[i, j], F[i, j])    and 0, if local
//! ```
//!
//! The modes differ only in their borders, in where they may end, and in the local floor.

use bytemuck::{Pod, Zeroable};

use super::mode::Mode;
use super::scoring::{Gap, Scoring};
use crate::grid::{Around, BorderSource, Cell, ComputedBorders, Rect, Recurrence};

/// What crosses a border. Kernels share this layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub(crate) struct Scores {
    /// H.
    pub best: i32,
    /// F going south, or E going east. A sweep may raise it as far as `best - open`, which ties with opening a
    /// new gap, and a local sweep may raise a negative one as far as 0.
    pub gap: i32,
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
    pub fn skip_score(&self, anchored: bool, letters: usize) -> i32 {
        let Gap { open, extend } = self.scoring.gap_costs();
        // The scoring's range check covers this product, though `letters` alone may not fit.
        if anchored && letters > 0 { -open - (letters as i64 * i64::from(extend)) as i32 } else { 0 }
    }

    pub fn grid(&self) -> Rect {
        Rect::whole(self.query.len(), self.target.len())
    }

    pub fn borders(&self) -> impl BorderSource<Scores> + '_ {
        let (query_anchored, target_anchored) = self.mode.anchors();
        ComputedBorders(move |i: isize, j: isize| {
            let best = self.skip_score(query_anchored, (i + 1) as usize)
                + self.skip_score(target_anchored, (j + 1) as usize);
            // A gap of `best - open` ties with opening a new one, so no border needs a minus infinity.
            Scores { best, gap: best - self.scoring.gap_costs().open }
        })
    }

    #[inline]
    pub fn paired(&self, i: usize, j: usize, north_west: Scores) -> i32 {
        north_west.best + self.scoring.pair(self.query[i], self.target[j])
    }
}

impl Recurrence for Affine<'_> {
    type Edge = Scores;

    #[inline]
    fn cell(&self, i: usize, j: usize, around: Around<Scores>) -> Cell<Scores> {
        let Gap { open, extend } = self.scoring.gap_costs();
        let deletion = around.west.gap.max(around.west.best - open) - extend;
        let insertion = around.north.gap.max(around.north.best - open) - extend;
        let floor = if self.is_local() { 0 } else { i32::MIN };
        let best = self.paired(i, j, around.north_west).max(floor).max(insertion).max(deletion);
        Cell { south: Scores { best, gap: insertion }, east: Scores { best, gap: deletion } }
    }

    /// No more than the cell's true score, and as close to `known` as true scores are, so that narrow lanes hold it.
    /// Going on, a gap leads there. Going back, a gap in place of so many of the best pairs does.
    #[inline]
    fn stand_in(&self, known: Scores, steps: isize) -> Scores {
        let Gap { open, extend } = self.scoring.gap_costs();
        let slope = extend + if steps < 0 { self.scoring.best_pair().max(0) } else { 0 };
        let best = known.best - open - slope * steps.unsigned_abs() as i32;
        let best = if self.is_local() { best.max(0) } else { best };
        Scores { best, gap: best - open }
    }

    #[inline]
    fn peak(&self, cell: Scores) -> Option<i32> {
        self.is_local().then_some(cell.best)
    }
}
