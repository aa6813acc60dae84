//! A user's closure, over cells of any type. It is called for one cell at a time.

use std::iter::repeat_n;
use std::mem::replace;
use std::ops::Range;

use ndarray::aview1;

use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::NewWalker;
use crate::backend::cpu::schedule::strips::{Tile, TileWalker, walk_strips};
use crate::backend::rates;
use crate::error::Result;
use crate::grid::{Around, HostBorders, Sweep, TableSink, try_collect};

const LIMITS: TileLimits = TileLimits {
    granule: 1,
    shortest: 16,
    tallest: 64,
    tile_width: 256,
    cells_per_second: rates::CPU_CLOSURE_CELLS,
    column_overhead: 0,
    longest_kept: 0,
};

/// Fills the rectangle on at most `threads` threads, and returns its last cell.
pub(crate) fn sweep_closure<C: Clone + Send + Sync>(
    cell: &(impl Fn(usize, usize, Around<&C>) -> C + Sync),
    sweep: &Sweep<'_, C>,
    threads: usize,
    sink: Option<TableSink<'_, C>>,
) -> Result<C> {
    let plan = StripPlan::new(&LIMITS, sweep, sink.is_some());
    let plan = StripPlan { workers: plan.workers.min(threads), ..plan };
    let allocate = |count| try_collect(repeat_n(sweep.borders.corner(), count));
    let mut store = HostBorders::new(sweep.rect, plan.spacing, (None, 0), allocate)?;
    let new_walker: NewWalker<'_, C> = &|| Box::new(CellByCell { cell, west: Vec::new() });
    let table = sink.map(|sink| (sink, sweep.borders.corner()));
    walk_strips(plan, sweep, &|known, _| known.clone(), &mut store, table, new_walker)?;
    Ok(store.bottom.swap_remove(sweep.rect.width() - 1))
}

struct CellByCell<'a, C, F> {
    cell: &'a F,
    /// The column west of the next tile.
    west: Vec<C>,
}

impl<C: Clone, F: Fn(usize, usize, Around<&C>) -> C> TileWalker<C> for CellByCell<'_, C, F> {
    fn begin(&mut self, _: Range<usize>, _: C, left: &[C]) {
        left.clone_into(&mut self.west);
    }

    fn walk(&mut self, Tile { rect, mut corner, span, mut table }: Tile<'_, C>) -> Option<i32> {
        for (i, edge) in rect.rows.clone().zip(&mut self.west) {
            let (mut north_west, mut west) = (corner, &*edge);
            for (j, north) in rect.columns.clone().zip(span.iter_mut()) {
                let here = (self.cell)(i, j, Around { north_west: &north_west, north, west });
                north_west = replace(north, here);
                west = north;
            }
            corner = replace(edge, span[span.len() - 1].clone());
            if let Some(table) = &mut table {
                table.row_mut(i - rect.rows.start).assign(&aview1(span));
            }
        }
        None
    }

    fn right(&self, border: &mut [C]) {
        border.clone_from_slice(&self.west);
    }
}
