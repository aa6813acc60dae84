//! Many pairs of series, a pair to a lane. One series of `x` meets as many of `y` as there are lanes, so no lane waits
//! for another, nothing is shifted, and short series fill the vectors as well as long ones.

use fearless_simd::{Simd, SimdBase};
use ndarray::{ArrayView1, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::dtw::RaiseToMin;
use super::min_plus::AddToMin;
use crate::backend::cpu::level::{FloatLane, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::strips::CELLS_BETWEEN_REPORTS;
use crate::backend::cpu::walkers::diagonal::VectorRule;
use crate::error::Result;
use crate::grid::{Around, Band, Monitor, Rect};
use crate::rules::dtw::{DtwPairs, Measure};

/// Rows in a strip. They stay in registers, so a row goes through memory only once in so many.
const ROWS: usize = 4;
/// A task transposes its series of `y` once, for this many of `x`.
const SERIES_IN_A_TASK: usize = 16;
/// Past this length the transposed series leave the cache, and one pair fills the lanes by itself.
const LONGEST_SERIES: usize = 4096;

impl Cpu {
    pub fn suits_lanes<T>(&self, pairs: &DtwPairs<'_, T>) -> bool {
        pairs.grid().longer_side() <= LONGEST_SERIES
            && 2 * pairs.x.nrows().max(pairs.y.nrows()) >= self.lanes::<T>()
    }
}

/// Fills `cells` with the last cell of each pair's grid.
pub(crate) fn solve<T: FloatLane>(
    pairs: &DtwPairs<'_, T>,
    cpu: &Cpu,
    mut cells: ArrayViewMut2<'_, T>,
    monitor: &Monitor,
) -> Result<()> {
    let lanes = cpu.lanes::<T>();
    if pairs.y.nrows() < lanes.min(pairs.x.nrows()) {
        // A transposed grid has the same cells, to the bit, and this way round the lanes are full.
        let band = pairs.band.map(Band::transposed);
        return solve(
            &DtwPairs { x: pairs.y, y: pairs.x, band, ..*pairs },
            cpu,
            cells.reversed_axes(),
            monitor,
        );
    }
    let groups = cells.axis_chunks_iter_mut(Axis(1), lanes).into_par_iter();
    groups.zip(pairs.y.host().axis_chunks_iter(Axis(0), lanes)).try_for_each(|(mut cells, y)| {
        let tasks = cells.axis_chunks_iter_mut(Axis(0), SERIES_IN_A_TASK).into_par_iter();
        tasks.zip(pairs.x.host().axis_chunks_iter(Axis(0), SERIES_IN_A_TASK)).try_for_each(|(cells, x)| {
            let task = DtwPairs { x: x.into(), y: y.into(), measure: pairs.measure, band: pairs.band };
            with_simd!(cpu.token, simd => solve_task(simd, &task, cells, monitor))
        })
    })
}

fn solve_task<S: Simd, T: FloatLane>(
    simd: S,
    pairs: &DtwPairs<'_, T>,
    mut cells: ArrayViewMut2<'_, T>,
    monitor: &Monitor,
) -> Result<()> {
    let wall = T::Vector::<S>::splat(simd, T::WALL);
    let across = |step: ArrayView1<'_, T>| T::Vector::from_fn(simd, |lane| step[lane.min(step.len() - 1)]);
    let y: Vec<_> = pairs.y.host().columns().into_iter().map(across).collect();
    let mut grid = LaneGrids::<S, T> { simd, above: vec![wall; y.len()], y, band: pairs.band, wall };
    let (cells_in_a_row, mut unreported) = (pairs.grid().cells_in(pairs.band) * pairs.y.nrows() as u64, 0);
    for (x, mut cells) in pairs.x.host().outer_iter().zip(cells.outer_iter_mut()) {
        let x = x.to_slice().expect("each series is a slice");
        let last = simd.vectorize(
            #[inline(always)]
            || match pairs.measure {
                Measure::Squared => grid.last_cell::<false>(x, &AddToMin),
                Measure::Euclidean => grid.last_cell::<true>(x, &AddToMin),
                Measure::Frechet => grid.last_cell::<false>(x, &RaiseToMin),
            },
        );
        cells.indexed_iter_mut().for_each(|(lane, cell)| *cell = last[lane]);
        unreported += cells_in_a_row;
        if unreported >= CELLS_BETWEEN_REPORTS {
            monitor.advance(std::mem::take(&mut unreported))?;
        }
    }
    monitor.advance(unreported)
}

/// A grid of vectors, with a series of `y` in each lane.
struct LaneGrids<S: Simd, T: FloatLane> {
    simd: S,
    y: Vec<T::Vector<S>>,
    /// The row above the current strip.
    above: Vec<T::Vector<S>>,
    band: Option<Band>,
    wall: T::Vector<S>,
}

impl<S: Simd, T: FloatLane> LaneGrids<S, T> {
    #[inline(always)]
    fn last_cell<const ROOT: bool>(&mut self, x: &[T], rule: &impl VectorRule) -> T::Vector<S> {
        let (wall, band, width) = (self.wall, self.band, self.y.len());
        self.above.fill(wall);
        for (samples, first) in x.chunks(ROWS).zip((0..).step_by(ROWS)) {
            let columns_of = |rows| Rect { rows, columns: 0..width }.columns_in(band);
            let columns = columns_of(first..first + samples.len());
            // The columns in which every row of the strip has a cell.
            let whole = match samples.len() {
                ROWS => columns_of(first + ROWS - 1..first + ROWS).start..columns_of(first..first + 1).end,
                _ => 0..0,
            };
            let (mut rows, mut west) = ([wall; ROWS], [wall; ROWS]);
            for (row, &sample) in rows.iter_mut().zip(samples) {
                *row = T::Vector::splat(self.simd, sample);
            }
            let mut corner = match (first, columns.start) {
                (0, _) => T::Vector::splat(self.simd, T::zeroed()),
                (_, 0) => wall,
                (_, start) => self.above[start - 1],
            };
            for ((j, &y), above) in
                columns.clone().zip(&self.y[columns.clone()]).zip(&mut self.above[columns])
            {
                let (mut north_west, mut north, ragged) = (corner, *above, !whole.contains(&j));
                corner = north;
                for r in 0..ROWS {
                    let square = (rows[r] - y) * (rows[r] - y);
                    let distance = if ROOT { T::root::<S>(square) } else { square };
                    let mut cell = rule.cell(distance, Around { north_west, north, west: west[r] });
                    if ragged {
                        std::hint::cold_path();
                        if r >= samples.len() {
                            cell = north;
                        } else if band.is_some_and(|band| !band.contains(first + r, j)) {
                            cell = wall;
                        }
                    }
                    (north_west, north, west[r]) = (west[r], cell, cell);
                }
                *above = north;
            }
        }
        self.above[width - 1]
    }
}
