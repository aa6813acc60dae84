//! Saved borders. Evenly spaced cuts divide a rectangle into *bands* of rows and *panels* of columns;
//! where a band crosses a panel is a *piece*.

use std::ops::Range;

use bytemuck::Pod;
use ndarray::{Array2, s};

use super::{Borders, Rect, Sweep, Window, try_array};
use crate::Result;

/// How many borders a sweep saves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cuts {
    /// The bottom and right borders alone.
    None,
    /// Inner borders too, as many as suit the back end and the budget.
    ForTraceback,
}

impl<E> Sweep<'_, E> {
    /// The distance between cuts: a power of two, and `finest` or more. The longer side gets `fan_out` pieces
    /// at most, and fewer, down to two, where their borders would overrun the budget.
    pub fn spacing(&self, fan_out: usize, finest: usize) -> usize {
        let uncut = self.rect.longer_side().next_power_of_two();
        if self.cuts == Cuts::None {
            return uncut.max(finest);
        }
        let mut spacing = (uncut / fan_out).max(finest);
        while spacing < uncut / 2 && saved_cells(self.rect, spacing) > self.budget / size_of::<E>() {
            spacing *= 2;
        }
        spacing
    }
}

/// The numbers of bands and of panels.
fn pieces(rect: &Rect, spacing: usize) -> (usize, usize) {
    (rect.height().div_ceil(spacing), rect.width().div_ceil(spacing))
}

fn saved_cells(rect: &Rect, spacing: usize) -> usize {
    let (bands, panels) = pieces(rect, spacing);
    bands * rect.width() + panels * rect.height()
}

/// One saved border, which runs the whole width or height of the rectangle.
#[derive(Clone, Copy)]
pub(crate) enum Line {
    BottomOfBand(usize),
    RightOfPanel(usize),
}

/// Where saved borders lie: in host memory, or on a GPU.
pub(crate) trait Lines<E>: Send + Sync {
    /// Reads part of a line. `span` counts from the rectangle's edge.
    fn read(&self, line: Line, span: Range<usize>) -> Result<Vec<E>>;
}

/// Saved borders in host memory.
pub(crate) struct HostLines<E> {
    /// One row for each band.
    pub bottoms: Array2<E>,
    /// One row for each panel.
    pub rights: Array2<E>,
}

impl<E: Pod> HostLines<E> {
    pub fn new(rect: &Rect, spacing: usize) -> Result<Self> {
        let (bands, panels) = pieces(rect, spacing);
        Ok(Self { bottoms: try_array((bands, rect.width()))?, rights: try_array((panels, rect.height()))? })
    }
}

impl<E: Pod + Send + Sync> Lines<E> for HostLines<E> {
    fn read(&self, line: Line, span: Range<usize>) -> Result<Vec<E>> {
        Ok(match line {
            Line::BottomOfBand(band) => self.bottoms.slice(s![band, span]).to_vec(),
            Line::RightOfPanel(panel) => self.rights.slice(s![panel, span]).to_vec(),
        })
    }
}

/// What a sweep leaves behind.
pub(crate) struct Lattice<E> {
    rect: Rect,
    spacing: usize,
    lines: Box<dyn Lines<E>>,
    /// The highest [`peak`](super::Recurrence::peak) in each piece, by band and panel. A piece that falls short
    /// of the whole rectangle's may be given less.
    peaks: Array2<i32>,
    /// The window, and what to give for a cell outside it, where a line may hold anything.
    walls: Option<(Window, E)>,
}

impl<E: Pod> Lattice<E> {
    pub fn new(rect: &Rect, spacing: usize, lines: impl Lines<E> + 'static) -> Self {
        let peaks = Array2::from_elem(pieces(rect, spacing), i32::MIN);
        Self { rect: rect.clone(), spacing, lines: Box::new(lines), peaks, walls: None }
    }

    /// Makes each cell outside the window read as its wall.
    pub fn within(self, walls: Option<(Window, E)>) -> Self {
        Self { walls, ..self }
    }

    /// Records the peak of some cells within one piece. `row` and `column` count from the rectangle's edges.
    pub fn raise_peak(&mut self, row: usize, column: usize, peak: i32) {
        let known = &mut self.peaks[[row / self.spacing, column / self.spacing]];
        *known = peak.max(*known);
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
        self.read(Line::BottomOfBand(self.peaks.nrows() - 1), 0..self.rect.width())
    }

    /// The rectangle's last column.
    pub fn right(&self) -> Result<Vec<E>> {
        self.read(Line::RightOfPanel(self.peaks.ncols() - 1), 0..self.rect.height())
    }

    /// The rectangle's last cell.
    pub fn last(&self) -> Result<E> {
        let width = self.rect.width();
        Ok(self.read(Line::BottomOfBand(self.peaks.nrows() - 1), width - 1..width)?[0])
    }

    pub fn peak(&self) -> i32 {
        self.peaks.fold(i32::MIN, |highest, &peak| highest.max(peak))
    }

    /// The pieces whose peak is `score`, panel by panel.
    pub fn pieces_peaking_at(&self, score: i32) -> Vec<Rect> {
        let cut = |whole: &Range<usize>, index: usize| {
            let start = whole.start + index * self.spacing;
            start..whole.end.min(start + self.spacing)
        };
        (self.peaks.t().indexed_iter())
            .filter(|&(_, &peak)| peak == score)
            .map(|((panel, band), _)| Rect {
                rows: cut(&self.rect.rows, band),
                columns: cut(&self.rect.columns, panel),
            })
            .collect()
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
    pub fn borders_of(&self, piece: &Rect, outer: &Borders<E>) -> Result<Borders<E>> {
        let row = piece.rows.start - self.rect.rows.start;
        let column = piece.columns.start - self.rect.columns.start;
        let across = column.saturating_sub(1)..column + piece.width();
        let mut top = match row / self.spacing {
            0 => outer.top[across].to_vec(),
            band => self.read(Line::BottomOfBand(band - 1), across)?,
        };
        let down = row..row + piece.height();
        let (corner, left) = match column / self.spacing {
            0 => (row.checked_sub(1).map_or(outer.corner, |i| outer.left[i]), outer.left[down].to_vec()),
            panel => (top.remove(0), self.read(Line::RightOfPanel(panel - 1), down)?),
        };
        Ok(Borders { corner, top, left })
    }

    fn read(&self, line: Line, span: Range<usize>) -> Result<Vec<E>> {
        let mut cells = self.lines.read(line, span.clone())?;
        let Some((window, wall)) = self.walls else { return Ok(cells) };
        let Rect { rows, columns } = &self.rect;
        let last_of =
            |whole: &Range<usize>, cut: usize| whole.end.min(whole.start + (cut + 1) * self.spacing) - 1;
        for (place, cell) in span.zip(&mut cells) {
            let inside = match line {
                Line::BottomOfBand(band) => window.contains(last_of(rows, band), columns.start + place),
                Line::RightOfPanel(panel) => window.contains(rows.start + place, last_of(columns, panel)),
            };
            *cell = if inside { *cell } else { wall };
        }
        Ok(cells)
    }
}
