//! A band of diagonals, outside which a grid has no cells.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::rect::Rect;

/// The values of `j - i` that a sweep must compute, both included, in the whole grid's coordinates.
///
/// Back ends skip the tiles outside, and take the rule's `stand_in` for their cells. A saved border may hold anything
/// there, which `SavedBorders` hides from its readers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Band {
    pub lowest: i64,
    pub highest: i64,
}

impl Band {
    /// The diagonals within `radius` of the first cell's, of the last cell's, or of one between, so that a path
    /// always exists. `None` if that is the whole grid.
    pub fn sakoe_chiba(radius: usize, height: usize, width: usize) -> Option<Self> {
        let last = width as i64 - height as i64;
        (radius < height.min(width).saturating_sub(1))
            .then(|| Self { lowest: last.min(0) - radius as i64, highest: last.max(0) + radius as i64 })
    }

    #[inline]
    pub fn contains(&self, i: usize, j: usize) -> bool {
        (self.lowest..=self.highest).contains(&(j as i64 - i as i64))
    }

    pub fn diagonals(&self) -> usize {
        (self.highest - self.lowest + 1) as usize
    }

    /// The diagonals of either, and any between.
    pub fn hull(self, other: Self) -> Self {
        Self { lowest: self.lowest.min(other.lowest), highest: self.highest.max(other.highest) }
    }

    /// The diagonals of both.
    pub fn overlap(self, other: Self) -> Self {
        Self { lowest: self.lowest.max(other.lowest), highest: self.highest.min(other.highest) }
    }

    /// The same diagonals, if rows and columns change places.
    pub fn transposed(self) -> Self {
        Self { lowest: -self.highest, highest: -self.lowest }
    }

    /// The same diagonals, for a grid that has been moved to `rect`.
    pub fn moved_to(self, rect: &Rect) -> Self {
        let shift = rect.columns.start as i64 - rect.rows.start as i64;
        Self { lowest: self.lowest + shift, highest: self.highest + shift }
    }

    /// The same diagonals, with rows and columns counted from the edges of `rect`.
    pub fn seen_from(self, rect: &Rect) -> Self {
        self.transposed().moved_to(rect).transposed()
    }

    /// The columns of `rect` that hold a cell of the band, counted from its left edge.
    pub fn columns(&self, rect: &Rect) -> Range<usize> {
        let column = |row: usize, diagonal: i64| {
            (row as i64 + diagonal - rect.columns.start as i64).clamp(0, rect.width() as i64) as usize
        };
        column(rect.rows.start, self.lowest)..column(rect.rows.end, self.highest)
    }

    /// How many cells of `rect` are in the band.
    pub fn cells(&self, rect: &Rect) -> u64 {
        let (height, width) = (rect.height() as i128, rect.width() as i128);
        let triangle = |side: i128| side.max(0) * (side + 1) / 2;
        // The cells left of a diagonal are one triangle, less the three that stick out of the rectangle.
        let left_of = |diagonal: i64| {
            let top = i128::from(diagonal) + rect.rows.start as i128 - rect.columns.start as i128 - 1;
            triangle(top + height) - triangle(top) - triangle(top + height - width) + triangle(top - width)
        };
        u64::try_from(left_of(self.highest + 1) - left_of(self.lowest)).unwrap_or(u64::MAX)
    }
}

/// The distance in memory between saved borders of this `length`, of which a sweep touches the `band` and a `margin`
/// on either side. Each is used further along than the last, so they can overlap everywhere else.
pub(crate) fn border_stride(length: usize, band: Option<Band>, margin: usize) -> usize {
    band.map_or(length, |band| length.min(band.diagonals() + 2 * margin))
}

impl Rect {
    pub fn cells_in(&self, band: Option<Band>) -> u64 {
        band.map_or(self.cells(), |band| band.cells(self))
    }

    /// The rows that have a cell of `band` at which row and column add up to `sum`. All count from the edges.
    #[inline]
    pub fn rows_on_anti_diagonal(&self, sum: usize, band: Option<Band>) -> Range<usize> {
        let rows = (sum + 1).saturating_sub(self.width())..self.height().min(sum + 1);
        let Some(Band { lowest, highest }) = band.map(|band| band.seen_from(self)) else { return rows };
        // Row `r` is on diagonal `sum - 2 * r`.
        let half = |twice: i64| (twice.max(0) as usize / 2).clamp(rows.start, rows.end);
        half(sum as i64 - highest + 1)..half(sum as i64 - lowest + 2)
    }

    /// The columns that hold a cell of `band`, counted from the left edge.
    pub fn columns_in(&self, band: Option<Band>) -> Range<usize> {
        band.map_or(0..self.width(), |band| band.columns(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_and_columns_agree_with_a_count() {
        let spans = || (0..7).flat_map(|start| (start + 1..8).map(move |end| start..end));
        for (lowest, highest) in [(0, 0), (-2, 1), (-9, 0), (0, 4), (-1, 20)] {
            let band = Band { lowest, highest };
            for rect in
                spans().flat_map(|rows| spans().map(move |columns| Rect { rows: rows.clone(), columns }))
            {
                let inside = |j| rect.rows.clone().filter(|&i| band.contains(i, j)).count() as u64;
                let counts: Vec<_> = rect.columns.clone().map(inside).collect();
                assert_eq!(band.cells(&rect), counts.iter().sum::<u64>(), "{band:?} {rect:?}");
                assert!(band.columns(&rect).eq((0..rect.width()).filter(|&j| counts[j] > 0)));
            }
        }
    }
}
