//! The cells just above and just left of a rectangle.

use std::ops::Range;

use super::allocate::try_collect;
use super::band::Band;
use super::rect::Rect;
use super::recurrence::Recurrence;
use crate::error::Result;

/// Gives any part of a rectangle's borders, counted from its edges. So a long border need never be held whole.
pub(crate) trait BorderSource<E>: Send + Sync {
    fn corner(&self) -> E;
    fn top(&self, columns: Range<usize>) -> Result<Vec<E>>;
    fn left(&self, rows: Range<usize>) -> Result<Vec<E>>;

    /// The cell north-west of the first one in `row`.
    fn corner_of(&self, row: usize) -> Result<E> {
        if row == 0 { Ok(self.corner()) } else { Ok(self.left(row - 1..row)?.remove(0)) }
    }
}

/// Borders as a function of a cell's row and column, one of which is -1.
pub(crate) struct ComputedBorders<F>(pub F);

impl<E, F: Fn(isize, isize) -> E + Send + Sync> BorderSource<E> for ComputedBorders<F> {
    fn corner(&self) -> E {
        self.0(-1, -1)
    }

    fn top(&self, columns: Range<usize>) -> Result<Vec<E>> {
        try_collect(columns.map(|j| self.0(-1, j as isize)))
    }

    fn left(&self, rows: Range<usize>) -> Result<Vec<E>> {
        try_collect(rows.map(|i| self.0(i as isize, -1)))
    }
}

pub(crate) struct StoredBorders<E> {
    pub corner: E,
    pub top: Vec<E>,
    pub left: Vec<E>,
}

impl<E: Copy> StoredBorders<E> {
    /// The cell from which a diagonal leads to the rectangle's last.
    pub fn on_the_last_diagonal(&self) -> E {
        let side = if self.top.len() > self.left.len() { &self.top } else { &self.left };
        self.top.len().abs_diff(self.left.len()).checked_sub(1).map_or(self.corner, |k| side[k])
    }

    /// Replaces each cell outside `band` by the rule's stand-in. They are the borders of `rect`, which holds a cell of it.
    pub fn complete(&mut self, rule: &impl Recurrence<Edge = E>, rect: &Rect, band: Band) {
        let Band { lowest, highest } = band.seen_from(rect);
        let stand_in = |known, steps| rule.stand_in(known, steps);
        // A border's cell k is k + 1 diagonals from the corner. Those from `near` to `far` away are known.
        let sides = [(&mut self.top, lowest, highest), (&mut self.left, -highest, -lowest)];
        for (side, near, _) in &sides {
            if *near > 0 {
                self.corner = stand_in(side[*near as usize - 1], -*near as isize);
            }
        }
        for (side, near, far) in sides {
            let (near, far) = (near.max(0) as usize, far.clamp(0, side.len() as i64) as usize);
            for distance in 1..near {
                side[distance - 1] = stand_in(side[near - 1], distance as isize - near as isize);
            }
            let last = far.checked_sub(1).map_or(self.corner, |k| side[k]);
            side[far..].iter_mut().zip(1..).for_each(|(cell, steps)| *cell = stand_in(last, steps));
        }
    }
}

impl<E: Clone + Send + Sync> BorderSource<E> for StoredBorders<E> {
    fn corner(&self) -> E {
        self.corner.clone()
    }

    fn top(&self, columns: Range<usize>) -> Result<Vec<E>> {
        try_collect(self.top[columns].iter().cloned())
    }

    fn left(&self, rows: Range<usize>) -> Result<Vec<E>> {
        try_collect(self.left[rows].iter().cloned())
    }
}
