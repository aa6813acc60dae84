//! Walks one tile of a stencil, an anti-diagonal at each step.
//!
//! Lane `l` of vector `r` owns row `l * DEPTH + r` of the sweep, and each row runs one column behind the row before.
//! So a cell's north and south neighbours are in the vectors beside its own, and only two vectors a step shift their
//! lanes. A lane outside its row's cells passes on what it loaded, so the tile's ends need no code of their own.
//!
//! A rule that does not turn has its tiles stored as those very vectors. For one that does, runs of each row are loaded
//! whole and transposed, as in `skewed.rs`, and stored likewise. Beyond the halo a run reaches the far end of another
//! row, whose own lane is a tile's width away, so writing that back does no harm.

use fearless_simd::{Select, Simd, SimdBase, SimdMask};

use super::super::level::Lane;
use super::super::skewed::{MOST_LANES, prefetch, transpose};
use super::tile::{Tile, TileShape};
use crate::grid::stencil::{Heading, Neighbours, Stencil};

pub(crate) trait Walker<T>: Sync {
    /// The tiles that it wants in a grid of `width` columns.
    fn shape(&self, width: usize) -> TileShape;

    /// Sweeps the tile. For a rule that turns, says whether that changed a cell.
    fn walk(&self, tile: Tile<'_, T>) -> bool;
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

/// `DEPTH` vectors make a step, which hides the latency of one.
pub(super) struct Wavefront<S, R, const DEPTH: usize> {
    pub simd: S,
    pub rule: R,
}

impl<S: Simd, R: VectorStencil, const DEPTH: usize> Walker<R::Cell> for Wavefront<S, R, DEPTH> {
    fn shape(&self, width: usize) -> TileShape {
        // A run may overhang its row by a strip's height and more, and must stay within the halo's rows.
        let narrowest = Self::ROWS + 2 * Self::LANES + 4;
        let columns = width.div_ceil(width.div_ceil(R::TILE_COLUMNS)).max(narrowest);
        TileShape { rows: Self::ROWS, columns, skewed_for: (!R::TURNS).then_some(Self::LANES) }
    }

    fn walk(&self, tile: Tile<'_, R::Cell>) -> bool {
        self.simd.vectorize(
            #[inline(always)]
            || self.walk_lanes(tile),
        )
    }
}

/// Where the cells of a tile that is stored row by row are, as a sweep sees them.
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

impl<S: Simd, R: VectorStencil, const DEPTH: usize> Wavefront<S, R, DEPTH> {
    const LANES: usize = Vector::<R, S>::LEN;
    const ROWS: usize = Self::LANES * DEPTH;

    #[inline(always)]
    fn walk_lanes(&self, tile: Tile<'_, R::Cell>) -> bool {
        let Tile { shape, cells, coefficients, extent: (height, width), heading } = tile;
        let (simd, pitch) = (self.simd, shape.pitch());
        // A constant, for a rule that does not turn.
        let heading = if R::TURNS { heading } else { Heading::of::<R>(1) };
        let first_column = heading.column(0, width);
        let at = Addresses {
            origin: ((1 + heading.row(0, Self::ROWS)) * pitch + 1 + first_column) as isize
                + heading.offset(0, -1, pitch),
            row: heading.offset(1, -1, pitch),
            step: heading.offset(0, 1, pitch),
        };
        // Row `i` is updated in the steps after `i`, up to `i + width`.
        let before = self.by_row(|i| R::Cell::of(i as i32));
        let last = self.by_row(|i| {
            R::Cell::of(if heading.row(i, Self::ROWS) < height { (i + width) as i32 } else { 0 })
        });
        let [mut centre, mut east] = [before; 2];
        for (vectors, step) in [(&mut centre, 0), (&mut east, 1)] {
            *vectors = if R::TURNS {
                self.by_row(|i| cells[at.of(i as isize, step)])
            } else {
                self.stored(cells, step)
            };
        }
        let [first_edge, last_edge] = [1, Self::ROWS].map(|i| shape.edge(i).start + 1 - i);
        let [top, bottom] = [0, Self::ROWS + 1].map(|i| shape.row(i).start);
        let (mut west, mut north_west, mut south) = (centre, centre, centre);
        let mut changed = centre[0].simd_lt(centre[0]);
        let (mut now, one) =
            (Vector::<R, S>::splat(simd, R::Cell::of(0)), Vector::<R, S>::splat(simd, R::Cell::of(1)));
        let [mut ahead, mut own, mut updated] = [[centre; MOST_LANES]; 3];

        for first_step in (0..Self::ROWS + width).step_by(Self::LANES) {
            if R::TURNS {
                Self::prefetch_next(shape, [cells, coefficients], at, first_step);
                self.load(&mut ahead, cells, at, first_step + 2);
                self.load(&mut own, coefficients, at, first_step);
            }
            for k in 0..Self::LANES {
                let (step, slot) = (first_step + k, heading.column(k, Self::LANES) % MOST_LANES);
                let (far_east, coefficient, above, below) = match R::TURNS {
                    true => (
                        ahead[slot],
                        own[slot],
                        at.of(-1, step.wrapping_sub(1)),
                        at.of(Self::ROWS as isize, step + 2),
                    ),
                    false => (
                        self.stored(cells, step + 2),
                        self.stored(coefficients, step),
                        top + step,
                        bottom + step + 2 - Self::ROWS,
                    ),
                };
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
                    let inside = now.simd_gt(before[r]) & now.simd_le(last[r]);
                    west[r] = inside.select(self.rule.update_lanes(simd, around, coefficient[r]), centre[r]);
                    if R::TURNS {
                        changed |= west[r].simd_ne(centre[r]);
                    }
                }
                if R::TURNS {
                    updated[slot] = west;
                } else {
                    let places = cells[step * Self::ROWS..][..Self::ROWS].chunks_exact_mut(Self::LANES);
                    for (vector, place) in west.iter().zip(places) {
                        vector.store_slice(place);
                    }
                    cells[first_edge + step] = west[0][0];
                    cells[last_edge + step] = west[DEPTH - 1][Self::LANES - 1];
                }
                (north_west, centre, east, south, now) = (north, east, far_east, south_east, now + one);
            }
            if R::TURNS && changed.any_true() {
                self.store(&updated, cells, at, first_step);
            }
        }
        changed.any_true()
    }

    #[inline(always)]
    fn by_row(&self, value: impl Fn(usize) -> R::Cell) -> [Vector<R, S>; DEPTH] {
        let mut vectors = [Vector::<R, S>::splat(self.simd, R::Cell::LOWEST); DEPTH];
        for (r, vector) in vectors.iter_mut().enumerate() {
            for (lane, cell) in vector.as_mut_slice().iter_mut().enumerate() {
                *cell = value(lane * DEPTH + r);
            }
        }
        vectors
    }

    /// One step of a tile that is stored skewed.
    #[inline(always)]
    fn stored(&self, cells: &[R::Cell], step: usize) -> [Vector<R, S>; DEPTH] {
        let mut vectors = [Vector::<R, S>::splat(self.simd, R::Cell::LOWEST); DEPTH];
        for (vector, run) in
            vectors.iter_mut().zip(cells[step * Self::ROWS..][..Self::ROWS].chunks_exact(Self::LANES))
        {
            *vector = SimdBase::from_slice(self.simd, run);
        }
        vectors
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
    fn load(
        &self,
        block: &mut [[Vector<R, S>; DEPTH]; MOST_LANES],
        from: &[R::Cell],
        at: Addresses,
        first_step: usize,
    ) {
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
    fn store(
        &self,
        block: &[[Vector<R, S>; DEPTH]; MOST_LANES],
        to: &mut [R::Cell],
        at: Addresses,
        first_step: usize,
    ) {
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
