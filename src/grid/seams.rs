//! Borders that are kept in segments, because several sweeps each give a part of them.
//!
//! A *seam* runs between two rows or two columns of the whole grid, and has the cell just before each of its points.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::allocate::try_zeros;
use super::band::Band;
use super::rect::Rect;
use super::saved_borders::{BorderStore, Line, SavedBorders};
use crate::error::Result;

/// The points that have so many rows, or columns, before them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Seam {
    Row(usize),
    Column(usize),
}

impl Seam {
    /// Those of `points` that are in `band`.
    pub fn in_band(self, points: Range<usize>, band: Option<Band>) -> Range<usize> {
        let (at, Band { lowest, highest }) = match (self, band) {
            (_, None) => return points,
            (Self::Row(at), Some(band)) => (at, band),
            (Self::Column(at), Some(band)) => (at, band.transposed()),
        };
        let point =
            |diagonal: i64| (at as i64 + diagonal).clamp(points.start as i64, points.end as i64) as usize;
        point(lowest)..point(highest + 1)
    }
}

/// The points just past each of these cells.
pub(crate) fn points_after(cells: &Range<usize>) -> Range<usize> {
    cells.start + 1..cells.end + 1
}

/// Segments that do not overlap, each by its seam and its first point. Clones share their cells.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Seams(BTreeMap<(Seam, usize), Bytes>);

struct Cells<E>(Vec<E>);

impl<E: Pod> AsRef<[u8]> for Cells<E> {
    fn as_ref(&self) -> &[u8] {
        cast_slice(&self.0)
    }
}

impl Seams {
    pub fn insert<E: Pod + Send>(&mut self, seam: Seam, first: usize, cells: Vec<E>) {
        if !cells.is_empty() {
            self.0.insert((seam, first), Bytes::from_owner(Cells(cells)));
        }
    }

    /// The part in `band` of one of the borders that a sweep has saved.
    pub fn of_sweep<E: Pod + Send>(saved: &SavedBorders<E>, seam: Seam, band: Option<Band>) -> Result<Self> {
        let (Rect { rows, columns }, spacing) = (saved.rect(), saved.spacing());
        let (line, along) = match seam {
            Seam::Row(at) => (Line::Row((at - 1 - rows.start) / spacing), points_after(columns)),
            Seam::Column(at) => (Line::Column((at - 1 - columns.start) / spacing), points_after(rows)),
        };
        let (points, mut found) = (seam.in_band(along.clone(), band), Self::default());
        if !points.is_empty() {
            let cells = saved.read(line, points.start - along.start..points.end - along.start)?;
            found.insert(seam, points.start, cells);
        }
        Ok(found)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, more: &Self) {
        self.0.extend(more.0.iter().map(|(&place, cells)| (place, cells.clone())));
    }

    pub fn remove(&mut self, seam: Seam) {
        self.0.extract_if((seam, 0)..=(seam, usize::MAX), |_, _| true).for_each(drop);
    }

    /// The point at which the last segment of `seam` ends, or 0.
    pub fn end<E>(&self, seam: Seam) -> usize {
        let last = self.0.range((seam, 0)..=(seam, usize::MAX)).next_back();
        last.map_or(0, |(&(_, first), cells)| first + cells.len() / size_of::<E>())
    }

    /// Gives zeros where no segment lies.
    pub fn read<E: Pod>(&self, seam: Seam, points: Range<usize>) -> Result<Vec<E>> {
        let (mut cells, size) = (try_zeros::<E>(points.len())?, size_of::<E>());
        for (&(_, first), bytes) in self.0.range((seam, 0)..(seam, points.end)).rev() {
            let shared = first.max(points.start)..points.end.min(first + bytes.len() / size);
            if shared.is_empty() {
                break;
            }
            cast_slice_mut(&mut cells[shared.start - points.start..shared.end - points.start])
                .copy_from_slice(&bytes[(shared.start - first) * size..(shared.end - first) * size]);
        }
        Ok(cells)
    }
}

/// The saved borders of a rectangle that was swept in parts.
pub(crate) struct SewnBorders {
    pub seams: Seams,
    pub rect: Rect,
    pub spacing: usize,
}

impl<E: Pod> BorderStore<E> for SewnBorders {
    fn read(&self, line: Line, span: Range<usize>) -> Result<Vec<E>> {
        let Rect { rows, columns } = &self.rect;
        let end_of =
            |panel: usize, side: &Range<usize>| side.end.min(side.start + (panel + 1) * self.spacing);
        let (seam, edge) = match line {
            Line::Row(panel) => (Seam::Row(end_of(panel, rows)), columns.start),
            Line::Column(panel) => (Seam::Column(end_of(panel, columns)), rows.start),
        };
        self.seams.read(seam, points_after(&(edge + span.start..edge + span.end)))
    }
}
