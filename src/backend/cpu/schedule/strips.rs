//! Walks a rectangle on the chain, for any rule: hands tiles to a walker, and saves their borders.

use std::ops::Range;
use std::sync::OnceLock;

use ndarray::{Array2, ArrayViewMut2, s};
use parking_lot::Mutex;

use super::chain::{Aborted, Chain, Link};
use super::plan::StripPlan;
use super::sync::run_workers_with_sink;
use crate::error::{Error, Result};
use crate::grid::{HostBorders, HostLines, Peak, Rect, Sweep, TableSink, TraceTable, try_filled};

/// Workers share the monitor, so they report to it only this often, and at the end of a strip.
pub(crate) const CELLS_BETWEEN_REPORTS: u64 = 1 << 22;
/// The cells of the top border that are asked for at once.
const BORDER_CHUNK: usize = 1 << 12;

/// Computes strips, each tile by tile from the left. A worker keeps one, with its buffers, for a whole sweep.
/// `E` is an edge, and `V` an entry of the table.
pub(crate) trait TileWalker<E, V = E> {
    /// Starts a strip on `rows` of the grid, whose left border is `left`, with `corner` above that.
    fn begin(&mut self, rows: Range<usize>, corner: E, left: &[E]);

    /// Computes the strip's next tile, and returns its peak if the rule has one and it could be the highest.
    fn walk(&mut self, tile: Tile<'_, E, V>) -> Option<i32>;

    /// Copies out the last column of the last tile.
    fn right(&self, border: &mut [E]);

    /// The strip's cells, if the plan had it keep them.
    fn into_kept(self: Box<Self>) -> Option<Box<dyn TraceTable<E>>> {
        None
    }
}

pub(crate) struct Tile<'a, E, V = E> {
    /// In the whole grid's coordinates.
    pub rect: Rect,
    pub corner: E,
    /// The row above the tile, to be replaced by the tile's last row.
    pub span: &'a mut [E],
    /// Where the tile's cells go, if they are wanted.
    pub table: Option<ArrayViewMut2<'a, V>>,
}

pub(crate) type BoxedWalker<'a, E, V = E> = Box<dyn TileWalker<E, V> + 'a>;
pub(crate) type NewWalker<'a, E, V = E> = &'a (dyn Fn() -> BoxedWalker<'a, E, V> + Sync);
/// `Recurrence::stand_in`.
pub(crate) type StandIn<'a, E> = &'a (dyn Fn(&E, isize) -> E + Sync);

/// What a sweep finds beside its borders.
pub(crate) struct Findings<E> {
    /// The leftmost highest of each strip.
    pub peaks: Vec<Peak>,
    pub kept: Option<Box<dyn TraceTable<E>>>,
}

/// Fills `store`. If a `table` is wanted, that is its sink, and what it holds outside the band.
pub(crate) fn walk_strips<E: Clone + Send + Sync, V: Clone + Send + Sync>(
    plan: StripPlan,
    sweep: &Sweep<'_, E>,
    stand_in: StandIn<'_, E>,
    store: &mut HostBorders<E>,
    table: Option<(TableSink<'_, V>, V)>,
    new_walker: NewWalker<'_, E, V>,
) -> Result<Findings<E>> {
    let HostBorders { rows, columns, bottom: front } = store;
    let reach = sweep.rect.part(0..plan.strip_height, 0..front.len()).columns_in(sweep.band);
    for (cells, first) in front[..reach.end].chunks_mut(BORDER_CHUNK).zip((0..).step_by(BORDER_CHUNK)) {
        cells.clone_from_slice(&sweep.borders.top(first..first + cells.len())?);
    }

    let (sink, wall) = table.unzip();
    let shared = SharedSweep {
        plan,
        sweep,
        stand_in,
        spans: front.chunks_mut(plan.tile_width).map(Mutex::new).collect(),
        saved: Mutex::new(Saved { rows, columns, findings: Findings { peaks: Vec::new(), kept: None } }),
        sink: sink.map(|sink| Mutex::new(sink as TableSink<'_, V>)),
        wall,
        failure: OnceLock::new(),
    };
    // Handing rows to the sink is one more step, so the chain keeps them in order.
    let steps = shared.spans.len() + usize::from(shared.sink.is_some());
    let chain = Chain::new(sweep.rect.height().div_ceil(plan.strip_height), steps, plan.workers);
    run_workers_with_sink(plan.workers, shared.sink.as_ref(), &|| {
        let (mut walker, mut table) = (new_walker(), None);
        chain.work(|link| shared.walk_strip(link, &mut *walker, &mut table));
        if plan.kept_width.is_some() {
            shared.saved.lock().findings.kept = walker.into_kept();
        }
    });
    shared.failure.into_inner().map_or(Ok(shared.saved.into_inner().findings), Err)
}

/// What the workers of one sweep share. Its coordinates count from the rectangle's edges.
struct SharedSweep<'a, E, V> {
    plan: StripPlan,
    sweep: &'a Sweep<'a, E>,
    stand_in: StandIn<'a, E>,
    /// The top border, which each strip moves down in place until it is the bottom one. The chain gives a span to
    /// one strip at a time, so nobody ever waits for these locks.
    spans: Vec<Mutex<&'a mut [E]>>,
    saved: Mutex<Saved<'a, E>>,
    sink: Option<Mutex<TableSink<'a, V>>>,
    wall: Option<V>,
    failure: OnceLock<Error>,
}

struct Saved<'a, E> {
    rows: &'a mut HostLines<E>,
    columns: &'a mut HostLines<E>,
    findings: Findings<E>,
}

impl<E: Clone, V: Clone> SharedSweep<'_, E, V> {
    fn walk_strip(
        &self,
        link: &Link<'_>,
        walker: &mut dyn TileWalker<E, V>,
        table: &mut Option<Array2<V>>,
    ) -> Result<(), Aborted> {
        let StripPlan { spacing, strip_height, tile_width, .. } = self.plan;
        let Sweep { rect, band, monitor, .. } = *self.sweep;
        let rows = link.strip * strip_height..rect.height().min((link.strip + 1) * strip_height);
        match (&mut *table, &self.wall) {
            (None, Some(wall)) => *table = Some(self.or_abort(self.new_table(rows.len(), wall))?),
            (Some(table), Some(wall)) if band.is_some() => table.fill(wall.clone()),
            _ => {}
        }
        let reach = rect.part(rows.clone(), 0..rect.width()).columns_in(band);
        let steps =
            if reach.is_empty() { 0..0 } else { reach.start / tile_width..reach.end.div_ceil(tile_width) };
        let mut corner = self.begin_strip(link, walker, &rows, &reach)?;

        // Past the last cell that the strip above has computed, the top border is stand-ins.
        let above = rect.part(rows.start.saturating_sub(1)..rows.start, 0..rect.width());
        let known_end = if rows.start == 0 { reach.end } else { above.columns_in(band).end };
        let mut last_known = None;

        let (mut peak, mut unreported) = (None::<Peak>, 0);
        for step in steps.clone() {
            let edge = step * tile_width;
            let columns = reach.start.max(edge)..reach.end.min(edge + tile_width);
            let tile = rect.part(rows.clone(), columns.clone());
            unreported += tile.cells_in(band);
            link.await_above(step)?;
            let mut locked = self.spans[step].lock();
            let span = &mut locked[columns.start - edge..columns.end - edge];
            if columns.end > known_end {
                let (known, unknown) = span.split_at_mut(known_end.saturating_sub(columns.start));
                let last = last_known.get_or_insert_with(|| known.last().unwrap_or(&corner).clone());
                let first_steps = (columns.start.saturating_sub(known_end) + 1) as isize;
                unknown
                    .iter_mut()
                    .zip(first_steps..)
                    .for_each(|(cell, steps)| *cell = (self.stand_in)(last, steps));
            }
            let score = walker.walk(Tile {
                rect: tile,
                corner: std::mem::replace(&mut corner, span[columns.len() - 1].clone()),
                span,
                table: table.as_mut().map(|table| table.slice_mut(s![..rows.len(), columns.clone()])),
            });
            if rows.end % spacing == 0 && rows.end < rect.height() {
                self.saved.lock().rows.part_mut(rows.start / spacing, columns.clone()).clone_from_slice(span);
            }
            drop(locked);
            link.publish(step);

            if score > peak.map(|peak| peak.score) {
                peak = score.map(|score| Peak { score, row: rows.start, column: columns.start });
            }
            if columns.end % spacing == 0 || columns.end == rect.width() {
                walker.right(self.saved.lock().columns.part_mut(columns.start / spacing, rows.clone()));
            }
            if unreported >= CELLS_BETWEEN_REPORTS || columns.end == reach.end {
                self.or_abort(monitor.advance(std::mem::take(&mut unreported)))?;
            }
        }
        if let Some(peak) = peak {
            self.saved.lock().findings.peaks.push(peak);
        }
        if steps.end < self.spans.len() {
            link.await_above(self.spans.len() - 1)?;
            link.publish(self.spans.len() - 1);
        }

        if let (Some(sink), Some(table)) = (&self.sink, table) {
            link.await_above(self.spans.len())?;
            self.or_abort(sink.lock()(table.slice(s![..rows.len(), ..rect.width()]).into()))?;
            link.publish(self.spans.len());
        }
        Ok(())
    }

    /// Starts `walker` at the first of the columns in `reach`, and returns the corner there.
    fn begin_strip(
        &self,
        link: &Link<'_>,
        walker: &mut dyn TileWalker<E, V>,
        rows: &Range<usize>,
        reach: &Range<usize>,
    ) -> Result<E, Aborted> {
        let Sweep { rect, borders, .. } = *self.sweep;
        let (corner, left) = if reach.start > 0 && !reach.is_empty() {
            // The corner is on the band's lowest diagonal, so the strip above computes it.
            let (column, tile_width) = (reach.start - 1, self.plan.tile_width);
            link.await_above(column / tile_width)?;
            let corner = self.spans[column / tile_width].lock()[column % tile_width].clone();
            let left = Vec::from_iter((1..=rows.len()).map(|steps| (self.stand_in)(&corner, steps as isize)));
            (corner, left)
        } else {
            (self.or_abort(borders.corner_of(rows.start))?, self.or_abort(borders.left(rows.clone()))?)
        };
        walker.begin(rect.part(rows.clone(), reach.clone()).rows, corner.clone(), &left);
        Ok(corner)
    }

    /// Rows that lie a multiple of a large power of two apart would compete for one cache set, so those get padding.
    fn new_table(&self, rows: usize, wall: &V) -> Result<Array2<V>> {
        let (width, size) = (self.sweep.rect.width(), size_of::<V>().max(1));
        let pitch = width + if (width * size).is_multiple_of(1024) { 320 / size } else { 0 };
        try_filled((rows, pitch), wall.clone())
    }

    /// Keeps the sweep's first error for the caller.
    fn or_abort<T>(&self, outcome: Result<T>) -> Result<T, Aborted> {
        outcome.map_err(|error| {
            self.failure.get_or_init(|| error);
            Aborted
        })
    }
}
