//! A grid to relax, and what a back end does with it.

use ndarray::{ArrayViewMut2, Ix3};

use crate::error::Result;
use crate::grid::{GpuView, GridSource};

/// A cell and its neighbours in its plane.
#[derive(Clone, Copy)]
pub(crate) struct Neighbours<T> {
    pub north: T,
    pub west: T,
    pub centre: T,
    pub east: T,
    pub south: T,
}

/// A grid's shape, ring included. A matrix has one plane, and none of the ring before or after it.
#[derive(Clone, Copy)]
pub(crate) struct Ringed(pub [usize; 3]);

impl Ringed {
    pub fn is_volume(self) -> bool {
        self.0[0] > 1
    }

    /// The first plane of the interior.
    pub fn first_plane(self) -> usize {
        usize::from(self.is_volume())
    }

    /// Never empty, in a grid that a back end is given.
    pub fn interior(self) -> [usize; 3] {
        let [planes, rows, columns] = self.0;
        [planes - 2 * self.first_plane(), rows - 2, columns - 2]
    }

    /// In the interior.
    pub fn cells(self) -> u64 {
        self.interior().iter().product::<usize>() as u64
    }
}

/// What a back end loads.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a, T> {
    pub shape: Ringed,
    pub start: GridSource<'a, T>,
    pub loads: GridSource<'a, T>,
}

#[derive(Clone, Copy)]
pub(crate) enum Layer {
    Cells,
    Loads,
}

/// A loaded grid, on some back end.
pub(crate) trait Sweeper<T> {
    fn sweep(&mut self, count: u64) -> Result<()>;

    /// The largest residual in the interior.
    fn residual(&mut self) -> Result<f64>;

    /// Fills `rows` from the `first` plane and row on, ring included. They lie within that plane.
    fn read(&mut self, layer: Layer, first: [usize; 2], rows: ArrayViewMut2<'_, T>) -> Result<()>;

    /// The cells and their ring, in a call whose arrays lie on a GPU.
    fn on_gpu(&self) -> Option<GpuView<'_, T, Ix3>> {
        None
    }
}
