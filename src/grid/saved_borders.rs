//! What a sweep leaves behind. Evenly spaced borders divide its rectangle into *panels* of rows and of columns.
//! Where two panels cross is a *piece*, which can be computed again from its own borders.

use std::ops::Range;

use bytemuck::Pod;
use ndarray::{Array2, s};

use super::band::Band;
use super::borders::{BorderSource, StoredBorders};
use super::rect::Rect;
use super::recurrence::Recurrence;
use super::sweep::{Sweep, panels, saved_cells};
use crate::error::Result;

/// The last row of a row panel, or the last column of a column panel.
#[derive(Clone, Copy)]
pub(crate) enum Line {
    Row(usize),
    Column(usize),
}

/// Where saved borders lie: in host memory, or on a GPU.
pub(crate) trait BorderStore<E>: Send + Sync {
    /// Reads part of a line. `span` counts from the rectangle's edge.
    fn read(&self, line: Line, span: Range<usize>) -> Result<Vec<E>>;
}

pub(crate) struct HostBorders<E> {
    /// One row for each row panel.
    pub bottoms: Array2<E>,
    /// One row for each column panel.
    pub rights: Array2<E>,
}

impl<E> HostBorders<E> {
    pub fn new(
        rect: &Rect,
        spacing: usize,
        allocate: impl Fn((usize, usize)) -> Result<Array2<E>>,
    ) -> Result<Self> {
        let (rows, columns) = panels(rect, spacing);
        Ok(Self { bottoms: allocate((rows, rect.width()))?, rights: allocate((columns, rect.height()))? })
    }
}

impl<E: Pod + Send + Sync> BorderStore<E> for HostBorders<E> {
    fn read(&self, line: Line, span: Range<usize>) -> Result<Vec<E>> {
        Ok(match line {
            Line::Row(panel) => self.bottoms.slice(s![panel, span]).to_vec(),
            Line::Column(panel) => self.rights.slice(s![panel, span]).to_vec(),
        })
    }
}

/// The highest `Recurrence::peak` among some cells of one piece, and a place in that piece, counted from the
/// rectangle's edges.
#[derive(Clone, Copy)]
pub(crate) struct Peak {
    pub score: i32,
    pub row: usize,
    pub column: usize,
}

pub(crate) struct SavedBorders<E> {
    rect: Rect,
    band: Option<Band>,
    spacing: usize,
    store: Box<dyn BorderStore<E>>,
    /// Those with the highest score, in the leftmost panel that has it.
    peaks: Vec<Peak>,
    /// What to give for a cell outside the band, where a line may hold anything.
    wall: E,
}

impl<E: Pod> SavedBorders<E> {
    pub fn new(
        rule: &impl Recurrence<Edge = E>,
        sweep: &Sweep<'_, E>,
        spacing: usize,
        store: impl BorderStore<E> + 'static,
        mut peaks: Vec<Peak>,
    ) -> Self {
        let rank = |peak: &Peak| (peak.score, usize::MAX - peak.column / spacing);
        let best = peaks.iter().map(rank).max();
        peaks.retain(|peak| Some(rank(peak)) == best);
        peaks.sort_unstable_by_key(|peak| peak.row);
        peaks.dedup_by_key(|peak| peak.row / spacing);
        let (rect, band) = (sweep.rect.clone(), sweep.band);
        Self { rect, band, spacing, store: Box::new(store), peaks, wall: rule.wall() }
    }

    pub fn rect(&self) -> &Rect {
        &self.rect
    }

    pub fn spacing(&self) -> usize {
        self.spacing
    }

    pub fn bytes(&self) -> usize {
        saved_cells(&self.rect, self.spacing) * size_of::<E>()
    }

    /// The rectangle's last row.
    pub fn bottom(&self) -> Result<Vec<E>> {
        self.read(Line::Row((self.rect.height() - 1) / self.spacing), 0..self.rect.width())
    }

    /// The rectangle's last column.
    pub fn right(&self) -> Result<Vec<E>> {
        self.read(Line::Column((self.rect.width() - 1) / self.spacing), 0..self.rect.height())
    }

    /// The rectangle's last cell.
    pub fn last(&self) -> Result<E> {
        let width = self.rect.width();
        Ok(self.read(Line::Row((self.rect.height() - 1) / self.spacing), width - 1..width)?[0])
    }

    pub fn peak(&self) -> Option<i32> {
        self.peaks.first().map(|peak| peak.score)
    }

    /// The leftmost pieces that hold the peak.
    pub fn pieces_with_the_peak(&self) -> impl Iterator<Item = Rect> {
        let panel = |at: usize, length: usize| {
            let start = at - at % self.spacing;
            start..length.min(start + self.spacing)
        };
        let (height, width) = (self.rect.height(), self.rect.width());
        self.peaks.iter().map(move |peak| self.rect.part(panel(peak.row, height), panel(peak.column, width)))
    }

    /// The part of one piece that ends just before `row` and `column`.
    pub fn piece_before(&self, row: usize, column: usize) -> Rect {
        let cut = |start: usize, end: usize| end - 1 - (end - 1 - start) % self.spacing..end;
        Rect { rows: cut(self.rect.rows.start, row), columns: cut(self.rect.columns.start, column) }
    }

    /// A little more of the piece of which `part` is the beginning.
    pub fn with_margin(&self, part: &Rect) -> Rect {
        let grow = |part: &Range<usize>, whole: &Range<usize>| {
            part.start..(part.end + (self.spacing / 16).max(32)).min(part.start + self.spacing).min(whole.end)
        };
        Rect { rows: grow(&part.rows, &self.rect.rows), columns: grow(&part.columns, &self.rect.columns) }
    }

    /// The borders of `piece`, given those of the whole rectangle.
    pub fn borders_of(&self, piece: &Rect, outer: &dyn BorderSource<E>) -> Result<StoredBorders<E>> {
        let row = piece.rows.start - self.rect.rows.start;
        let column = piece.columns.start - self.rect.columns.start;
        let across = column.saturating_sub(1)..column + piece.width();
        let mut top = match row / self.spacing {
            0 => outer.top(across)?,
            panel => self.read(Line::Row(panel - 1), across)?,
        };
        let down = row..row + piece.height();
        let (corner, left) = match column / self.spacing {
            0 => (outer.corner_of(row)?, outer.left(down)?),
            panel => (top.remove(0), self.read(Line::Column(panel - 1), down)?),
        };
        Ok(StoredBorders { corner, top, left })
    }

    fn read(&self, line: Line, span: Range<usize>) -> Result<Vec<E>> {
        let mut cells = self.store.read(line, span.clone())?;
        let Some(band) = self.band else { return Ok(cells) };
        let Rect { rows, columns } = &self.rect;
        let last_of =
            |whole: &Range<usize>, panel: usize| whole.end.min(whole.start + (panel + 1) * self.spacing) - 1;
        for (place, cell) in span.zip(&mut cells) {
            let inside = match line {
                Line::Row(panel) => band.contains(last_of(rows, panel), columns.start + place),
                Line::Column(panel) => band.contains(rows.start + place, last_of(columns, panel)),
            };
            *cell = if inside { *cell } else { self.wall };
        }
        Ok(cells)
    }
}
