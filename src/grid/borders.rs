//! The cells just above and just left of a rectangle.

use std::ops::Range;

use super::allocate::try_collect;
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
