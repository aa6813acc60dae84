//! A cell that a front reaches, and what a back end does with a grid of them.

use bytemuck::Pod;

use super::rounds::{Round, Urgency};
use super::tiles::Tiles;
use crate::error::Result;
use crate::grid::{GpuView, GridSource};

/// One of a grid's arrays.
#[derive(Clone, Copy)]
pub(crate) enum Layer {
    /// What is solved for.
    Cells,
    /// What each cell's equation is given: a slowness or a mask.
    Coefficients,
    /// A model of the cells, for corrections to read.
    Guide,
}

/// One cell's update. This plain form is the definition, which the vector and CUDA forms match bit for bit.
pub(crate) trait Spread: Copy + Send + Sync + 'static {
    type Cell: Pod + PartialEq + Send + Sync;
    /// A pass that revises every coefficient from the cells and the guide around it.
    type Correction: Copy + Send + Sync;

    /// The value and the coefficient of a cell outside the grid. A cell with this coefficient never changes.
    const WALL: Self::Cell;

    /// `around` gives the cell that lies so far from this one.
    fn update(&self, around: impl Fn([isize; 3]) -> Self::Cell, coefficient: Self::Cell) -> Self::Cell;

    /// What it means to a `neighbour` with this `coefficient` that a cell has changed from `old` to `new`.
    fn stir(old: Self::Cell, new: Self::Cell, neighbour: Self::Cell, coefficient: Self::Cell) -> Urgency;

    /// A cell's new coefficient.
    fn correct(
        &self,
        correction: Self::Correction,
        around: impl Fn(Layer, [isize; 3]) -> Self::Cell,
        coefficient: Self::Cell,
    ) -> Self::Cell;
}

/// Grids of one shape that are solved side by side. Their cells are numbered row by row, one grid after another.
#[derive(Clone, Copy)]
pub(crate) struct Stack<'a> {
    pub tiles: &'a Tiles,
    pub grids: usize,
    /// Whether there will be corrections, which need a guide and a second solve.
    pub is_corrected: bool,
}

impl Stack<'_> {
    pub fn cells(&self) -> usize {
        self.grids.saturating_mul(self.tiles.cells())
    }

    pub fn guide_cells(&self) -> usize {
        if self.is_corrected { self.cells() } else { 0 }
    }

    pub fn bytes<T>(&self) -> usize {
        self.cells().saturating_mul((2 + usize::from(self.is_corrected)) * size_of::<T>())
    }
}

/// A stack on some back end.
pub(crate) trait Spreader<R: Spread> {
    fn load(&mut self, layer: Layer, grid: usize, source: GridSource<'_, R::Cell>) -> Result<()>;

    /// Makes walls of all cells but the `seeds`, which get their values for good.
    fn plant(&mut self, seeds: &[(usize, R::Cell)]) -> Result<()>;

    /// Settles each visit's tile. Gives the urgency for each side of each.
    fn visit(&mut self, round: &Round) -> Result<Vec<Urgency>>;

    fn correct(&mut self, grid: usize, correction: R::Correction) -> Result<()>;

    /// Fills `cells` from the one numbered `first`.
    fn read(&mut self, first: usize, cells: &mut [R::Cell]) -> Result<()>;

    /// All cells, if the host has them.
    fn on_host(&self) -> Option<&[R::Cell]> {
        None
    }

    /// All rows of all grids, in a call whose arrays lie on a GPU.
    fn on_gpu(&self) -> Option<GpuView<'_, R::Cell>> {
        None
    }
}
