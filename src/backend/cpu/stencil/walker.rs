//! Sweeps one tile, an anti-diagonal at each step.
//!
//! Lane `l` of vector `r` owns row `l * DEPTH + r`, and each row runs one column behind the row before. So a cell's north
//! and south neighbours are in the vectors beside its own, and only two vectors a step shift their lanes. The `DEPTH`
//! vectors of a step hide each other's latency. A tile is stored as these vectors, step by step, so a cell's old
//! neighbours are plain loads, and only the new ones stay in registers.

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase};

use super::tile::{SkewedParts, StencilTile, TileShape};
use crate::backend::cpu::level::{FloatLane, VectorLevel, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::grid::stencil::Neighbours;
use crate::rules::float::Float;
use crate::rules::sor::SorRule;

/// Wide tiles spend less on their ends.
const TILE_COLUMNS: usize = 512;

pub(crate) trait SorWalker<T>: Sync {
    /// The tiles that it wants in an interior of `width` columns.
    fn shape(&self, width: usize) -> TileShape;

    /// Adds to a tile's `loads` what the tiles of the planes before and after give to the tile between them.
    fn load_in_plane(&self, planes: [&[T]; 3], loads: &[T], sums: &mut [T]);

    fn walk(&self, tile: StencilTile<'_, T>);

    /// The tile's largest residual. It may overwrite the tile's edges.
    fn residual(&self, tile: StencilTile<'_, T>) -> f64;
}

pub(in crate::backend::cpu) fn walker<T: Float + FloatLane>(
    rule: SorRule<T>,
    cpu: &Cpu,
) -> Box<dyn SorWalker<T>> {
    // Two vectors of 512 bits already use all that the last-level cache delivers.
    match cpu.level {
        VectorLevel::Avx512 => with_simd!(cpu.token, simd => Box::new(Walker::<_, T, 2> { simd, rule })),
        _ => with_simd!(cpu.token, simd => Box::new(Walker::<_, T, 4> { simd, rule })),
    }
}

struct Walker<S, T, const DEPTH: usize> {
    simd: S,
    rule: SorRule<T>,
}

/// What a walk does with each cell.
const UPDATE: u8 = 0;
const UPDATE_GENERAL: u8 = 1;
const MEASURE: u8 = 2;

impl<S: Simd, T: Float + FloatLane, const DEPTH: usize> SorWalker<T> for Walker<S, T, DEPTH> {
    /// The tiles of a strip are equally wide.
    fn shape(&self, width: usize) -> TileShape {
        TileShape {
            rows: Self::ROWS,
            columns: width.div_ceil(width.div_ceil(TILE_COLUMNS)),
            lanes: Self::LANES,
        }
    }

    fn load_in_plane(&self, planes: [&[T]; 3], loads: &[T], sums: &mut [T]) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let [before, own, after] = planes;
                for (at, sum) in (0..).step_by(Self::LANES).zip(sums.chunks_exact_mut(Self::LANES)) {
                    let column =
                        [self.vector(&before[at..]), self.vector(&own[at..]), self.vector(&after[at..])];
                    self.rule.load_in_plane::<_, S>(column, self.vector(&loads[at..])).store_slice(sum);
                }
            },
        );
    }

    fn walk(&self, tile: StencilTile<'_, T>) {
        self.simd.vectorize(
            #[inline(always)]
            || match self.rule.is_general {
                true => self.walk_lanes::<UPDATE_GENERAL>(tile),
                false => self.walk_lanes::<UPDATE>(tile),
            },
        );
    }

    fn residual(&self, tile: StencilTile<'_, T>) -> f64 {
        self.simd.vectorize(
            #[inline(always)]
            || self.walk_lanes::<MEASURE>(tile).reduce_max().into(),
        )
    }
}

/// A walk in progress.
struct Walk<'a, S: Simd, T: FloatLane, const DEPTH: usize> {
    tile: SkewedParts<'a, T>,
    loads: &'a [T],
    /// A lane has cells in the steps after the first of these, up to the second.
    steps: [[T::Floats<S>; DEPTH]; 2],
    /// The cells of the last step.
    west: [T::Floats<S>; DEPTH],
    residuals: T::Floats<S>,
}

impl<S: Simd, T: Float + FloatLane, const DEPTH: usize> Walker<S, T, DEPTH> {
    const LANES: usize = T::Floats::<S>::LEN;
    const ROWS: usize = Self::LANES * DEPTH;

    /// Returns each lane's largest residual, if it measures.
    #[inline(always)]
    fn walk_lanes<const TASK: u8>(&self, tile: StencilTile<'_, T>) -> T::Floats<S> {
        let StencilTile { shape, cells, loads, extent: (height, width) } = tile;
        let steps = [self.by_row(|i| i), self.by_row(|i| if i < height { i + width } else { 0 })];
        let (west, residuals) = (self.load(cells), self.splat(0));
        let mut walk = Walk { tile: shape.split(cells), loads, steps, west, residuals };
        let whole = Self::ROWS..if height == Self::ROWS { Self::ROWS.max(width + 1) } else { Self::ROWS };
        self.walk_steps::<TASK, true>(&mut walk, 1..whole.start);
        self.walk_steps::<TASK, false>(&mut walk, whole.clone());
        self.walk_steps::<TASK, true>(&mut walk, whole.end..Self::ROWS + width);
        walk.residuals
    }

    /// `RAGGED` allows lanes that are outside their row's cells, which pass on what they loaded.
    #[inline(always)]
    fn walk_steps<const TASK: u8, const RAGGED: bool>(
        &self,
        walk: &mut Walk<'_, S, T, DEPTH>,
        steps: Range<usize>,
    ) {
        let Walk { tile, loads, steps: [idle_until, last_step], west, residuals } = walk;
        // A copy stays in registers.
        let rule = self.rule;
        let beside = tile.above[steps.clone()].iter().zip(&tile.below[steps.clone()]);
        let edges = tile.first_row[steps.clone()].iter_mut().zip(&mut tile.last_row[steps.clone()]);
        let loads = loads[steps.start * Self::ROWS..].chunks_exact(Self::ROWS);
        for (((step, loads), (&above, &below)), edges) in steps.zip(loads).zip(beside).zip(edges) {
            let (here, next) = tile.vectors[step * Self::ROWS..][..2 * Self::ROWS].split_at_mut(Self::ROWS);
            let (centre, east, load, now) =
                (self.load(here), self.load(next), self.load(loads), self.splat(step));
            let mut north = west[DEPTH - 1].shift_elements_right::<1>(above);
            for (r, place) in here.chunks_exact_mut(Self::LANES).enumerate() {
                let south = if r + 1 < DEPTH { east[r + 1] } else { east[0].shift_elements_left::<1>(below) };
                let around = Neighbours { north, west: west[r], centre: centre[r], east: east[r], south };
                let is_inside = now.simd_gt(idle_until[r]) & now.simd_le(last_step[r]);
                let mut cell = centre[r];
                if TASK == MEASURE {
                    let larger = residuals.max(rule.residual::<_, S>(around, load[r]));
                    *residuals = if RAGGED { is_inside.select(larger, *residuals) } else { larger };
                } else {
                    let updated = match TASK {
                        UPDATE => rule.update::<false, _, S>(around, load[r]),
                        _ => rule.update::<true, _, S>(around, load[r]),
                    };
                    cell = if RAGGED { is_inside.select(updated, cell) } else { updated };
                    cell.store_slice(place);
                }
                north = std::mem::replace(&mut west[r], cell);
            }
            (*edges.0, *edges.1) = (here[0], here[Self::ROWS - 1]);
        }
    }

    #[inline(always)]
    fn splat(&self, number: usize) -> T::Floats<S> {
        SimdBase::splat(self.simd, T::of(number as i32))
    }

    #[inline(always)]
    fn vector(&self, cells: &[T]) -> T::Floats<S> {
        SimdBase::from_slice(self.simd, &cells[..Self::LANES])
    }

    /// The vectors of a step, from a number for each row.
    #[inline(always)]
    fn by_row(&self, number: impl Fn(usize) -> usize) -> [T::Floats<S>; DEPTH] {
        let mut vectors = [self.splat(0); DEPTH];
        for (r, vector) in vectors.iter_mut().enumerate() {
            for (lane, cell) in vector.as_mut_slice().iter_mut().enumerate() {
                *cell = T::of(number(lane * DEPTH + r) as i32);
            }
        }
        vectors
    }

    /// The step with which `cells` begin.
    #[inline(always)]
    fn load(&self, cells: &[T]) -> [T::Floats<S>; DEPTH] {
        let mut vectors = [self.splat(0); DEPTH];
        for (vector, run) in vectors.iter_mut().zip(cells[..Self::ROWS].chunks_exact(Self::LANES)) {
            *vector = self.vector(run);
        }
        vectors
    }
}
