//! Problems fed by two series.

use ndarray::{Array2, ArrayView2};

use super::{GpuRule, Queue};
use crate::grid::{Lattice, Monitor, Rect, Recurrence, Sweep, TableSink, Window};
use crate::problems::integral::{Summand, SummedArea};
use crate::problems::warp::rule::{Measure, Pairs, Warping};
use crate::{Error, Real, Result};

/// Longer series go through the chain, pair by pair.
pub(crate) const LONGEST_SERIES_IN_A_BATCH: usize = 8192;

fn no_kernel() -> Error {
    Error::Invalid("no kernel yet".into())
}

fn seconds_for_cells<T>(cells: u64) -> f64 {
    1e-4 + cells as f64 * size_of::<T>() as f64 / 8e12
}

impl<T: Real> GpuRule for Warping<'_, T> {
    fn sweep_on_gpu(
        &self,
        _: &mut Queue,
        _: &Sweep<'_, T>,
        _: Option<TableSink<'_, T>>,
    ) -> Result<Lattice<T>> {
        Err(no_kernel())
    }

    fn seconds_on_gpu(&self, rect: &Rect, with_table: bool) -> f64 {
        let table_bytes = if with_table { rect.cells() as f64 * size_of::<T>() as f64 } else { 0.0 };
        seconds_for_cells::<T>(self.cells(rect)) * self.x.ncols() as f64
            + (rect.height() + rect.width()) as f64 * 5e-8
            + table_bytes / 15e9
    }
}

impl<T: Summand> GpuRule for SummedArea<'_, T> {
    fn sweep_on_gpu(
        &self,
        _: &mut Queue,
        _: &Sweep<'_, T>,
        _: Option<TableSink<'_, T>>,
    ) -> Result<Lattice<T>> {
        Err(no_kernel())
    }

    fn seconds_on_gpu(&self, rect: &Rect, _: bool) -> f64 {
        1e-4 + rect.cells() as f64 * 16.0 / 15e9
    }
}

/// The last cell of each pair's grid. Each row of `x` and of `y` is a series.
pub(crate) fn warp_all_pairs<T: Real>(
    _queue: &mut Queue,
    _x: ArrayView2<'_, T>,
    _y: ArrayView2<'_, T>,
    _measure: Measure,
    _window: Option<Window>,
    _budget: usize,
    _monitor: &Monitor,
) -> Result<Array2<T>> {
    Err(no_kernel())
}

/// A rough time for [`warp_all_pairs`] on a running GPU, for choosing a back end.
pub(crate) fn seconds_for_pairs<T: Real>(pairs: &Pairs<'_, T>) -> f64 {
    seconds_for_cells::<T>(pairs.cells())
}
