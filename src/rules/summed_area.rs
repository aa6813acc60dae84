//! The recurrence of summed areas.

use bytemuck::Pod;

use crate::grid::{Around, Cell, Element, Input, Recurrence, Tabulated};

/// `i64` or `f64`.
pub(crate) trait Summand: Pod + Element {
    const IS_INTEGER: bool;

    fn plus(self, other: Self) -> Self;
}

impl Summand for i64 {
    const IS_INTEGER: bool = true;

    #[inline]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
}

impl Summand for f64 {
    const IS_INTEGER: bool = false;

    #[inline]
    fn plus(self, other: Self) -> Self {
        self + other
    }
}

/// A cell passes its row's running sum east, and the table's value south. It subtracts nothing, so
/// floats do not cancel, and it never reads north-west.
pub(crate) struct SummedArea<'a, T> {
    pub image: Input<'a, T>,
}

impl<T: Summand> Recurrence for SummedArea<'_, T> {
    type Edge = T;
    type Entry = T;

    #[inline]
    fn cell(&self, i: usize, j: usize, around: Around<T>) -> Cell<T> {
        let east = around.west.plus(self.image.host()[[i, j]]);
        Cell { south: around.north.plus(east), east }
    }
}

impl<T: Summand> Tabulated for SummedArea<'_, T> {}
