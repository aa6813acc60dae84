//! Grids whose every cell takes memory on the card: a matrix going in, a table coming out, or both.
//!
//! Such a grid goes through whole if the budget allows. Otherwise it goes in slabs of rows, through two buffers:
//! while one slab is computed and its table comes back, the next one's matrix goes up on another stream.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use ndarray::{Array2, s};

use super::launch::ChainLaunch;
use super::tiling::Tiling;
use crate::backend::gpu::driver::Buffer;
use crate::backend::gpu::params::Address;
use crate::backend::gpu::queue::{Queue, StreamState};
use crate::error::Result;
use crate::grid::{Input, Recurrence, SavedBorders, Sweep, TableSink, try_array};

/// Rows on the card start on a cache line, and are padded to whole ones.
const LINE_BYTES: usize = 128;
/// The sink gets the table in parts of the budget's size, within these bounds. Each part is a wait for the card.
const SINK_BYTES: Range<usize> = 64 << 10..64 << 20;
/// A cancel is noticed between uploads of this size.
const UPLOAD_BYTES: usize = 1 << 30;

/// Where a kernel finds one slab.
#[derive(Clone, Copy)]
pub(crate) struct Slab {
    /// Of its first row.
    pub address: Address,
    /// Where the rectangle's first row would be.
    pub origin: Address,
    /// The cells from one row to the next.
    pub pitch: i64,
}

pub(crate) struct Slabs<'a, R: Recurrence> {
    rule: &'a R,
    sweep: &'a Sweep<'a, R::Edge>,
    /// The rectangle's own part of each. On the card their rows lie side by side, and the table replaces the first.
    matrices: Vec<Input<'a, R::Entry>>,
    launch: ChainLaunch<'a, R::Edge>,
    buffers: Vec<Arc<Buffer>>,
    /// In a slab.
    rows: usize,
    /// In bytes.
    pitch: usize,
}

/// The bytes of a row on the card, and the rows of a slab that the budget allows.
pub(crate) fn slab_size<R: Recurrence>(sweep: &Sweep<'_, R::Edge>, matrices: usize) -> (usize, usize) {
    let pitch = (sweep.rect.width() * size_of::<R::Entry>()).next_multiple_of(LINE_BYTES) * matrices.max(1);
    let (affordable, height) = (sweep.budget / pitch, sweep.rect.height());
    (pitch, if affordable >= height { height } else { (affordable / 2).max(1) })
}

impl<'a, R: Recurrence> Slabs<'a, R> {
    pub fn prepare(
        queue: &mut Queue,
        rule: &'a R,
        sweep: &'a Sweep<'a, R::Edge>,
        tiling: Tiling,
        matrices: Vec<Input<'a, R::Entry>>,
    ) -> Result<Self> {
        let ((pitch, affordable), height) = (slab_size::<R>(sweep, matrices.len()), sweep.rect.height());
        let strip = tiling.kernel.strip_rows();
        let rows =
            if affordable == height { height } else { ((affordable / strip).max(1) * strip).min(height) };
        let buffers = (0..height.div_ceil(rows).min(2))
            .map(|_| queue.allocate::<u8>(rows * pitch))
            .collect::<Result<_>>()?;
        let launch = ChainLaunch::prepare(queue, std::slice::from_ref(sweep), tiling, rule.has_peak())?;
        launch.upload_borders(queue)?;
        Ok(Self { rule, sweep, matrices, launch, buffers, rows, pitch })
    }

    /// # Safety
    /// `inputs` returns what the tiling's kernel takes.
    pub unsafe fn run<I: Pod>(
        self,
        queue: &mut Queue,
        inputs: impl Fn(Slab) -> I,
        sink: Option<TableSink<'_, R::Entry>>,
    ) -> Result<SavedBorders<R::Edge>> {
        let (height, width) = (self.sweep.rect.height(), self.sweep.rect.width());
        let part_bytes = self.sweep.budget.clamp(SINK_BYTES.start, SINK_BYTES.end);
        let part_rows =
            if queue.borrowed().is_some() { 0 } else { (part_bytes / self.pitch).clamp(1, self.rows) };
        let mut sink = sink.map(|sink| try_array((part_rows, width)).map(|part| (sink, part))).transpose()?;
        let slab = |index: usize| {
            let rows = (index * self.rows).min(height)..((index + 1) * self.rows).min(height);
            (rows, &*self.buffers[index % self.buffers.len()])
        };

        self.upload(queue, slab(0))?;
        let (gpu, borrowed) = (queue.gpu.clone(), queue.borrowed());
        for index in 0..height.div_ceil(self.rows) {
            let (rows, buffer) = slab(index);
            let (address, pitch) = (buffer.address(), (self.pitch / size_of::<R::Entry>()) as i64);
            let origin = address.wrapping_sub((rows.start * self.pitch) as u64);
            // SAFETY: the caller vouches for the inputs, and the buffer holds the slab.
            unsafe {
                self.launch.enqueue(queue, Some(rows.clone()), inputs(Slab { address, origin, pitch }))
            }?;
            let is_last = rows.end == height;
            let (this_slab, next_slab) = rayon::join(
                || {
                    queue.wait()?;
                    sink.as_mut()
                        .map_or(Ok(()), |(sink, part)| self.deliver(queue, (rows, buffer), part, sink))
                },
                || {
                    if is_last {
                        Ok(())
                    } else {
                        gpu.with_queue(borrowed, |queue| self.upload(queue, slab(index + 1))).0
                    }
                },
            );
            this_slab.and(next_slab)?;
        }
        Ok(self.launch.finish(queue)?.remove(0))
    }

    fn upload(&self, queue: &mut Queue, (rows, buffer): (Range<usize>, &Buffer)) -> Result<()> {
        let most = (UPLOAD_BYTES / self.pitch).max(1);
        for (k, matrix) in self.matrices.iter().enumerate() {
            for first in rows.clone().step_by(most) {
                let offset = (first - rows.start) * self.pitch + k * self.pitch / self.matrices.len();
                queue.load_rows(
                    matrix.rows(first..rows.end.min(first + most)),
                    buffer,
                    (offset, self.pitch),
                )?;
                self.sweep.monitor.advance(0)?;
            }
        }
        Ok(())
    }

    /// Hands a slab's table to the sink: where it lies if the caller's arrays are on the card, and else through `part`.
    fn deliver(
        &self,
        queue: &mut Queue,
        (rows, buffer): (Range<usize>, &Buffer),
        part: &mut Array2<R::Entry>,
        sink: TableSink<'_, R::Entry>,
    ) -> Result<()> {
        let Sweep { rect, band, .. } = *self.sweep;
        if queue.borrowed().is_some() {
            let table = queue.rows_of(buffer, (0, self.pitch), (rows.len(), rect.width()));
            if let Some(band) = band {
                queue.wall(
                    &table,
                    Some(band.seen_from(&rect.part(rows, 0..rect.width()))),
                    R::entry(self.rule.wall()),
                )?;
            }
            return sink(table.view().into());
        }
        let StreamState { stream, transfers, .. } = &mut queue.state;
        let most = part.nrows();
        for first in rows.clone().step_by(most) {
            let mut part = part.slice_mut(s![..most.min(rows.end - first), ..]);
            transfers.download_rows(
                stream,
                buffer,
                (first - rows.start) * self.pitch,
                self.pitch,
                part.view_mut(),
            )?;
            // Tiles outside the band were never written.
            if let Some(band) = band {
                for (row, mut cells) in (first..).zip(part.rows_mut()) {
                    let inside = band.columns(&rect.part(row..row + 1, 0..rect.width()));
                    cells.slice_mut(s![..inside.start]).fill(R::entry(self.rule.wall()));
                    cells.slice_mut(s![inside.end..]).fill(R::entry(self.rule.wall()));
                }
            }
            sink(part.view().into())?;
            self.sweep.monitor.advance(0)?;
        }
        Ok(())
    }
}
