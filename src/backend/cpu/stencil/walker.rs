//! What the two walkers of a stencil's tile share. Both take an anti-diagonal at each step.
//!
//! Lane `l` of vector `r` owns row `l * DEPTH + r` of the sweep, and each row runs one column behind the row before.
//! So a cell's north and south neighbours are in the vectors beside its own, and only two vectors a step shift their
//! lanes. The `DEPTH` vectors of a step hide each other's latency. A lane outside its row's cells passes on what it
//! loaded.

use fearless_simd::{Simd, SimdBase};

use super::tile::{StencilTile, TileShape};
use crate::backend::cpu::level::Lane;
use crate::grid::stencil::{Heading, Neighbours, Stencil};

pub(crate) trait StencilWalker<T>: Sync {
    /// The tiles that it wants in a grid of `width` columns.
    fn shape(&self, width: usize) -> TileShape;

    /// Sweeps the tile. For a rule that turns, says whether that changed a cell.
    fn walk(&self, tile: StencilTile<'_, T>) -> bool;

    /// The tile's largest residual. It may overwrite the tile's edges.
    fn residual(&self, _: StencilTile<'_, T>) -> f64 {
        unreachable!("only rules that do not turn have a residual")
    }
}

pub(super) type Vector<R, S> = <<R as Stencil>::Cell as Lane>::Vector<S>;

pub(super) trait VectorStencil: Stencil<Cell: Lane> {
    /// Wide tiles spend less on their ends, and narrow ones are skipped more often.
    const TILE_COLUMNS: usize;

    fn update_lanes<S: Simd>(
        &self,
        simd: S,
        cells: Neighbours<Vector<Self, S>>,
        coefficient: Vector<Self, S>,
    ) -> Vector<Self, S>;
}

/// The tiles of a strip are equally wide.
pub(super) fn tile_columns<R: VectorStencil>(width: usize) -> usize {
    width.div_ceil(width.div_ceil(R::TILE_COLUMNS))
}

/// When each lane has a cell to update: row `i` in the steps after `i`, up to `i + width`.
pub(super) struct LaneSteps<S: Simd, T: Lane, const DEPTH: usize> {
    before: [T::Vector<S>; DEPTH],
    last: [T::Vector<S>; DEPTH],
}

impl<S: Simd, T: Lane, const DEPTH: usize> LaneSteps<S, T, DEPTH> {
    #[inline(always)]
    pub fn new(simd: S, (height, width): (usize, usize), heading: Heading) -> Self {
        let is_there = |i| heading.row(i, T::Vector::<S>::LEN * DEPTH) < height;
        Self {
            before: by_row(simd, |i| T::of(i as i32)),
            last: by_row(simd, |i| T::of(if is_there(i) { (i + width) as i32 } else { 0 })),
        }
    }

    #[inline(always)]
    pub fn is_inside(&self, r: usize, step: T::Vector<S>) -> <T::Vector<S> as SimdBase<S>>::Mask {
        step.simd_gt(self.before[r]) & step.simd_le(self.last[r])
    }
}

/// The vectors of a step, from a value for each row.
#[inline(always)]
pub(super) fn by_row<S: Simd, T: Lane, const DEPTH: usize>(
    simd: S,
    value: impl Fn(usize) -> T,
) -> [T::Vector<S>; DEPTH] {
    let mut vectors = [T::Vector::splat(simd, T::LOWEST); DEPTH];
    for (r, vector) in vectors.iter_mut().enumerate() {
        for (lane, cell) in vector.as_mut_slice().iter_mut().enumerate() {
            *cell = value(lane * DEPTH + r);
        }
    }
    vectors
}
