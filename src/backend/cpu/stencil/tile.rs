//! How a tile lies in memory, with its **halo**: a copy of the cells around it.
//!
//! Rows and columns count from the halo here, so the tile's own first cell is (1, 1).

use std::ops::Range;

/// A tile's size without its halo. It is stored as the walker's vectors, and then its halo's rows and its edges.
#[derive(Clone, Copy)]
pub(crate) struct TileShape {
    pub rows: usize,
    pub columns: usize,
    pub lanes: usize,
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

    /// The steps that it holds. The last has only the halo's last cell, and the padding keeps tiles aligned.
    fn steps(self) -> usize {
        (self.rows + self.columns + 1).next_multiple_of(self.lanes)
    }

    /// One of the four plain lines after the vectors.
    fn line(self, number: usize) -> Line {
        Line { start: (self.rows + number) * self.steps(), stride: 1 }
    }

    #[inline(always)]
    pub(super) fn split<T>(self, cells: &mut [T]) -> SkewedParts<'_, T> {
        let steps = self.steps();
        let (vectors, lines) = cells.split_at_mut(self.line(0).start);
        let (halo, edges) = lines.split_at_mut(2 * steps);
        let (first_row, last_row) = edges.split_at_mut(steps);
        SkewedParts { vectors, above: halo, below: &halo[steps + 1 - self.rows..], first_row, last_row }
    }

    pub fn len(self) -> usize {
        self.line(4).start
    }

    /// A plain copy of the first row or the last, for the tiles above and below. The row itself is spread over all the
    /// tile's cache lines.
    #[inline]
    pub(super) fn edge(self, i: usize) -> Line {
        self.line(2 + usize::from(i > 1)).skip(i - 1)
    }

    #[inline]
    pub(super) fn row(self, i: usize) -> Line {
        match i {
            0 => self.line(0),
            _ if i > self.rows => self.line(1),
            _ => {
                let (i, depth) = (i - 1, self.rows / self.lanes);
                Line { start: i * self.rows + i % depth * self.lanes + i / depth, stride: self.rows }
            }
        }
    }

    /// Brings up to date the part of a tile's halo that lies so many tiles `down` and `right`, from that tile.
    #[inline]
    pub(super) fn refresh<T: Copy>(self, cells: &mut [T], (down, right): (isize, isize), neighbour: &[T]) {
        // Along one axis: the halo's index, and that of its source.
        let ends = |way: isize, size: usize| if way < 0 { (0, size) } else { (size + 1, 1) };
        let ((to_i, from_i), (to_j, from_j)) = (ends(down, self.rows), ends(right, self.columns));
        if down == 0 {
            (1..=self.rows)
                .map(|i| self.row(i))
                .for_each(|row| cells[row.at(to_j)] = neighbour[row.at(from_j)]);
        } else {
            copy((neighbour, self.edge(from_i).skip(1)), (cells, self.row(to_i).skip(1)), self.columns);
        }
    }
}

/// A tile's memory. The four lines are indexed by the step that needs or makes the cell.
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
    pub loads: &'a [T],
    /// The rows and columns to update, from the top left.
    pub extent: (usize, usize),
}
