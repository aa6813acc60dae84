//! Rectangles' borders in GPU memory, laid out as `kernels/piece.cuh` expects.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};

use crate::backend::gpu::driver::{Buffer, Pinned};
use crate::backend::gpu::params::Rectangle;
use crate::backend::gpu::queue::{GpuBackend, Queue};
use crate::error::Result;
use crate::grid::{Band, BorderSource, BorderStore, Line, border_stride};

/// The cells that are asked of a source at once.
const UPLOAD_CELLS: usize = 1 << 20;

/// Lays out, from `start` on, the top border and the saved rows of `rectangle`, and then its corner, its left border
/// and its saved columns. Returns where they end. `band` and `margin` are as for `border_stride`.
pub(super) fn lay_out(rectangle: &mut Rectangle, start: usize, band: Option<Band>, margin: usize) -> usize {
    let Rectangle { height, width, spacing, .. } = *rectangle;
    let stride = |length: i64| border_stride(length as usize, band, margin) as i64;
    let cells = |across: i64, length: i64| (across + spacing - 1) / spacing * stride(length) + length;
    (rectangle.across, rectangle.across_stride) = (start as i64, stride(width));
    (rectangle.down, rectangle.down_stride) = (rectangle.across + cells(height, width) + 1, stride(height));
    (rectangle.down + cells(width, height)) as usize
}

/// Has `write` put each part of the borders at its index. Leaves out what lies far outside the band.
pub(super) fn place_borders<E: Pod>(
    source: &dyn BorderSource<E>,
    rectangle: &Rectangle,
    write: &mut dyn FnMut(&[E], usize) -> Result<()>,
) -> Result<()> {
    let Rectangle { top, left, height, width, lowest, highest, across_stride, down_stride, .. } = *rectangle;
    let shift = left - top;
    let parts = |length: i64| {
        (0..length.max(0) as usize)
            .step_by(UPLOAD_CELLS)
            .map(move |first| first..(length as usize).min(first + UPLOAD_CELLS))
    };
    for columns in parts(width.min(highest - shift + across_stride)) {
        write(&source.top(columns.clone())?, rectangle.across as usize + columns.start)?;
    }
    write(&[source.corner()], rectangle.down as usize - 1)?;
    parts(height.min(shift - lowest + down_stride))
        .try_for_each(|rows| write(&source.left(rows.clone())?, rectangle.down as usize + rows.start))
}

/// One rectangle's share of a launch's borders.
#[derive(Clone)]
pub(super) struct DeviceBorders {
    pub gpu: GpuBackend,
    pub buffer: Arc<Buffer>,
    pub mirror: Option<Arc<Pinned>>,
    pub rectangle: Rectangle,
}

/// A copy of `buffer` on the host.
pub(super) fn mirror_of(queue: &Queue, buffer: &Buffer) -> Result<Arc<Pinned>> {
    let (bytes, stream) = (buffer.len(), &queue.state.stream);
    // Few distinct sizes, so that the pool can serve them.
    let mut mirror =
        queue.gpu.device().pinned(bytes.next_power_of_two().min(bytes.next_multiple_of(1 << 20)))?;
    // SAFETY: the stream is drained before the memory is read or dropped.
    let copied = unsafe { stream.copy_to_host(buffer, (0..bytes).into(), &mut mirror, 0) };
    stream.synchronize().and(copied).map(|()| Arc::new(mirror))
}

impl<E: Pod> BorderStore<E> for DeviceBorders {
    fn read(&self, line: Line, span: Range<usize>) -> Result<Vec<E>> {
        let Rectangle { across, across_stride, down, down_stride, .. } = self.rectangle;
        let first = span.start
            + match line {
                Line::Row(panel) => across as usize + (1 + panel) * across_stride as usize,
                Line::Column(panel) => down as usize + (1 + panel) * down_stride as usize,
            };
        match &self.mirror {
            Some(mirror) => {
                Ok(cast_slice(&mirror.bytes()[..self.buffer.len()])[first..][..span.len()].to_vec())
            }
            None => self.gpu.with_queue(None, |queue| queue.read(&self.buffer, first, span.len())).0,
        }
    }
}
