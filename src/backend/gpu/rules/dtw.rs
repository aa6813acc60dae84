//! Rules fed by two series: one long pair through the chain, or many short ones as a batch.

use ndarray::Array2;

use crate::backend::gpu::kernel::no_kernel_fits;
use crate::backend::gpu::kernel_table::{DTW_ANY, DTW_BATCH_ANY, DTW_BATCH_PLAIN, DTW_PLAIN};
use crate::backend::gpu::params::{Address, DtwBatchInputs, DtwInputs};
use crate::backend::gpu::queue::Queue;
use crate::backend::gpu::schedule::slabs::Slab;
use crate::backend::gpu::schedule::small_grids::{SmallGrids, fastest_for};
use crate::backend::gpu::schedule::tiling::{Extent, Tiling};
use crate::backend::gpu::sweep::GpuRule;
use crate::backend::rates;
use crate::error::Result;
use crate::grid::{Band, Input, Monitor, Rect};
use crate::rules::dtw::{DtwPairs, DtwRule, Measure};
use crate::rules::float::Float;

/// Longer series go through the chain, pair by pair.
pub(crate) const LONGEST_SERIES_IN_A_BATCH: usize = 8192;

// SAFETY: every DTW kernel takes these inputs.
unsafe impl<T: Float> GpuRule for DtwRule<'_, T> {
    type Inputs = DtwInputs;

    fn prepare(
        &self,
        queue: &mut Queue,
        rect: &Rect,
        extent: Extent,
        with_table: bool,
    ) -> Result<(Tiling, DtwInputs)> {
        let family = if self.is_plain() && !with_table { DTW_PLAIN } else { DTW_ANY }[T::PRECISION];
        let tiling =
            Tiling::choose(queue, &[family], Extent { cell_cost: self.x.ncols(), ..extent }, |_| Some(0))?;
        let pitch = rect.height().next_multiple_of(4);
        let inputs = DtwInputs {
            x: upload_rows(queue, self.x.rows(rect.rows.clone()).t(), pitch)?,
            y: upload_rows(queue, self.y.rows(rect.columns.clone()), self.y.ncols())?,
            pitch: pitch as i64,
            table: 0,
            table_pitch: 0,
            channels: self.x.ncols() as i32,
            measure: self.measure as i32,
        };
        Ok((tiling.ok_or_else(no_kernel_fits)?, inputs))
    }

    fn on_slab(inputs: DtwInputs, slab: Slab, _: bool) -> DtwInputs {
        DtwInputs { table: slab.origin, table_pitch: slab.pitch, ..inputs }
    }

    fn cells_per_second(&self) -> f64 {
        let factor = if self.is_plain() { 1.0 } else { rates::DTW_GENERAL_FACTOR * self.x.ncols() as f64 };
        rates::DTW[T::PRECISION].gpu_cells / factor
    }
}

/// A copy of `rows` on the device, `pitch` samples apart.
fn upload_rows<T: Float>(queue: &mut Queue, rows: Input<'_, T>, pitch: usize) -> Result<Address> {
    if let Input::Host(rows) = rows
        && let Some(samples) = rows.as_slice().filter(|_| pitch == rows.ncols())
    {
        return queue.upload(samples);
    }
    let buffer = queue.allocate::<T>(rows.nrows() * pitch)?;
    queue.load_rows(rows, &buffer, (0, pitch * size_of::<T>()))?;
    Ok(buffer.address())
}

/// The last cell of each pair's grid.
pub(crate) fn dtw_pairs<T: Float>(
    queue: &mut Queue,
    pairs: &DtwPairs<'_, T>,
    budget: usize,
    monitor: &Monitor,
) -> Result<Array2<T>> {
    let DtwPairs { x, y, measure, band } = *pairs;
    let (height, width) = (x.ncols(), y.ncols());
    let family = if measure == Measure::Squared { DTW_BATCH_PLAIN } else { DTW_BATCH_ANY }[T::PRECISION];
    let kernels = queue.load_kernels(family, |_| Some(0))?;
    let in_order = |count: usize| Vec::from_iter(0..count as u32);
    let grids = SmallGrids {
        kernel: &kernels[fastest_for(&kernels, height).ok_or_else(no_kernel_fits)?],
        queries: &in_order(x.nrows()),
        targets: &in_order(y.nrows()),
        crossed: true,
        widest: width,
        rule_bytes: 0,
        cells: pairs.cells(),
    };
    let results = queue.allocate::<T>(grids.pairs())?;
    let Band { lowest, highest } = band.unwrap_or(Band { lowest: -(height as i64), highest: width as i64 });
    let inputs = DtwBatchInputs {
        x: upload_rows(queue, x, height)?,
        y: upload_rows(queue, y, width)?,
        results: results.address(),
        height: height as i32,
        width: width as i32,
        lowest: lowest as i32,
        highest: highest as i32,
        measure: measure as i32,
        has_band: band.is_some().into(),
    };
    // SAFETY: these kernels take these inputs, which were sized for the lists.
    unsafe { grids.run(queue, inputs, budget, monitor) }?;
    let cells = queue.read(&results, 0, grids.pairs())?;
    Ok(Array2::from_shape_vec((x.nrows(), y.nrows()), cells).expect("one result for each pair"))
}
