//! Launches a walker over a rectangle, under any of the three schedules.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use bytemuck::Pod;

use super::borders::DeviceLines;
use super::driver::{Buffer, Launch};
use super::job::{self, COUNTER_BYTES, Job, Plan, SHARED_COUNTERS};
use super::queue::Lane;
use super::tiling::Tiling;
use super::{Queue, Schedule};
use crate::grid::{Lattice, Sweep};
use crate::{GpuStats, Result};

/// Cuts across the longer side of a traceback's lattice. With more, a megabase pair would pass 4 GiB.
const FAN_OUT: usize = 128;
/// Every family has a strip whose height divides this.
const FINEST_SPACING: usize = 256;

pub(super) fn spacing<E>(sweep: &Sweep<'_, E>) -> usize {
    sweep.spacing(FAN_OUT, FINEST_SPACING)
}

/// A rectangle's borders and counters on the device.
pub(super) struct Walk<'a, E> {
    sweep: &'a Sweep<'a, E>,
    tiling: Tiling,
    lines: DeviceLines<E>,
    counters: Arc<Buffer>,
    corners: Arc<Buffer>,
    peaks: Option<Arc<Buffer>>,
}

impl<'a, E: Pod> Walk<'a, E> {
    pub fn prepare(
        queue: &mut Queue,
        sweep: &'a Sweep<'a, E>,
        tiling: Tiling,
        with_peaks: bool,
    ) -> Result<Self> {
        let strips = tiling.variant.strips(sweep.rect.height());
        let panels = sweep.rect.width().div_ceil(spacing(sweep));
        Ok(Self {
            lines: DeviceLines::upload(queue, sweep, spacing(sweep))?,
            counters: queue.allocate::<[u8; COUNTER_BYTES]>(SHARED_COUNTERS + strips)?,
            corners: queue.allocate::<E>(strips)?,
            peaks: with_peaks.then(|| queue.allocate::<i32>(strips * panels)).transpose()?,
            sweep,
            tiling,
        })
    }

    /// Computes `rows` of the rectangle, which start on a whole strip, and waits for them.
    ///
    /// # Safety
    /// `inputs` are what the tiling's rule takes, and their addresses cover `rows` until this returns.
    pub unsafe fn run(&self, queue: &mut Queue, rows: Range<usize>, inputs: impl Pod) -> Result<()> {
        let Tiling { variant, blocks, span } = &self.tiling;
        let (rect, schedule) = (self.sweep.rect, queue.gpu.options().schedule);
        let Lane { stream, watch, .. } = &mut queue.lane;
        let (strips, spans) = (variant.strips(rows.len()), rect.width().div_ceil(*span));
        let plan = Plan {
            height: rect.height() as i64,
            width: rect.width() as i64,
            first_row: rows.start as i64,
            end_row: rows.end as i64,
            strips: strips as i64,
            span: *span as i64,
            spacing: spacing(self.sweep) as i64,
            diagonal: 0,
            counters: self.counters.address(),
            signals: watch.signals(),
            schedule: schedule as i32,
            padding: 0,
        };
        let (across, down) = self.lines.addresses();
        let peaks = self.peaks.as_ref().map_or(0, |peaks| peaks.address());
        let borders = job::Borders { across, down, corners: self.corners.address(), peaks };

        let blocks =
            if schedule == Schedule::Chain { strips.min(*blocks) } else { strips.min(spans).min(*blocks) };
        let shape = Launch {
            blocks,
            threads: variant.family.threads(),
            shared_bytes: variant.shared_bytes,
            cooperative: schedule == Schedule::GridSync,
        };
        let launches = if schedule == Schedule::Launches { strips + spans - 1 } else { 1 };
        let enqueue = || {
            (0..launches as i64).try_for_each(|diagonal| {
                self.sweep.monitor.advance(0)?;
                let job = Job { plan: Plan { diagonal, ..plan }, borders, inputs };
                // SAFETY: `prepare` sized the plan's buffers, and the caller vouches for the inputs.
                unsafe { stream.launch(&variant.kernel, shape, &job) }
            })
        };
        let reported = Cell::new(0);
        let report = |done: u64| match self.sweep.monitor.advance(done - reported.replace(done)) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        };

        stream.zero(&self.counters, 0..(SHARED_COUNTERS + strips) * COUNTER_BYTES)?;
        let kernel_time = watch.run(stream, enqueue, &report)?;
        queue.usage.gpu.get_or_insert_default().add(GpuStats {
            kernel_time,
            blocks,
            resident_blocks: variant.resident,
        });
        self.sweep.monitor.advance(rows.len() as u64 * rect.width() as u64 - reported.get())
    }

    /// The lattice, once every row has run. Peaks are kept only by a walk that ran all its rows at once.
    pub fn finish(self, queue: &mut Queue) -> Result<Lattice<E>> {
        let (rect, spacing, variant) = (self.sweep.rect, spacing(self.sweep), &self.tiling.variant);
        let mut lattice = Lattice::new(rect, spacing, self.lines.ready_for(queue, self.sweep.cuts)?);
        if let Some(peaks) = self.peaks {
            let panels = rect.width().div_ceil(spacing);
            let peaks = queue.read::<i32>(&peaks, 0, variant.strips(rect.height()) * panels)?;
            for (index, peak) in peaks.into_iter().enumerate() {
                let row = (index / panels * variant.strip_rows()).min(rect.height() - 1);
                lattice.raise_peak(row, index % panels * spacing, peak);
            }
        }
        Ok(lattice)
    }
}
