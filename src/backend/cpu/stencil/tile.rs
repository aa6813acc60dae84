//! How a tile lies in memory, with its **halo**: a copy of the cells around it.
//!
//! Rows and columns count from the halo here, so the tile's own first cell is (1, 1).

use std::ops::Range;

use crate::grid::stencil::Heading;

/// A tile's size without its halo, and its order in memory.
#[derive(Clone, Copy)]
pub(crate) struct TileShape {
    pub rows: usize,
    pub columns: usize,
    /// Sweeps that turn need the tile row by row. The others always take the same anti-diagonals, so it is stored as
    /// the walker's vectors, which have this many lanes, and then its halo's rows and its edges.
    pub skewed_for: Option<usize>,
}

/// Cells at even distances in memory.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub start: usize,
    pub stride: usize,
}

impl Line {
    pub const WHOLE_SLICE: Self = Self { start: 0, stride: 1 };

    pub fn at(self, index: usize) -> usize {
        self.start + index * self.stride
    }

    pub fn skip(self, count: usize) -> Self {
        Self { start: self.at(count), ..self }
    }
}

pub(super) fn copy<T: Copy>((from, source): (&[T], Line), (to, target): (&mut [T], Line), count: usize) {
    let span = |line: Line| -> Range<usize> { line.start..line.at(count - 1) + 1 };
    let (from, to) = (&from[span(source)], &mut to[span(target)]);
    match (source.stride, target.stride) {
        (1, 1) => to.copy_from_slice(from),
        (across, down) => (0..count).for_each(|k| to[k * down] = from[k * across]),
    }
}

impl TileShape {
    pub fn pitch(self) -> usize {
        self.columns + 2
    }

    /// The steps that a skewed tile holds. The last has only the halo's last cell, and the padding keeps tiles aligned.
    fn steps(self, lanes: usize) -> usize {
        (self.rows + self.columns + 1).next_multiple_of(lanes)
    }

    /// One of the four plain lines after a skewed tile's vectors.
    fn line(self, lanes: usize, number: usize) -> Line {
        Line { start: (self.rows + number) * self.steps(lanes), stride: 1 }
    }

    #[inline(always)]
    pub(super) fn split<T>(self, lanes: usize, cells: &mut [T]) -> SkewedParts<'_, T> {
        let steps = self.steps(lanes);
        let (vectors, lines) = cells.split_at_mut(self.line(lanes, 0).start);
        let (halo, edges) = lines.split_at_mut(2 * steps);
        let (first_row, last_row) = edges.split_at_mut(steps);
        SkewedParts { vectors, above: halo, below: &halo[steps + 1 - self.rows..], first_row, last_row }
    }

    pub fn len(self) -> usize {
        self.skewed_for.map_or((self.rows + 2) * self.pitch(), |lanes| self.line(lanes, 4).start)
    }

    /// The first row or the last, where the tiles above and below read it. A skewed tile keeps a plain copy, since the
    /// row itself is spread over all its cache lines.
    #[inline]
    pub(super) fn edge(self, i: usize) -> Line {
        self.skewed_for.map_or(self.row(i), |lanes| self.line(lanes, 2 + usize::from(i > 1)).skip(i - 1))
    }

    #[inline]
    pub(super) fn row(self, i: usize) -> Line {
        match self.skewed_for {
            None => Line { start: i * self.pitch(), stride: 1 },
            Some(lanes) if i == 0 => self.line(lanes, 0),
            Some(lanes) if i > self.rows => self.line(lanes, 1),
            Some(lanes) => {
                let (i, depth) = (i - 1, self.rows / lanes);
                Line { start: i * self.rows + i % depth * lanes + i / depth, stride: self.rows }
            }
        }
    }

    /// Brings up to date the part of a tile's halo that lies so many tiles `down` and `right`, from that tile.
    #[inline]
    pub(super) fn refresh<T: Copy>(self, cells: &mut [T], (down, right): (isize, isize), neighbour: &[T]) {
        // Along one axis: the halo's index, and that of its source.
        let ends = |way: isize, size: usize| if way < 0 { (0, size) } else { (size + 1, 1) };
        let ((to_i, from_i), (to_j, from_j)) = (ends(down, self.rows), ends(right, self.columns));
        match (down, right) {
            (0, _) => (1..=self.rows)
                .map(|i| self.row(i))
                .for_each(|row| cells[row.at(to_j)] = neighbour[row.at(from_j)]),
            (_, 0) => {
                copy((neighbour, self.edge(from_i).skip(1)), (cells, self.row(to_i).skip(1)), self.columns)
            }
            _ => cells[self.row(to_i).at(to_j)] = neighbour[self.row(from_i).at(from_j)],
        }
    }
}

/// A skewed tile. The four lines are indexed by the step that needs or makes the cell.
pub(super) struct SkewedParts<'a, T> {
    pub vectors: &'a mut [T],
    pub above: &'a [T],
    pub below: &'a [T],
    pub first_row: &'a mut [T],
    pub last_row: &'a mut [T],
}

/// One tile to sweep.
pub(crate) struct StencilTile<'a, T> {
    pub shape: TileShape,
    pub cells: &'a mut [T],
    pub coefficients: &'a [T],
    /// The rows and columns to update, from the top left.
    pub extent: (usize, usize),
    pub heading: Heading,
}
