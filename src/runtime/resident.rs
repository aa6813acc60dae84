//! A call whose arrays lie on a GPU. All its work goes there, on the caller's stream.

use bytemuck::Pod;
use ndarray::{CowArray, Dimension, Ix2, Ix3};

use super::context::SolveContext;
use super::options::Backend;
use super::state::{Runtime, open_gpus};
use crate::backend::gpu::{Check, GpuArray, GpuBackend, Masked, Queue, Summary, Transform};
use crate::error::{Error, Result};
use crate::grid::{Allowed, Element, GpuStream, GpuView, GpuViewMut, Input, Slab, bits_of, try_array};

/// An input, or a copy that stands in for it.
pub(crate) enum Held<'a, T: 'static, D: Dimension = Ix2> {
    Host(CowArray<'a, T, D>),
    Lent(GpuView<'a, T, D>),
    Own(GpuArray<T, D>),
}

impl<'a, T, D: Dimension> From<Input<'a, T, D>> for Held<'a, T, D> {
    fn from(input: Input<'a, T, D>) -> Self {
        match input {
            Input::Host(view) => Self::Host(view.into()),
            Input::Gpu(view) => Self::Lent(view),
        }
    }
}

impl<T: Clone, D: Dimension> Held<'_, T, D> {
    pub fn view(&self) -> Input<'_, T, D> {
        match self {
            Self::Host(array) => array.view().into(),
            Self::Lent(view) => view.clone().into(),
            Self::Own(array) => array.view().into(),
        }
    }

    /// For what [`SolveContext::to_gpu`] gave.
    pub fn gpu(&self) -> GpuView<'_, T, D> {
        match self.view() {
            Input::Gpu(view) => view,
            Input::Host(_) => unreachable!("the array was not brought to the GPU"),
        }
    }
}

/// The one stream of those of a call's arrays that are on a GPU.
pub(crate) fn common_stream(
    streams: impl IntoIterator<Item = Option<GpuStream>>,
) -> Result<Option<GpuStream>> {
    let mut streams = streams.into_iter().flatten();
    let Some(first) = streams.next() else { return Ok(None) };
    match streams.find(|&other| other != first) {
        None => Ok(Some(first)),
        Some(other) if other.device != first.device => Err(Error::invalid(format!(
            "one array is on GPU {} and another on GPU {}: bring them together",
            first.device, other.device
        ))),
        Some(_) => Err(Error::invalid("the arrays name different streams: give them one")),
    }
}

impl Runtime {
    /// The GPU that has this `stream`, which is started if need be.
    pub fn gpu_for(&self, stream: GpuStream) -> Result<&GpuBackend> {
        let backend = self.options.backend;
        if !matches!(backend, Backend::Auto | Backend::Gpu) {
            return Err(Error::invalid(format!(
                "an array is on a GPU, where the {backend} back end cannot read it: use auto or gpu, or copy it to \
                 the host"
            )));
        }
        let device = self.options.ordinals()?[0];
        if stream.device != device {
            return Err(Error::invalid(format!(
                "an array is on GPU {}, but the solver's device is {device}",
                stream.device
            )));
        }
        if self.running_gpus().is_empty() {
            let opened = open_gpus(&self.options)?;
            self.gpus.get_or_init(|| opened);
        }
        self.started_gpu()
    }

    fn started_gpu(&self) -> Result<&GpuBackend> {
        self.running_gpus()
            .first()
            .ok_or_else(|| Error::unusable_gpu("it failed this solver before; make a new one"))
    }
}

impl SolveContext<'_> {
    /// Starts the GPU if need be, and waits for the work that the caller has queued. A stream's handle may mean
    /// another stream on another thread, so this comes before the call moves to the solver's own.
    pub(super) fn join(&self, stream: GpuStream) -> Result<()> {
        self.uncounted(|| self.runtime.gpu_for(stream)?.await_caller(stream, self.monitor()))
    }

    pub fn is_resident(&self) -> bool {
        self.stream.is_some()
    }

    /// Lends `work` a queue on the caller's stream.
    pub fn on_gpu<T>(&self, work: impl FnOnce(&mut Queue) -> Result<T>) -> Result<T> {
        self.with_queue(self.runtime.started_gpu()?, work)
    }

    pub fn to_gpu<'a, T: Element, D: Dimension>(&self, input: Input<'a, T, D>) -> Result<Held<'a, T, D>> {
        match input {
            Input::Gpu(view) => Ok(Held::Lent(view)),
            Input::Host(_) => self.on_gpu(|queue| queue.array_from(input)).map(Held::Own),
        }
    }

    pub fn to_host<'a, T: Element + Pod>(&self, input: Input<'a, T>) -> Result<CowArray<'a, T, Ix2>> {
        let Input::Gpu(view) = input else { return Ok(input.host().into()) };
        let mut copy = try_array(input.dim())?;
        self.on_gpu(|queue| queue.download(view, copy.view_mut()))?;
        Ok(copy.into())
    }

    /// One element of a matrix or a volume.
    pub fn fetch<T: Element + Pod, D: Dimension>(
        &self,
        input: Input<'_, T, D>,
        place: [usize; 3],
    ) -> Result<T> {
        match input.volume() {
            Input::Host(view) => Ok(view[place]),
            on_gpu => Ok(self.to_host(on_gpu.slab(Slab { first: place, shape: [1; 3] }).item(0))?[[0, 0]]),
        }
    }

    pub fn is_set(&self, mask: Input<'_, bool, Ix3>, place: [usize; 3]) -> Result<bool> {
        Ok(self.count_set(mask.slab(Slab { first: place, shape: [1; 3] }))? > 0)
    }

    pub fn count_set(&self, mask: Input<'_, bool, Ix3>) -> Result<usize> {
        match mask {
            Input::Host(mask) => Ok(mask.fold(0, |count, &is_set| count + usize::from(is_set))),
            Input::Gpu(mask) => Ok(self.summarise(mask, Allowed::NUMBERS)?.magnitude as usize),
        }
    }

    /// A new array on the GPU.
    pub fn transformed<'a, T: Element + 'a, U: Element, D: Dimension>(
        &self,
        transform: Transform,
        from: impl Into<Masked<'a, T, D>>,
    ) -> Result<GpuArray<U, D>> {
        let from = from.into();
        self.on_gpu(|queue| {
            let array = queue.array(from.values.raw_dim())?;
            queue.transform(transform, from, array.cells()).map(|()| array)
        })
    }

    pub fn transform<'a, T: Element + 'a, U: Element, D: Dimension>(
        &self,
        transform: Transform,
        from: impl Into<Masked<'a, T, D>>,
        to: &GpuViewMut<'_, U, D>,
    ) -> Result<()> {
        self.on_gpu(|queue| queue.transform(transform, from.into(), to))
    }

    pub fn summarise<'a, T: Element + 'a, D: Dimension>(
        &self,
        array: impl Into<Masked<'a, T, D>>,
        check: impl Into<Check<'a, T, D>>,
    ) -> Result<Summary> {
        self.on_gpu(|queue| queue.summarise(array.into(), check.into()))
    }

    pub fn fill<T: Element + Pod, D: Dimension>(&self, cells: &GpuViewMut<'_, T, D>, value: T) -> Result<()> {
        self.transform(Transform::fill(bits_of(value)), cells.view(), cells)
    }
}
