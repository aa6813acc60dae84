//! The walker for a rule whose sweeps never turn. Its tiles are stored as the [walker's vectors](super::walker), step
//! by step, so a cell's old neighbours are plain loads, and only the new ones stay in registers.

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase};

use super::tile::{SkewedParts, StencilTile, TileShape};
use super::walker::{LaneSteps, StencilWalker, Vector, VectorStencil, tile_columns};
use crate::backend::cpu::level::Lane;
use crate::grid::stencil::{Neighbours, Residual};

/// The vector form of a [`Residual`].
pub(super) trait VectorResidual: VectorStencil + Residual<Cell: Into<f64>> {
    fn residual_lanes<S: Simd>(
        simd: S,
        cells: Neighbours<Vector<Self, S>>,
        coefficient: Vector<Self, S>,
    ) -> Vector<Self, S>;
}

pub(super) struct Straight<S, R, const DEPTH: usize> {
    pub simd: S,
    pub rule: R,
}

impl<S: Simd, R: VectorResidual, const DEPTH: usize> StencilWalker<R::Cell> for Straight<S, R, DEPTH> {
    fn shape(&self, width: usize) -> TileShape {
        const { assert!(!R::TURNS && !R::DIAGONAL) };
        TileShape { rows: Self::ROWS, columns: tile_columns::<R>(width), skewed_for: Some(Self::LANES) }
    }

    fn walk(&self, tile: StencilTile<'_, R::Cell>) -> bool {
        self.simd.vectorize(
            #[inline(always)]
            || self.walk_lanes::<false>(tile),
        );
        false
    }

    fn residual(&self, tile: StencilTile<'_, R::Cell>) -> f64 {
        self.simd.vectorize(
            #[inline(always)]
            || self.walk_lanes::<true>(tile).reduce_max().into(),
        )
    }
}

/// A walk in progress.
struct Walk<'a, S: Simd, T: Lane, const DEPTH: usize> {
    tile: SkewedParts<'a, T>,
    coefficients: &'a [T],
    schedule: LaneSteps<S, T, DEPTH>,
    /// The cells of the last step.
    west: [T::Vector<S>; DEPTH],
    residuals: T::Vector<S>,
}

impl<S: Simd, R: VectorResidual, const DEPTH: usize> Straight<S, R, DEPTH> {
    const LANES: usize = Vector::<R, S>::LEN;
    const ROWS: usize = Self::LANES * DEPTH;

    /// With `MEASURE`, it leaves the cells as they are, and returns each lane's largest residual.
    #[inline(always)]
    fn walk_lanes<const MEASURE: bool>(&self, tile: StencilTile<'_, R::Cell>) -> Vector<R, S> {
        let StencilTile { shape, cells, coefficients, extent, heading } = tile;
        let (schedule, (height, width)) = (LaneSteps::new(self.simd, extent, heading), extent);
        let (west, residuals) = (self.load(cells), self.splat(0));
        let mut walk =
            Walk { tile: shape.split(Self::LANES, cells), coefficients, schedule, west, residuals };
        let whole = Self::ROWS..if height == Self::ROWS { Self::ROWS.max(width + 1) } else { Self::ROWS };
        self.walk_steps::<MEASURE, true>(&mut walk, 1..whole.start);
        self.walk_steps::<MEASURE, false>(&mut walk, whole.clone());
        self.walk_steps::<MEASURE, true>(&mut walk, whole.end..Self::ROWS + width);
        walk.residuals
    }

    /// `RAGGED` allows lanes that are outside their row's cells.
    #[inline(always)]
    fn walk_steps<const MEASURE: bool, const RAGGED: bool>(
        &self,
        walk: &mut Walk<'_, S, R::Cell, DEPTH>,
        steps: Range<usize>,
    ) {
        let Walk { tile, coefficients, schedule, west, residuals } = walk;
        // A copy stays in registers.
        let rule = self.rule;
        let beside = tile.above[steps.clone()].iter().zip(&tile.below[steps.clone()]);
        let edges = tile.first_row[steps.clone()].iter_mut().zip(&mut tile.last_row[steps.clone()]);
        let coefficients = coefficients[steps.start * Self::ROWS..].chunks_exact(Self::ROWS);
        for (((step, coefficients), (&above, &below)), edges) in
            steps.zip(coefficients).zip(beside).zip(edges)
        {
            let (here, next) = tile.vectors[step * Self::ROWS..][..2 * Self::ROWS].split_at_mut(Self::ROWS);
            let (centre, east, coefficient) = (self.load(here), self.load(next), self.load(coefficients));
            let mut north = west[DEPTH - 1].shift_elements_right::<1>(above);
            for (r, place) in here.chunks_exact_mut(Self::LANES).enumerate() {
                let south = if r + 1 < DEPTH { east[r + 1] } else { east[0].shift_elements_left::<1>(below) };
                let (centre, east) = (centre[r], east[r]);
                // No rule here reads the corners.
                let around = Neighbours {
                    north,
                    west: west[r],
                    centre,
                    east,
                    south,
                    north_west: centre,
                    south_east: centre,
                };
                let is_inside = schedule.is_inside(r, self.splat(step));
                let mut cell = centre;
                if MEASURE {
                    let larger = residuals.max(R::residual_lanes(self.simd, around, coefficient[r]));
                    *residuals = if RAGGED { is_inside.select(larger, *residuals) } else { larger };
                } else {
                    let updated = rule.update_lanes(self.simd, around, coefficient[r]);
                    cell = if RAGGED { is_inside.select(updated, centre) } else { updated };
                    cell.store_slice(place);
                }
                north = std::mem::replace(&mut west[r], cell);
            }
            (*edges.0, *edges.1) = (here[0], here[Self::ROWS - 1]);
        }
    }

    #[inline(always)]
    fn splat(&self, number: usize) -> Vector<R, S> {
        SimdBase::splat(self.simd, R::Cell::of(number as i32))
    }

    /// The step with which `cells` begin.
    #[inline(always)]
    fn load(&self, cells: &[R::Cell]) -> [Vector<R, S>; DEPTH] {
        let mut vectors = [Vector::<R, S>::splat(self.simd, R::Cell::LOWEST); DEPTH];
        for (vector, run) in vectors.iter_mut().zip(cells[..Self::ROWS].chunks_exact(Self::LANES)) {
            *vector = SimdBase::from_slice(self.simd, run);
        }
        vectors
    }
}
