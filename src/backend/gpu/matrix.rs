//! Problems fed by a matrix. It goes through the card whole if the budget allows, and otherwise in bands.

use bytemuck::Pod;
use ndarray::{ArrayView2, s};

use super::align::no_kernel_fits;
use super::job::MatrixInputs;
use super::launch::{Walk, spacing};
use super::queue::Lane;
use super::table::{Family, PATH_F32, PATH_F64};
use super::tiling::{Extent, Tiling};
use super::{GpuRule, Queue};
use crate::grid::{Lattice, Rect, Sweep, TableSink, try_array};
use crate::problems::path::MinPlus;
use crate::{Real, Result};

/// Rows on the device start on a cache line, and are padded to whole ones.
const LINE_BYTES: usize = 128;
/// The sink gets the table in parts of about this size.
const SINK_BYTES: usize = 64 << 20;
const LINK_BYTES_PER_SECOND: f64 = 15e9;

impl<T: Real> GpuRule for MinPlus<'_, T> {
    fn sweep_on_gpu(
        &self,
        queue: &mut Queue,
        sweep: &Sweep<'_, T>,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<Lattice<T>> {
        let family = if size_of::<T>() == 4 { PATH_F32 } else { PATH_F64 };
        sweep_matrix(
            queue,
            family,
            self.cost.slice(s![sweep.rect.rows.clone(), sweep.rect.columns.clone()]),
            sweep,
            sink,
        )
    }

    fn seconds_on_gpu(&self, rect: &Rect, with_table: bool) -> f64 {
        let bytes = rect.cells() as f64 * size_of::<T>() as f64 * if with_table { 2.0 } else { 1.0 };
        1e-4 + (rect.height() + rect.width()) as f64 * 5e-8 + bytes / LINK_BYTES_PER_SECOND
    }
}

fn sweep_matrix<T: Pod + Send + Sync>(
    queue: &mut Queue,
    family: Family,
    matrix: ArrayView2<'_, T>,
    sweep: &Sweep<'_, T>,
    mut sink: Option<TableSink<'_, T>>,
) -> Result<Lattice<T>> {
    let (height, width) = matrix.dim();
    let pitch = (width * size_of::<T>()).next_multiple_of(LINE_BYTES);
    let affordable = (sweep.budget / pitch).clamp(1, height);
    let extent = Extent { height: affordable, width, spacing: spacing(sweep) };
    let tiling = Tiling::choose(queue, family, extent, |_| Some(0))?.ok_or_else(no_kernel_fits)?;
    let strip = tiling.variant.strip_rows();
    let band =
        if affordable == height { height } else { (affordable / strip * strip).max(strip).min(height) };

    let buffer = queue.allocate::<u8>(band * pitch)?;
    let walk = Walk::prepare(queue, sweep, tiling, false)?;
    let part_rows = (SINK_BYTES.min(sweep.budget) / pitch).clamp(1, band);
    let mut part = try_array((if sink.is_some() { part_rows } else { 0 }, width))?;
    let inputs = MatrixInputs {
        matrix: buffer.address(),
        table: if sink.is_some() { buffer.address() } else { 0 },
        pitch: (pitch / size_of::<T>()) as i64,
    };
    for first in (0..height).step_by(band) {
        let rows = first..height.min(first + band);
        let Lane { stream, transfers, .. } = &mut queue.lane;
        transfers.upload_rows(stream, matrix.slice(s![rows.clone(), ..]), &buffer, 0, pitch)?;
        // SAFETY: every matrix kernel takes these inputs, and the buffer holds the band.
        unsafe { walk.run(queue, rows.clone(), inputs) }?;

        let Some(sink) = &mut sink else { continue };
        let Lane { stream, transfers, .. } = &mut queue.lane;
        for row in (0..rows.len()).step_by(part_rows) {
            let mut part = part.slice_mut(s![..part_rows.min(rows.len() - row), ..]);
            transfers.download_rows(stream, &buffer, row * pitch, pitch, part.view_mut())?;
            sink(part.view())?;
            sweep.monitor.advance(0)?;
        }
    }
    walk.finish(queue)
}
