//! A stencil's cell, and what a back end does with a grid of them.

use std::ops::Range;

use bytemuck::Pod;
use ndarray::ArrayViewMut2;

use crate::error::Result;
use crate::grid::{GpuView, GpuViewMut};

/// A cell and its neighbours.
#[derive(Clone, Copy)]
pub(crate) struct Neighbours<T> {
    pub north_west: T,
    pub north: T,
    pub west: T,
    pub centre: T,
    pub east: T,
    pub south: T,
    pub south_east: T,
}

/// One cell's update. This plain form is the definition, which the vector and CUDA forms match bit for bit.
pub(crate) trait Stencil: Copy + Send + Sync + 'static {
    type Cell: Pod + PartialEq + Send + Sync;

    /// Whether sweeps take the four corners in turn, until a fixed point. Such a rule gives the same value for
    /// neighbours turned by half a circle, and its tiles are skipped while nothing around them changes.
    const TURNS: bool;
    /// Whether it reads north-west and south-east.
    const DIAGONAL: bool;
    /// The sweeps after which a change can have no further effect on the cells beside it.
    const MEMORY: u32 = 1 + Self::DIAGONAL as u32;

    /// `coefficient` is the cell's own, and never changes.
    fn update(&self, cells: Neighbours<Self::Cell>, coefficient: Self::Cell) -> Self::Cell;
}

/// A stencil that solves an equation.
pub(crate) trait Residual: Stencil {
    /// By how much the cell misses its equation: from 0 to infinity, and never NaN.
    fn residual(cells: Neighbours<Self::Cell>, coefficient: Self::Cell) -> f64;
}

/// The way that a sweep goes: each step is 1 or -1.
#[derive(Clone, Copy)]
pub(crate) struct Heading {
    pub row_step: i32,
    pub column_step: i32,
}

impl Heading {
    /// Sweeps count from 1, and go clockwise from the top left corner, so each uses the diagonal that the last did not.
    pub fn of(sweep: u64, turns: bool) -> Self {
        let corner = if turns { (sweep - 1) % 4 } else { 0 };
        let (row_step, column_step) = [(1, 1), (1, -1), (-1, -1), (-1, 1)][corner as usize];
        Self { row_step, column_step }
    }

    /// Which of `count` rows comes at `place` in the sweep. It is its own inverse.
    pub fn row(self, place: usize, count: usize) -> usize {
        if self.row_step > 0 { place } else { count - 1 - place }
    }

    pub fn column(self, place: usize, count: usize) -> usize {
        if self.column_step > 0 { place } else { count - 1 - place }
    }

    /// The distance to a neighbour in an array whose rows lie `pitch` apart.
    #[inline(always)]
    pub fn offset(self, south: isize, east: isize, pitch: usize) -> isize {
        south * self.row_step as isize * pitch as isize + east * self.column_step as isize
    }
}

/// Writes out one row of a grid, ring included. Row 0 is the ring's.
pub(crate) type RowSource<'a, T> = &'a (dyn Fn(usize, &mut [T]) + Sync);

/// Writes out one of a stencil's grids, ring included, so that a back end can build its own layout without another
/// whole copy.
#[derive(Clone, Copy)]
pub(crate) enum GridSource<'a, T> {
    Rows(RowSource<'a, T>),
    /// In a call whose arrays lie on a GPU. The cells start as zeros.
    Gpu(&'a (dyn Fn(&GpuViewMut<'_, T>) -> Result<()> + Sync)),
}

impl<'a, T> GridSource<'a, T> {
    /// For code that runs on the host, which the dispatcher never gives such a call.
    pub fn rows(self) -> RowSource<'a, T> {
        match self {
            Self::Rows(rows) => rows,
            Self::Gpu(_) => unreachable!("the host was given a grid on a GPU"),
        }
    }
}

/// What a back end loads.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a, T> {
    /// The interior's size, which is never 0.
    pub height: usize,
    pub width: usize,
    pub start: GridSource<'a, T>,
    pub coefficients: GridSource<'a, T>,
}

impl<T> Field<'_, T> {
    pub fn cells(&self) -> u64 {
        self.height as u64 * self.width as u64
    }
}

/// A loaded grid, on some back end.
pub(crate) trait Sweeper<R: Stencil> {
    /// Runs the next sweeps, which have these numbers.
    fn sweep(&mut self, sweeps: Range<u64>) -> Result<()>;

    /// The number of the last sweep that changed a cell, or 0. Only a rule that turns keeps it.
    fn last_change(&mut self) -> Result<u64>;

    /// The largest residual in the interior.
    fn residual(&mut self) -> Result<f64>
    where
        R: Residual;

    /// Fills `slab` with the rows from `first_row` on, ring included.
    fn read(&mut self, first_row: usize, slab: ArrayViewMut2<'_, R::Cell>) -> Result<()>;

    /// The whole grid and its ring, in a call whose arrays lie on a GPU.
    fn on_gpu(&self) -> Option<GpuView<'_, R::Cell>> {
        None
    }
}
