//! The walker for a rule whose sweeps turn, and whose tiles are therefore stored row by row.
//!
//! Runs of each row are loaded whole and transposed into the [walker's vectors](super::walker), as in `skewed.rs`, and
//! stored likewise. Beyond the halo a run reaches the far end of another row, whose own lane is a tile's width away, so
//! writing that back does no harm.

use fearless_simd::{Select, Simd, SimdBase, SimdMask};

use super::tile::{StencilTile, TileShape};
use super::walker::{LaneSteps, StencilWalker, Vector, VectorStencil, by_row, tile_columns};
use crate::backend::cpu::level::Lane;
use crate::backend::cpu::walkers::skewed::{MOST_LANES, prefetch, transpose};
use crate::grid::stencil::Neighbours;

pub(super) struct Turning<S, R, const DEPTH: usize> {
    pub simd: S,
    pub rule: R,
}

impl<S: Simd, R: VectorStencil, const DEPTH: usize> StencilWalker<R::Cell> for Turning<S, R, DEPTH> {
    fn shape(&self, width: usize) -> TileShape {
        // A run may overhang its row by a strip's height and more, and must stay within the halo's rows.
        let narrowest = Self::ROWS + 2 * Self::LANES + 4;
        TileShape { rows: Self::ROWS, columns: tile_columns::<R>(width).max(narrowest), skewed_for: None }
    }

    fn walk(&self, tile: StencilTile<'_, R::Cell>) -> bool {
        self.simd.vectorize(
            #[inline(always)]
            || self.walk_lanes(tile),
        )
    }
}

/// The vectors of as many steps as there are lanes.
type Block<R, S, const DEPTH: usize> = [[Vector<R, S>; DEPTH]; MOST_LANES];

/// Where the cells of a tile are, as a sweep sees them.
#[derive(Clone, Copy)]
struct Addresses {
    /// Of the halo's cell that is west of the first.
    origin: isize,
    /// From one lane's cell to that of the next row at the same step, and to its own at the next step.
    row: isize,
    step: isize,
}

impl Addresses {
    #[inline(always)]
    fn of(self, row: isize, step: usize) -> usize {
        (self.origin + row * self.row + step as isize * self.step) as usize
    }
}

impl<S: Simd, R: VectorStencil, const DEPTH: usize> Turning<S, R, DEPTH> {
    const LANES: usize = Vector::<R, S>::LEN;
    const ROWS: usize = Self::LANES * DEPTH;

    #[inline(always)]
    fn walk_lanes(&self, tile: StencilTile<'_, R::Cell>) -> bool {
        let StencilTile { shape, cells, coefficients, extent: (height, width), heading } = tile;
        let (simd, pitch) = (self.simd, shape.pitch());
        let first_column = heading.column(0, width);
        let at = Addresses {
            origin: ((1 + heading.row(0, Self::ROWS)) * pitch + 1 + first_column) as isize
                + heading.offset(0, -1, pitch),
            row: heading.offset(1, -1, pitch),
            step: heading.offset(0, 1, pitch),
        };
        let schedule = LaneSteps::<S, R::Cell, DEPTH>::new(simd, (height, width), heading);
        let mut centre = by_row::<S, R::Cell, DEPTH>(simd, |i| cells[at.of(i as isize, 0)]);
        let mut east = by_row::<S, R::Cell, DEPTH>(simd, |i| cells[at.of(i as isize, 1)]);
        let (mut west, mut north_west, mut south) = (centre, centre, centre);
        let mut changed = centre[0].simd_lt(centre[0]);
        let (mut now, one) =
            (Vector::<R, S>::splat(simd, R::Cell::of(0)), Vector::<R, S>::splat(simd, R::Cell::of(1)));
        let [mut ahead, mut own, mut updated] = [[centre; MOST_LANES]; 3];

        for first_step in (0..Self::ROWS + width).step_by(Self::LANES) {
            Self::prefetch_next(shape, [cells, coefficients], at, first_step);
            self.load(&mut ahead, cells, at, first_step + 2);
            self.load(&mut own, coefficients, at, first_step);
            for k in 0..Self::LANES {
                let (step, slot) = (first_step + k, heading.column(k, Self::LANES) % MOST_LANES);
                let (far_east, coefficient) = (ahead[slot], own[slot]);
                let (above, below) = (at.of(-1, step.wrapping_sub(1)), at.of(Self::ROWS as isize, step + 2));
                let halo = |index: usize| cells.get(index).copied().unwrap_or(R::Cell::LOWEST);
                let (mut north, mut south_east) = (west, far_east);
                north[0] = west[DEPTH - 1].shift_elements_right::<1>(halo(above));
                south_east[DEPTH - 1] = far_east[0].shift_elements_left::<1>(halo(below));
                for r in 1..DEPTH {
                    (north[r], south_east[r - 1]) = (west[r - 1], far_east[r]);
                }
                for r in 0..DEPTH {
                    let around = Neighbours {
                        north_west: north_west[r],
                        north: north[r],
                        west: west[r],
                        centre: centre[r],
                        east: east[r],
                        south: south[r],
                        south_east: south_east[r],
                    };
                    let inside = schedule.is_inside(r, now);
                    west[r] = inside.select(self.rule.update_lanes(simd, around, coefficient[r]), centre[r]);
                    changed |= west[r].simd_ne(centre[r]);
                }
                updated[slot] = west;
                (north_west, centre, east, south, now) = (north, east, far_east, south_east, now + one);
            }
            if changed.any_true() {
                self.store(&updated, cells, at, first_step);
            }
        }
        changed.any_true()
    }

    /// Asks for this block's share of the tile that comes next.
    #[inline(always)]
    fn prefetch_next(shape: TileShape, arrays: [&[R::Cell]; 2], at: Addresses, first_step: usize) {
        for array in arrays {
            let share = array
                .as_ptr()
                .wrapping_offset(at.step * shape.len() as isize)
                .wrapping_add(first_step * Self::ROWS);
            for line in (0..Self::LANES * Self::ROWS * size_of::<R::Cell>()).step_by(64) {
                prefetch(share.cast::<i8>().wrapping_add(line));
            }
        }
    }

    /// The memory that a row passes in the block of steps from `first_step`.
    #[inline(always)]
    fn run(at: Addresses, row: usize, first_step: usize) -> std::ops::Range<usize> {
        let start = at.of(row as isize, first_step + if at.step < 0 { Self::LANES - 1 } else { 0 });
        start..start + Self::LANES
    }

    /// A block's steps lie in the order of memory, which is backwards in a sweep from the right.
    #[inline(always)]
    fn load(&self, block: &mut Block<R, S, DEPTH>, from: &[R::Cell], at: Addresses, first_step: usize) {
        for r in 0..DEPTH {
            let mut square = [block[0][0]; MOST_LANES];
            for (lane, run) in square[..Self::LANES].iter_mut().enumerate() {
                *run = SimdBase::from_slice(self.simd, &from[Self::run(at, lane * DEPTH + r, first_step)]);
            }
            for (step, &vector) in block.iter_mut().zip(&transpose(square)[..Self::LANES]) {
                step[r] = vector;
            }
        }
    }

    #[inline(always)]
    fn store(&self, block: &Block<R, S, DEPTH>, to: &mut [R::Cell], at: Addresses, first_step: usize) {
        for r in 0..DEPTH {
            let mut square = [block[0][0]; MOST_LANES];
            for (vector, step) in square[..Self::LANES].iter_mut().zip(block) {
                *vector = step[r];
            }
            for (lane, run) in transpose(square)[..Self::LANES].iter().enumerate() {
                run.store_slice(&mut to[Self::run(at, lane * DEPTH + r, first_step)]);
            }
        }
    }
}
