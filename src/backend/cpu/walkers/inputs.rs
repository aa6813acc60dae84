//! What feeds the diagonal walker.

use fearless_simd::Simd;

use crate::backend::cpu::level::Lane;
use crate::grid::Rect;

/// Where the cells' own inputs come from. `fetch` and `input` must be `#[inline(always)]`.
pub(crate) trait CellInputs<S: Simd, T: Lane> {
    /// Turns to a new tile.
    fn begin(&mut self, tile: &Rect);

    /// Announces a block of as many steps as there are lanes.
    fn fetch(&mut self, first_step: usize);

    /// The input of vector `r`, at a step of the block. Lanes outside the tile may hold anything.
    fn input(&self, step: usize, r: usize) -> T::Vector<S>;
}
