//! The recurrence of the cheapest path.

use ndarray::ArrayView2;

use super::float::Float;
use crate::grid::{Around, Band, Cell, Recurrence, Tabulated};

/// No cell is NaN or -0, so every processor's `min` agrees on every pair of cells.
pub(crate) struct MinPlus<'a, T> {
    pub cost: ArrayView2<'a, T>,
    pub band: Option<Band>,
}

impl<T: Float> Recurrence for MinPlus<'_, T> {
    type Edge = T;
    type Entry = T;

    #[inline]
    fn cell(&self, i: usize, j: usize, around: Around<T>) -> Cell<T> {
        let min = around.north_west.min(around.north).min(around.west);
        Cell::plain(if self.allows(i, j) { self.cost[[i, j]] + min } else { self.wall() })
    }

    fn band(&self) -> Option<Band> {
        self.band
    }

    fn wall(&self) -> T {
        T::infinity()
    }
}

impl<T: Float> Tabulated for MinPlus<'_, T> {}
