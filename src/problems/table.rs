//! Where a problem's table goes: into an array, to a receiver, both, or nowhere.

use bytemuck::Pod;
use ndarray::{Array, Array2, ArrayView2, Dimension, Ix2, s};

use super::input::validate_same_shape;
use crate::backend::gpu::Transform;
use crate::error::Result;
use crate::grid::{Element, GpuStream, GpuViewMut, Input, Rect, TableSink, try_array};
use crate::runtime::SolveContext;

/// Who gets a table beside the answer.
pub(crate) enum Receiver<'a, T> {
    Nobody,
    /// Slab by slab, from the top.
    Closure(&'a mut (dyn FnMut(ArrayView2<'_, T>) -> Result<()> + Send)),
    Gpu(GpuViewMut<'a, T>),
}

impl<T> Receiver<'_, T> {
    pub(super) fn is_somebody(&self) -> bool {
        !matches!(self, Self::Nobody)
    }

    pub(super) fn stream(&self) -> Option<GpuStream> {
        match self {
            Self::Gpu(cells) => Some(cells.view().stream),
            _ => None,
        }
    }
}

pub(super) struct TableOutput<'a, 'r, T> {
    context: &'a SolveContext<'a>,
    shape: (usize, usize),
    whole: Option<Array2<T>>,
    /// The rows that have arrived.
    filled: usize,
    receiver: Receiver<'r, T>,
}

impl<'a, 'r, T: Element + Pod> TableOutput<'a, 'r, T> {
    pub fn new(
        context: &'a SolveContext<'a>,
        shape: (usize, usize),
        keeps_whole: bool,
        receiver: Receiver<'r, T>,
    ) -> Result<Self> {
        if let Receiver::Gpu(cells) = &receiver {
            let room = cells.view().raw_dim();
            validate_same_shape([("the table", Ix2(shape.0, shape.1)), ("the room for it", room)])?;
        }
        let whole = keeps_whole.then(|| try_array(shape)).transpose()?;
        Ok(Self { context, shape, whole, filled: 0, receiver })
    }

    pub fn is_wanted(&self) -> bool {
        self.whole.is_some() || self.receiver.is_somebody()
    }

    /// Calls `sweep` with the sink for its rows, if anyone wants them.
    pub fn fill<S>(&mut self, sweep: impl FnOnce(Option<TableSink<'_, T>>) -> S) -> S {
        if self.is_wanted() { sweep(Some(&mut |rows: Input<'_, T>| self.push(rows))) } else { sweep(None) }
    }

    /// Calls `write` with room on the GPU for the whole table, if anyone wants it.
    pub fn fill_on_gpu<S>(
        &mut self,
        write: impl FnOnce(Option<&GpuViewMut<'_, T>>) -> Result<S>,
    ) -> Result<S> {
        match &self.receiver {
            _ if !self.is_wanted() => write(None),
            Receiver::Gpu(cells) if self.whole.is_none() => write(Some(cells)),
            _ => {
                let table = self.context.on_gpu(|queue| queue.array(Ix2(self.shape.0, self.shape.1)))?;
                let answer = write(Some(table.cells()))?;
                self.context.deliver(|| self.push(table.view().into())).map(|()| answer)
            }
        }
    }

    /// Takes the table's next rows.
    pub fn push(&mut self, rows: Input<'_, T>) -> Result<()> {
        let (context, place) = (self.context, self.filled..self.filled + rows.nrows());
        self.filled = place.end;
        if let Receiver::Gpu(cells) = &self.receiver {
            let to = cells.part(&Rect { rows: place.clone(), columns: 0..self.shape.1 });
            context.transform(Transform::COPY, context.to_gpu(rows)?.gpu(), &to)?;
        }
        if self.whole.is_some() || matches!(self.receiver, Receiver::Closure(_)) {
            let rows = context.to_host(rows)?;
            if let Some(whole) = &mut self.whole {
                whole.slice_mut(s![place, ..]).assign(&rows);
            }
            if let Receiver::Closure(receive) = &mut self.receiver {
                receive(rows.view())?;
            }
        }
        Ok(())
    }

    pub fn into_table(self) -> Option<Array2<T>> {
        self.whole
    }

    /// The table in a `shape` whose axes before the last make up its rows.
    pub fn into_shaped<D: Dimension>(self, shape: D) -> Option<Array<T, D>> {
        self.whole.map(|rows| rows.into_shape_with_order(shape).expect("the shape has those cells"))
    }
}
