//! Where a problem's table goes: into an array, to the caller band by band, both, or nowhere.

use bytemuck::Pod;
use ndarray::{Array2, ArrayView2, s};

use crate::Result;
use crate::grid::{TableSink, try_array};
use crate::solver::Bands;

pub(super) struct TableOutput<'a, T> {
    whole: Option<Array2<T>>,
    bands: Option<Bands<'a, T>>,
}

impl<'a, T: Pod + Send + Sync> TableOutput<'a, T> {
    /// `shape` is given if the table is to be kept whole.
    pub fn new(shape: Option<(usize, usize)>, bands: Option<Bands<'a, T>>) -> Result<Self> {
        Ok(Self { whole: shape.map(try_array).transpose()?, bands })
    }

    /// Calls `sweep` with the sink for its rows, if anyone wants them.
    pub fn fill<S>(&mut self, sweep: impl FnOnce(Option<TableSink<'_, T>>) -> S) -> S {
        if self.whole.is_none() && self.bands.is_none() {
            return sweep(None);
        }
        let mut filled = 0;
        sweep(Some(&mut |rows: ArrayView2<'_, T>| {
            if let Some(whole) = &mut self.whole {
                whole.slice_mut(s![filled..filled + rows.nrows(), ..]).assign(&rows);
                filled += rows.nrows();
            }
            Ok(self.bands.as_mut().map_or(Ok(()), |receive| receive(rows))?)
        }))
    }

    pub fn into_table(self) -> Option<Array2<T>> {
        self.whole
    }
}
