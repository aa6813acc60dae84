//! The unit of work.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A rectangle of cells, in the whole grid's coordinates.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rect {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Rect {
    pub fn whole(height: usize, width: usize) -> Self {
        Self { rows: 0..height, columns: 0..width }
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn longer_side(&self) -> usize {
        self.height().max(self.width())
    }

    pub fn cells(&self) -> u64 {
        (self.height() as u64).saturating_mul(self.width() as u64)
    }

    /// The smallest rectangle that holds both.
    pub fn hull(&self, other: &Self) -> Self {
        let join = |a: &Range<usize>, b: &Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        Self { rows: join(&self.rows, &other.rows), columns: join(&self.columns, &other.columns) }
    }

    /// The part at `rows` and `columns`, which count from the edges.
    pub fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let offset = |range: Range<usize>, by: usize| range.start + by..range.end + by;
        Self { rows: offset(rows, self.rows.start), columns: offset(columns, self.columns.start) }
    }
}
