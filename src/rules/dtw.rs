//! The recurrence of time warping and of the Fréchet distance.

use super::cost::{Cost, Costs};
use super::float::Float;
use crate::grid::{Around, Band, Banded, Cell, Recurrence, Tabulated};

/// The operations in a plain cell.
pub(crate) const PLAIN_WORK: usize = 4;

/// How a cell follows from its cost and the `min` of its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Accumulate {
    Sum,
    Max,
}

/// No cell is NaN or -0.
#[derive(Clone, Copy)]
pub(crate) struct DtwRule<'a, T> {
    pub costs: Costs<'a, T>,
    pub accumulate: Accumulate,
    pub band: Option<Band>,
}

impl<T> DtwRule<'_, T> {
    /// The sum of one channel's squared costs, which has fast paths of its own.
    pub fn is_plain(&self) -> bool {
        self.costs.x.ncols() == 1 && self.costs.cost == Cost::Squared && self.accumulate == Accumulate::Sum
    }
}

impl<T: Float> Recurrence for DtwRule<'_, T> {
    type Edge = T;
    type Entry = T;

    #[inline]
    fn cell(&self, i: usize, j: usize, around: Around<T>) -> Cell<T> {
        if !self.allows(i, j) {
            return Cell::plain(self.wall());
        }
        let (cost, min) = (self.costs.at(i, j), around.north_west.min(around.north).min(around.west));
        Cell::plain(match self.accumulate {
            Accumulate::Sum => cost + min,
            Accumulate::Max => cost.max(min),
        })
    }

    fn band(&self) -> Option<Band> {
        self.band
    }

    fn wall(&self) -> T {
        T::infinity()
    }
}

impl<T: Float> Tabulated for DtwRule<'_, T> {}

impl<T: Float> Banded for DtwRule<'_, T> {
    fn with_band(&self, band: Option<Band>) -> Self {
        Self { band, ..*self }
    }

    fn work(&self) -> usize {
        PLAIN_WORK + if self.is_plain() { 0 } else { self.costs.work() }
    }
}
