//! A rule's own cell, in a plain double loop.
//!
//! Tiles on one anti-diagonal do not depend on each other, so rayon takes them side by side.

use ndarray::{ArrayViewMut2, Axis, aview1, s};
use rayon::prelude::*;

use crate::error::Result;
use crate::grid::{Around, HostBorders, Peak, Recurrence, SavedBorders, Sweep, TableSink, try_array};
use crate::grid::{LEAF_SIDE, try_zeros};

const TILE_SIDE: usize = 256;
const FAN_OUT: usize = 32;

pub(crate) fn sweep<R: Recurrence>(
    rule: &R,
    sweep: &Sweep<'_, R::Edge>,
    mut sink: Option<TableSink<'_, R::Entry>>,
) -> Result<SavedBorders<R::Edge>> {
    // It skips no cell that the rule has, and saves whole lines.
    let (&Sweep { rect, borders, .. }, band) = (sweep, rule.band());
    let spacing = Sweep { band: None, ..*sweep }.spacing(FAN_OUT, LEAF_SIDE);
    let side = spacing.min(TILE_SIDE);
    let mut lines = HostBorders::new(rect, spacing, (None, 0), try_zeros)?;
    let mut peaks: Vec<Peak> = Vec::new();

    // Only this many rows are in flight, so a table for the sink stays small.
    let rows_at_once = side * 4 * rayon::current_num_threads();
    let mut above = borders.top(0..rect.width())?;
    for first in (0..rect.height()).step_by(rows_at_once) {
        let rows = first..rect.height().min(first + rows_at_once);
        let in_band = rect.part(rows.clone(), 0..rect.width()).columns_in(band);
        let start = in_band.start / side * side;
        let tiles = if in_band.is_empty() { 0 } else { (in_band.end - start).div_ceil(side) };
        let mut beside = if start == 0 { borders.left(rows)? } else { vec![rule.wall(); rows.len()] };
        let shape = (beside.len(), if sink.is_some() { rect.width() } else { 0 });
        let mut table = try_array(shape)?;
        if band.is_some() {
            table.fill(R::entry(rule.wall()));
        }
        let mut strips: Vec<_> = (beside.chunks_mut(side).zip(table.axis_chunks_iter_mut(Axis(0), side)))
            .zip((first..).step_by(side))
            .map(|((beside, table), row)| {
                let corner = match start {
                    0 => borders.corner_of(row)?,
                    // A cell is on the same diagonal as its corner.
                    _ if rule.allows(rect.rows.start + row, rect.columns.start + start) => above[start - 1],
                    _ => rule.wall(),
                };
                Ok(Strip { row, corner, beside, table, peak: None })
            })
            .collect::<Result<_>>()?;

        for diagonal in 0..strips.len() + tiles - 1 {
            // Strip s is at tile `diagonal - s`, so the lowest strip is the furthest to the left.
            let busy = (diagonal + 1).saturating_sub(tiles)..strips.len().min(diagonal + 1);
            let leftmost = start + (diagonal + 1 - busy.end) * side;
            (strips[busy.clone()]
                .par_iter_mut()
                .rev()
                .zip(above[leftmost..].par_chunks_mut(side))
                .enumerate())
            .for_each(|(k, (strip, above))| strip.solve_tile(rule, sweep, leftmost + k * side, above));

            for (strip, column) in strips[busy].iter_mut().rev().zip((leftmost..).step_by(side)) {
                let rows = strip.row..strip.row + strip.beside.len();
                let columns = column..rect.width().min(column + side);
                sweep.monitor.advance(rect.part(rows.clone(), columns.clone()).cells_in(band))?;
                if rows.end % spacing == 0 && rows.end < rect.height() {
                    lines
                        .rows
                        .part_mut(rows.start / spacing, columns.clone())
                        .copy_from_slice(&above[columns.clone()]);
                }
                if columns.end % spacing == 0 || columns.end == rect.width() {
                    lines.columns.part_mut(column / spacing, rows).copy_from_slice(strip.beside);
                }
                peaks.extend(strip.peak.take().map(|score| Peak { score, row: strip.row, column }));
            }
        }
        let highest = peaks.iter().map(|peak| peak.score).max();
        peaks.retain(|peak| Some(peak.score) == highest);
        if let Some(sink) = &mut sink {
            sink(table.view().into())?;
        }
    }

    lines.bottom = above;
    Ok(SavedBorders::new(sweep, spacing, lines, peaks))
}

/// A row of tiles, part of the way across. Its coordinates count from the rectangle's edges.
struct Strip<'a, R: Recurrence> {
    row: usize,
    /// The cell north-west of the next tile.
    corner: R::Edge,
    /// The cells west of the next tile.
    beside: &'a mut [R::Edge],
    /// The strip's rows of the table, with no columns if none is wanted.
    table: ArrayViewMut2<'a, R::Entry>,
    peak: Option<i32>,
}

impl<R: Recurrence> Strip<'_, R> {
    /// Replaces `above` by the tile's last row, and `self.beside` by its last column.
    fn solve_tile(&mut self, rule: &R, sweep: &Sweep<'_, R::Edge>, column: usize, above: &mut [R::Edge]) {
        let tile = sweep.rect.part(self.row..self.row + self.beside.len(), column..column + above.len());
        let (i0, j0) = (tile.rows.start, tile.columns.start);
        let mut corner = std::mem::replace(&mut self.corner, above[above.len() - 1]);
        if tile.cells_in(rule.band()) == 0 {
            above.fill(rule.wall());
            return self.beside.fill(rule.wall());
        }
        for (i, beside) in self.beside.iter_mut().enumerate() {
            let (mut north_west, mut west) = (corner, *beside);
            corner = west;
            for (j, north) in above.iter_mut().enumerate() {
                let cell = rule.cell(i0 + i, j0 + j, Around { north_west, north: *north, west });
                (north_west, *north, west) = (*north, cell.south, cell.east);
                self.peak = self.peak.max(rule.peak(cell.south));
            }
            *beside = west;
            if !self.table.is_empty() {
                let mut entries = self.table.slice_mut(s![i, column..column + above.len()]);
                entries.zip_mut_with(&aview1(above), |entry, &cell| *entry = R::entry(cell));
            }
        }
    }
}
