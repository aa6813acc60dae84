//! Where a problem's table goes: into an array, to the caller slab by slab, both, or nowhere.

use bytemuck::Pod;
use ndarray::{Array2, ArrayView2, s};

use crate::error::Result;
use crate::grid::{TableSink, try_array};

pub(super) struct TableOutput<'a, T> {
    whole: Option<Array2<T>>,
    /// The rows of `whole` that have arrived.
    filled: usize,
    receiver: Option<TableSink<'a, T>>,
    finish: Option<fn(T) -> T>,
}

impl<'a, T: Pod + Send + Sync> TableOutput<'a, T> {
    /// `shape` is given if the table is to be kept whole.
    pub fn new(shape: Option<(usize, usize)>, receiver: Option<TableSink<'a, T>>) -> Result<Self> {
        Ok(Self { whole: shape.map(try_array).transpose()?, filled: 0, receiver, finish: None })
    }

    /// Passes each cell through `finish` on its way out.
    pub fn through(self, finish: Option<fn(T) -> T>) -> Self {
        Self { finish, ..self }
    }

    /// Calls `sweep` with the sink for its rows, if anyone wants them.
    pub fn fill<S>(&mut self, sweep: impl FnOnce(Option<TableSink<'_, T>>) -> S) -> S {
        if self.whole.is_none() && self.receiver.is_none() {
            return sweep(None);
        }
        sweep(Some(&mut |rows: ArrayView2<'_, T>| self.push(rows)))
    }

    /// Takes the table's next rows.
    pub fn push(&mut self, rows: ArrayView2<'_, T>) -> Result<()> {
        let mut finished;
        let mut rows = rows.view();
        if let Some(finish) = self.finish {
            finished = try_array(rows.dim())?;
            finished.zip_mut_with(&rows, |to, &from| *to = finish(from));
            rows = finished.view();
        }
        if let Some(whole) = &mut self.whole {
            whole.slice_mut(s![self.filled..self.filled + rows.nrows(), ..]).assign(&rows);
            self.filled += rows.nrows();
        }
        self.receiver.as_mut().map_or(Ok(()), |receive| receive(rows))
    }

    pub fn into_table(self) -> Option<Array2<T>> {
        self.whole
    }
}
