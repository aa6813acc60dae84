//! The chain on an NVIDIA GPU.

use super::Usage;
use crate::grid::{Lattice, Rect, Recurrence, Sweep, TableSink};
use crate::{Error, Result};

/// What starting the driver and making a context cost.
pub(crate) const START_UP_SECONDS: f64 = 0.3;

/// How the blocks of a GPU are ordered. All three walk the same tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// One launch, in which each block waits only for the strip above its own.
    #[default]
    Chain,
    /// One cooperative launch, with a barrier across the grid after each anti-diagonal of tiles.
    GridSync,
    /// One launch for each anti-diagonal of tiles.
    Launches,
}

/// A GPU that the driver reports.
#[derive(Debug)]
#[non_exhaustive]
pub struct Gpu {
    /// Its number, for [`Options::device`](crate::Options::device).
    pub ordinal: usize,
    /// Its product name.
    pub name: String,
    /// Its compute capability, major and minor.
    pub capability: (u32, u32),
    /// Its streaming multiprocessors.
    pub multiprocessors: usize,
    /// Its memory in bytes.
    pub memory: usize,
    /// How many blocks of the kernel for long DNA pairs fit on it at once, or why it cannot be used.
    pub resident_blocks: Result<usize>,
}

/// Lists the GPUs.
///
/// # Errors
/// [`Error::NoGpu`] says why there are none.
pub fn gpus() -> Result<Vec<Gpu>> {
    Err(Error::NoGpu("this build has no GPU back end".into()))
}

pub(crate) enum GpuBackend {}
pub(crate) enum Queue {}

impl GpuBackend {
    pub fn open(_: usize, _: Schedule, _: Option<usize>) -> Result<Self> {
        Err(Error::NoGpu("this build has no GPU back end".into()))
    }
    pub fn name(&self) -> &str {
        match *self {}
    }
    pub fn free_at_start(&self) -> usize {
        match *self {}
    }
    pub fn with_queue<T>(&self, _: impl FnOnce(&mut Queue) -> Result<T>) -> (Result<T>, Usage) {
        match *self {}
    }
}

pub(crate) trait GpuRule: Recurrence {
    fn sweep_on_gpu(
        &self,
        queue: &mut Queue,
        _: &Sweep<'_, Self::Edge>,
        _: Option<TableSink<'_, Self::Edge>>,
    ) -> Result<Lattice<Self::Edge>> {
        match *queue {}
    }
    fn seconds_on_gpu(&self, _: &Rect, _: bool) -> f64 {
        0.0
    }
}
impl GpuRule for crate::problems::align::rule::Affine<'_> {}
impl<T: crate::Real> GpuRule for crate::problems::path::MinPlus<'_, T> {}
