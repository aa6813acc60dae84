//! What a sweep leaves behind. Evenly spaced borders divide its rectangle into *panels* of rows and of columns.
//! Where two panels cross is a *piece*, which can be computed again from its own borders.

use std::ops::Range;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::allocate::try_collect;
use super::band::{Band, border_stride};
use super::borders::{BorderSource, StoredBorders};
use super::rect::Rect;
use super::recurrence::Recurrence;
use super::sweep::{Sweep, panels, saved_cells};
use super::tracer::TraceTable;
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
    /// The last row of every row panel but the last.
    pub rows: HostLines<E>,
    pub columns: HostLines<E>,
    /// The rectangle's last row, whole.
    pub bottom: Vec<E>,
}

pub(crate) struct HostLines<E> {
    count: usize,
    stride: usize,
    cells: Vec<E>,
}

impl<E> HostLines<E> {
    pub fn part_mut(&mut self, line: usize, span: Range<usize>) -> &mut [E] {
        &mut self.cells[line * self.stride..][span]
    }
}

impl<E> HostBorders<E> {
    /// `band` and `margin` are as for [`border_stride`].
    pub fn new(
        rect: &Rect,
        spacing: usize,
        (band, margin): (Option<Band>, usize),
        allocate: impl Fn(usize) -> Result<Vec<E>>,
    ) -> Result<Self> {
        let lines = |count: usize, length: usize| -> Result<_> {
            let stride = border_stride(length, band, margin);
            let cells = allocate(count.checked_sub(1).map_or(0, |others| others * stride + length))?;
            Ok(HostLines { count, stride, cells })
        };
        let (rows, columns) = panels(rect, spacing);
        Ok(Self {
            rows: lines(rows - 1, rect.width())?,
            columns: lines(columns, rect.height())?,
            bottom: allocate(rect.width())?,
        })
    }
}

impl<E: Pod + Send + Sync> BorderStore<E> for HostBorders<E> {
    fn read(&self, line: Line, span: Range<usize>) -> Result<Vec<E>> {
        let cells = match line {
            Line::Row(panel) if panel == self.rows.count => &self.bottom,
            Line::Row(panel) => &self.rows.cells[panel * self.rows.stride..],
            Line::Column(panel) => &self.columns.cells[panel * self.columns.stride..],
        };
        try_collect(cells[span].iter().copied())
    }
}

/// The highest `Recurrence::peak` among some cells of one piece, and a place in that piece, counted from the
/// rectangle's edges.
#[derive(Clone, Copy, Serialize, Deserialize)]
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
    table: Option<Box<dyn TraceTable<E>>>,
}

impl<E: Pod> SavedBorders<E> {
    pub fn new(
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
        Self { rect, band, spacing, store: Box::new(store), peaks, table: None }
    }

    /// Adds the rectangle's table, if the sweep kept one in place of inner borders.
    pub fn with_table(self, table: Option<Box<dyn TraceTable<E>>>) -> Self {
        Self { table, ..self }
    }

    pub fn table(&self) -> Option<&dyn TraceTable<E>> {
        self.table.as_deref()
    }

    pub fn rect(&self) -> &Rect {
        &self.rect
    }

    pub fn band(&self) -> Option<Band> {
        self.band
    }

    pub fn spacing(&self) -> usize {
        self.spacing
    }

    pub fn bytes(&self) -> usize {
        saved_cells(&self.rect, self.band, self.spacing) * size_of::<E>()
    }

    /// `span` counts from the rectangle's edge.
    pub fn read(&self, line: Line, span: Range<usize>) -> Result<Vec<E>> {
        self.store.read(line, span)
    }

    /// The part in the band of the saved row before `row`, and its first column. Both count from the rectangle's edges.
    pub fn row_before(&self, row: usize) -> Result<(usize, Vec<E>)> {
        let span = self.rect.part(row - 1..row, 0..self.rect.width()).columns_in(self.band);
        Ok((span.start, self.store.read(Line::Row((row - 1) / self.spacing), span)?))
    }

    /// The same for the last row.
    pub fn bottom(&self) -> Result<(usize, Vec<E>)> {
        self.row_before(self.rect.height())
    }

    /// The same for the last column.
    pub fn right(&self) -> Result<(usize, Vec<E>)> {
        let Rect { rows, columns } = &self.rect;
        let transposed = Rect { rows: columns.end - 1..columns.end, columns: rows.clone() };
        let span = transposed.columns_in(self.band.map(Band::transposed));
        Ok((span.start, self.store.read(Line::Column((columns.len() - 1) / self.spacing), span)?))
    }

    /// The rectangle's last cell.
    pub fn last(&self) -> Result<E> {
        let width = self.rect.width();
        Ok(self.store.read(Line::Row((self.rect.height() - 1) / self.spacing), width - 1..width)?[0])
    }

    pub fn peaks(&self) -> &[Peak] {
        &self.peaks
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

    /// The borders of `piece`, which holds a cell of the band, given those of the whole rectangle.
    pub fn borders_of(
        &self,
        rule: &impl Recurrence<Edge = E>,
        piece: &Rect,
        outer: &dyn BorderSource<E>,
    ) -> Result<StoredBorders<E>> {
        let row = piece.rows.start - self.rect.rows.start;
        let column = piece.columns.start - self.rect.columns.start;
        let across = column.saturating_sub(1)..column + piece.width();
        let mut top = match row / self.spacing {
            0 => outer.top(across)?,
            panel => self.store.read(Line::Row(panel - 1), across)?,
        };
        let down = row..row + piece.height();
        let (corner, left) = match column / self.spacing {
            0 => (outer.corner_of(row)?, outer.left(down)?),
            panel => (top.remove(0), self.store.read(Line::Column(panel - 1), down)?),
        };
        let mut borders = StoredBorders { corner, top, left };
        self.band.inspect(|&band| borders.complete(rule, piece, band));
        Ok(borders)
    }
}
