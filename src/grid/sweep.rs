//! What a back end is asked to do with a rectangle.

use super::band::{Band, border_stride};
use super::borders::BorderSource;
use super::input::Input;
use super::monitor::Monitor;
use super::rect::Rect;
use crate::error::Result;

/// Receives a table in *slabs* of whole rows, from the top. They lie on the GPU if the call's arrays do.
pub(crate) type TableSink<'a, E> = &'a mut (dyn FnMut(Input<'_, E>) -> Result<()> + Send);

/// A request to compute a rectangle, which is never empty.
pub(crate) struct Sweep<'a, E> {
    pub rect: &'a Rect,
    /// Tiles outside it are skipped. It is the rule's own, or else holds the corner's diagonal.
    pub band: Option<Band>,
    pub borders: &'a dyn BorderSource<E>,
    pub save: SaveMode,
    /// Bytes of working memory to aim for.
    pub budget: usize,
    pub monitor: &'a Monitor,
}

/// One of many rectangles of a rule, whose outer borders alone are wanted.
pub(crate) struct Listed<'a, E> {
    pub rect: Rect,
    pub band: Option<Band>,
    pub borders: Box<dyn BorderSource<E> + 'a>,
}

impl<E> Listed<'_, E> {
    pub fn sweep<'s>(&'s self, budget: usize, monitor: &'s Monitor) -> Sweep<'s, E> {
        Sweep {
            rect: &self.rect,
            band: self.band,
            borders: &*self.borders,
            save: SaveMode::Outer,
            budget,
            monitor,
        }
    }
}

/// Which borders a sweep saves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SaveMode {
    /// The bottom and right borders alone.
    Outer,
    /// Inner borders too, as many as suit the back end and the budget, or else the table of a small rectangle.
    ForTraceback,
    /// Inner borders as close as the back end can have them.
    Finest,
    /// Inner borders at this spacing, a power of two that every back end can have.
    Every(usize),
}

impl<E> Sweep<'_, E> {
    /// The cells that there are to compute.
    pub fn cells(&self) -> u64 {
        self.rect.cells_in(self.band)
    }

    /// The distance between saved borders: a power of two, and `finest` or more. The longer side, or the band, gets
    /// `fan_out` pieces across at most, and fewer, down to two, where their borders would overrun the budget.
    pub fn spacing(&self, fan_out: usize, finest: usize) -> usize {
        let breadth = border_stride(self.rect.longer_side(), self.band, 0).next_power_of_two();
        let mut spacing = match self.save {
            SaveMode::Outer => return self.rect.longer_side().next_power_of_two().max(finest),
            SaveMode::ForTraceback => (breadth / fan_out).max(finest),
            SaveMode::Finest => return finest,
            SaveMode::Every(spacing) => return spacing,
        };
        while spacing < breadth / 2
            && saved_cells(self.rect, self.band, spacing) > self.budget / size_of::<E>()
        {
            spacing *= 2;
        }
        spacing
    }
}

/// The numbers of row panels and of column panels.
pub(crate) fn panels(rect: &Rect, spacing: usize) -> (usize, usize) {
    (rect.height().div_ceil(spacing), rect.width().div_ceil(spacing))
}

/// About how many cells the saved borders take.
pub(crate) fn saved_cells(rect: &Rect, band: Option<Band>, spacing: usize) -> usize {
    let (row_panels, column_panels) = panels(rect, spacing);
    let stride = |length| border_stride(length, band, spacing.min(1024));
    row_panels * stride(rect.width()) + column_panels * stride(rect.height())
}
