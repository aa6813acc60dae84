//! The recurrence of time warping and of the Fréchet distance.

use super::float::Float;
use crate::grid::{Around, Band, Cell, Input, Rect, Recurrence, Tabulated};

/// How a cell follows from `q`, the squared distance between its two samples, and the `min` of its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Measure {
    /// `q + min`
    Squared,
    /// `sqrt(q) + min`
    Euclidean,
    /// `max(q, min)`. The root keeps order, so the problem takes it afterwards.
    Frechet,
}

impl Measure {
    /// Whether the caller sees the root of a cell.
    pub(crate) fn takes_root(self) -> bool {
        self == Self::Frechet
    }
}

/// `x` runs down the rows and `y` along the columns. Each is samples by channels, and on the host in standard layout.
///
/// `q` is summed from the first channel to the last, and nothing is fused. No cell is NaN or -0.
pub(crate) struct DtwRule<'a, T> {
    pub x: Input<'a, T>,
    pub y: Input<'a, T>,
    pub measure: Measure,
    pub band: Option<Band>,
}

impl<T> DtwRule<'_, T> {
    /// One channel and squared costs, which have fast paths of their own.
    pub fn is_plain(&self) -> bool {
        self.x.ncols() == 1 && self.measure == Measure::Squared
    }

    pub fn grid(&self) -> Rect {
        Rect::whole(self.x.nrows(), self.y.nrows())
    }
}

impl<T: Float> Recurrence for DtwRule<'_, T> {
    type Edge = T;

    #[inline]
    fn cell(&self, i: usize, j: usize, around: Around<T>) -> Cell<T> {
        if !self.allows(i, j) {
            return Cell::plain(self.wall());
        }
        let (x, y) = (self.x.host(), self.y.host());
        let differences = (0..x.ncols()).map(|k| x[[i, k]] - y[[j, k]]);
        let q = differences.fold(T::zero(), |q, d| q + d * d);
        let min = around.north_west.min(around.north).min(around.west);
        Cell::plain(match self.measure {
            Measure::Squared => q + min,
            Measure::Euclidean => q.sqrt() + min,
            Measure::Frechet => q.max(min),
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

/// Every row of `x` against every row of `y`. Each row is a series of one channel, and on the host a slice.
#[derive(Clone, Copy)]
pub(crate) struct DtwPairs<'a, T> {
    pub x: Input<'a, T>,
    pub y: Input<'a, T>,
    pub measure: Measure,
    pub band: Option<Band>,
}

impl<T> DtwPairs<'_, T> {
    /// The grid of each pair.
    pub fn grid(&self) -> Rect {
        Rect::whole(self.x.ncols(), self.y.ncols())
    }

    pub fn cells(&self) -> u64 {
        let pairs = Rect::whole(self.x.nrows(), self.y.nrows()).cells();
        pairs.saturating_mul(self.grid().cells_in(self.band))
    }
}
