//! Launches a walker over a list of rectangles, under any of the three schedules.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::borders::{DeviceBorders, lay_out, mirror_of, place_borders};
use super::tiling::{Extent, Tiling};
use crate::backend::gpu::driver::Buffer;
use crate::backend::gpu::kernel::LoadedKernel;
use crate::backend::gpu::options::Schedule;
use crate::backend::gpu::params::{Address, Borders, ChainParams, Control, Plan, Rectangle, StripPeak};
use crate::backend::gpu::queue::{LaunchRequest, Queue};
use crate::error::Result;
use crate::grid::{Band, Peak, Rect, SaveMode, SavedBorders, Sweep, try_zeros};

/// Pieces along the longer side of a traceback's rectangle. With more, a megabase pair's borders would pass 4 GiB.
const FAN_OUT: usize = 128;
/// Among the families that a traceback is offered, some strip's height divides this.
pub(crate) const FINEST_SPACING: usize = 256;
const MOST_BYTES_IN_A_BAND: usize = 5 << 30;
/// A traceback reads saved borders in hundreds of small parts. Up to this size, one copy of them all is quicker.
const MIRRORED_BYTES: usize = 8 << 20;
/// What the outer borders of one launch's rectangles should come to.
pub(crate) const LIST_BYTES: usize = 64 << 20;

/// A band that no grid reaches.
const EVERY_DIAGONAL: Band = Band { lowest: i64::MIN / 4, highest: i64::MAX / 4 };

/// The rectangle that a rule's inputs must cover.
pub(crate) fn hull_of<E>(sweeps: &[Sweep<'_, E>]) -> Rect {
    sweeps.iter().fold(sweeps[0].rect.clone(), |hull, sweep| hull.hull(sweep.rect))
}

/// All the rectangles of a launch are tiled as its largest is.
pub(crate) fn extent_of<E>(sweeps: &[Sweep<'_, E>]) -> Extent {
    let largest = sweeps.iter().max_by_key(|sweep| sweep.cells()).expect("a launch has a rectangle");
    // A long band has no need of the closest borders, and each ends a piece of every strip that crosses it.
    let spacing = |sweep: &Sweep<'_, E>| {
        let budget = sweep.band.map_or(sweep.budget, |_| sweep.budget.min(MOST_BYTES_IN_A_BAND));
        Sweep { budget, ..*sweep }.spacing(FAN_OUT, FINEST_SPACING)
    };
    let spacing = sweeps.iter().map(spacing).max().unwrap_or(FINEST_SPACING);
    let (height, width) = (largest.rect.height(), largest.rect.width());
    Extent {
        rectangles: sweeps.len(),
        height,
        width,
        spacing,
        saves_rows: sweeps.iter().any(|sweep| sweep.rect.height() > spacing),
        has_band: sweeps.iter().any(|sweep| sweep.band.is_some()),
        narrow_band: largest.band.map(|band| band.diagonals()).filter(|&diagonals| diagonals < width / 2),
    }
}

/// Rectangles whose borders and counters have room on the device.
pub(crate) struct ChainLaunch<'a, E> {
    sweeps: &'a [Sweep<'a, E>],
    tiling: Tiling,
    rectangles: Vec<Rectangle>,
    /// Where the card has them, if there are several.
    list: Address,
    lines: Arc<Buffer>,
    counters: (Arc<Buffer>, Control),
    corners: Arc<Buffer>,
    peaks: Option<Arc<Buffer>>,
}

impl<'a, E: Pod + Send + Sync> ChainLaunch<'a, E> {
    pub fn prepare(
        queue: &mut Queue,
        sweeps: &'a [Sweep<'a, E>],
        tiling: Tiling,
        has_peaks: bool,
    ) -> Result<Self> {
        let (hull, spacing) = (hull_of(sweeps), extent_of(sweeps).spacing);
        let (mut strips, mut cells) = (0, 0);
        let margin = tiling.kernel.strip_rows() + tiling.kernel.config.tile + 2;
        let place = |sweep: &Sweep<'_, E>| {
            let Rect { rows, columns } = sweep.rect;
            assert!(
                spacing >= rows.len() || spacing.is_multiple_of(tiling.kernel.strip_rows()),
                "a strip straddles a saved border"
            );
            let (band, shift) =
                (sweep.band.unwrap_or(EVERY_DIAGONAL), hull.rows.start as i64 - hull.columns.start as i64);
            let top = (rows.start - hull.rows.start) as i64;
            let mut rectangle = Rectangle {
                top,
                left: (columns.start - hull.columns.start) as i64,
                height: rows.len() as i64,
                width: columns.len() as i64,
                first_row: top,
                end_row: top + rows.len() as i64,
                strips: tiling.kernel.strips(rows.len()) as i64,
                span: tiling.span as i64,
                spacing: spacing as i64,
                lowest: band.lowest + shift,
                highest: band.highest + shift,
                first_strip: strips as i64,
                ..Rectangle::zeroed()
            };
            (strips, cells) =
                (strips + rectangle.strips as usize, lay_out(&mut rectangle, cells, sweep.band, margin));
            rectangle
        };
        let rectangles = Vec::from_iter(sweeps.iter().map(place));
        let lines = queue.allocate::<E>(cells)?;
        let peaks = has_peaks.then(|| queue.allocate::<StripPeak>(strips)).transpose()?;
        peaks.iter().try_for_each(|peaks| queue.state.stream.zero(peaks, 0..peaks.len()))?;
        let (counters, corners) = (queue.counters(strips)?, queue.allocate::<E>(strips)?);
        let list = if rectangles.len() > 1 { queue.upload(&rectangles)? } else { 0 };
        Ok(Self { sweeps, tiling, rectangles, list, lines, counters, corners, peaks })
    }

    /// Gives each rectangle its top and left borders, from its sweep's source.
    pub fn upload_borders(&self, queue: &mut Queue) -> Result<()> {
        let mut all = self.sweeps.iter().zip(&self.rectangles);
        if !self.is_short_list() {
            let mut write = |cells: &[E], index| queue.write(cells, &self.lines, index);
            return all
                .try_for_each(|(sweep, rectangle)| place_borders(sweep.borders, rectangle, &mut write));
        }
        let mut lines = try_zeros(self.lines.len() / size_of::<E>())?;
        let mut gather = |cells: &[E], index: usize| {
            lines[index..][..cells.len()].copy_from_slice(cells);
            Ok(())
        };
        all.try_for_each(|(sweep, rectangle)| place_borders(sweep.borders, rectangle, &mut gather))?;
        queue.write(&lines, &self.lines, 0)
    }

    /// Whether all the lines cross the link in one copy, and not in several for each rectangle.
    fn is_short_list(&self) -> bool {
        self.sweeps.len() > 1 && self.lines.len() <= 2 * LIST_BYTES
    }

    /// Enqueues `kernel`, which gives a warp to each rectangle and its borders.
    ///
    /// # Safety
    /// `inputs` are what its rule takes, in `queue`'s memory.
    pub unsafe fn for_each_rectangle(
        &self,
        queue: &mut Queue,
        kernel: LoadedKernel,
        inputs: impl Pod,
    ) -> Result<()> {
        let tickets = self.rectangles.len();
        let params = self.params(self.rectangles[0], tickets, inputs);
        let blocks = match tickets {
            1 => 1,
            _ => queue.blocks_for_unscheduled("a list of grids", tickets, kernel.resident).min(tickets),
        };
        let (counters, monitor) = (self.counters.0.clone(), self.sweeps[0].monitor.clone());
        let request =
            LaunchRequest { kernel, blocks, cooperative: false, counters, tickets, cells: 0, monitor };
        // SAFETY: `prepare` sized the plan's buffers, and the caller vouches for the inputs.
        unsafe { queue.enqueue(request, [params]) }
    }

    fn params<I>(&self, first: Rectangle, tickets: usize, inputs: I) -> ChainParams<I> {
        let plan = Plan {
            first,
            rectangles: self.list,
            rectangle_count: self.rectangles.len() as i64,
            tickets: tickets as i64,
            diagonal: 0,
            control: self.counters.1,
            schedule: self.tiling.schedule as i32,
            padding: 0,
        };
        let peaks = self.peaks.as_ref().map_or(0, |peaks| peaks.address());
        let borders = Borders { lines: self.lines.address(), corners: self.corners.address(), peaks };
        ChainParams { plan, borders, inputs }
    }

    /// Enqueues every rectangle, or a `slab` of a lone one's rows that starts on a whole strip.
    ///
    /// # Safety
    /// `inputs` are what the tiling's rule takes, and their addresses cover those rows in `queue`'s memory.
    pub unsafe fn enqueue(
        &self,
        queue: &mut Queue,
        slab: Option<Range<usize>>,
        inputs: impl Pod,
    ) -> Result<()> {
        let Tiling { kernel, schedule, blocks, span } = self.tiling.clone();
        let (mut first, mut cells) = (self.rectangles[0], self.sweeps.iter().map(Sweep::cells).sum());
        if let (Some(rows), Sweep { rect, band, .. }) = (slab, &self.sweeps[0]) {
            (first.first_row, first.end_row, first.strips) =
                (rows.start as i64, rows.end as i64, kernel.strips(rows.len()) as i64);
            cells = rect.part(rows, 0..rect.width()).cells_in(*band);
        }
        let all = || [&first].into_iter().chain(&self.rectangles[1..]);
        let spans = |rectangle: &Rectangle| (rectangle.width as usize).div_ceil(span);
        let strips: usize = all().map(|rectangle| rectangle.strips as usize).sum();
        let most_tasks =
            all().map(|rectangle| rectangle.strips as usize * spans(rectangle)).max().unwrap_or(0);
        let tickets = if schedule == Schedule::Chain { most_tasks * self.rectangles.len() } else { 0 };
        let params = self.params(first, tickets, inputs);
        let request = LaunchRequest {
            kernel,
            blocks: blocks.min(if schedule == Schedule::Chain { strips } else { strips.min(spans(&first)) }),
            cooperative: schedule == Schedule::GridSync,
            counters: self.counters.0.clone(),
            tickets,
            cells,
            monitor: self.sweeps[0].monitor.clone(),
        };
        let launches = if schedule == Schedule::Launches { strips + spans(&first) - 1 } else { 1 };
        let params = (0..launches as i64)
            .map(|diagonal| ChainParams { plan: Plan { diagonal, ..params.plan }, ..params });
        // SAFETY: `prepare` sized the plan's buffers, and the caller vouches for the inputs.
        unsafe { queue.enqueue(request, params) }
    }

    /// Waits for the last rows, and gives each rectangle's borders. Peaks are kept only if there were no slabs.
    pub fn finish(self, queue: &mut Queue) -> Result<Vec<SavedBorders<E>>> {
        queue.wait()?;
        let is_traced = self.sweeps[0].save == SaveMode::ForTraceback;
        let is_mirrored = self.is_short_list() || is_traced && self.lines.len() <= MIRRORED_BYTES;
        let mirror = is_mirrored.then(|| mirror_of(queue, &self.lines)).transpose()?;
        let peaks = self
            .peaks
            .map(|peaks| queue.read::<StripPeak>(&peaks, 0, peaks.len() / size_of::<StripPeak>()))
            .transpose()?;
        let save = |(sweep, rectangle): (&Sweep<'_, E>, Rectangle)| {
            let spacing = rectangle.spacing as usize;
            let own = peaks
                .iter()
                .flat_map(|all| &all[rectangle.first_strip as usize..][..rectangle.strips as usize]);
            let peaks = own.enumerate().map(|(strip, &StripPeak { score, panel })| Peak {
                score,
                row: (strip * self.tiling.kernel.strip_rows()).min(sweep.rect.height() - 1),
                column: panel as usize * spacing,
            });
            let store = DeviceBorders {
                gpu: queue.gpu.clone(),
                buffer: self.lines.clone(),
                mirror: mirror.clone(),
                rectangle,
            };
            SavedBorders::new(sweep, spacing, store, peaks.collect())
        };
        Ok(self.sweeps.iter().zip(self.rectangles).map(save).collect())
    }
}
