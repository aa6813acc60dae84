//! Many pairs of series, a pair to a lane. One series of `x` meets as many of `y` as there are lanes, so no lane waits
//! for another, nothing is shifted, and short series fill the vectors as well as long ones. Past the end of its own
//! series a lane computes on the last sample again, which no real cell reads.
//!
//! Cells never fall along a path. So one that is above its pair's cutoff is *dead*, and columns that only dead cells
//! lead to are left out, as in Herrmann and Webb's EAPrunedDTW (2021).

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase, SimdMask};
use ndarray::{ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::dtw::RaiseToMin;
use super::min_plus::AddToMin;
use crate::backend::cpu::costs::{ROWS, by_channel, costs_of, gather_rows};
use crate::backend::cpu::level::{FloatLane, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::strips::CELLS_BETWEEN_REPORTS;
use crate::backend::cpu::walkers::diagonal::VectorRule;
use crate::error::Result;
use crate::grid::{Around, Band, Member, Monitor, Pairs, Rect};
use crate::rules::cost::Costs;
use crate::rules::dtw::{Accumulate, DtwRule};
use crate::rules::float::{Float, nearest};

/// A task interleaves its series of `y` once, for this many of `x`.
const SERIES_IN_A_TASK: usize = 32;
/// Past these sizes the interleaved series leave the cache, and one pair fills the lanes by itself.
const LONGEST_SERIES: usize = 4096;
const MOST_SAMPLES_IN_A_SERIES: usize = 1 << 17;

/// Fills `cells` with the last cell of each wanted pair, unless the pairs do not suit lanes.
pub(super) fn solve<T: Float + FloatLane>(
    rule: &DtwRule<'_, T>,
    cpu: &Cpu,
    pairs: Pairs<'_>,
    mut cells: ArrayViewMut2<'_, T>,
    monitor: &Monitor,
) -> Result<bool> {
    let (lanes, longest, Costs { x, y, cost }) =
        (cpu.lanes::<T>(), pairs.largest().longer_side(), rule.costs);
    if longest > LONGEST_SERIES.min(MOST_SAMPLES_IN_A_SERIES / x.ncols())
        || 2 * pairs.x.len().max(pairs.y.len()) < lanes
    {
        return Ok(false);
    }
    // A transposed grid has the same cells, to the bit. The series of `x` take the lanes if they fill them better, or
    // if they have cutoffs, since like ones then lie side by side.
    let has_cutoffs = pairs.x[0].cutoff.is_finite() && pairs.x.len() >= 4 * lanes;
    let (rule, pairs) = if pairs.wanted.is_none() && (has_cutoffs || pairs.y.len() < lanes.min(pairs.x.len()))
    {
        cells.swap_axes(0, 1);
        (
            &DtwRule { costs: Costs { x: y, y: x, cost }, ..*rule },
            Pairs { x: pairs.y, y: pairs.x, wanted: None },
        )
    } else {
        (rule, pairs)
    };
    let groups = cells.axis_chunks_iter_mut(Axis(1), lanes).into_par_iter().enumerate();
    groups.try_for_each(|(group, mut cells)| {
        let tasks = cells.axis_chunks_iter_mut(Axis(0), SERIES_IN_A_TASK).into_par_iter().enumerate();
        tasks.try_for_each(|(task, cells)| {
            let (row, column) = (task * SERIES_IN_A_TASK, group * lanes);
            let pairs =
                pairs.part(&Rect { rows: row..row + cells.nrows(), columns: column..column + cells.ncols() });
            with_simd!(cpu.token, simd => solve_task(simd, rule, pairs, cells, monitor))
        })
    })?;
    Ok(true)
}

fn solve_task<S: Simd, T: Float + FloatLane>(
    simd: S,
    rule: &DtwRule<'_, T>,
    pairs: Pairs<'_>,
    mut cells: ArrayViewMut2<'_, T>,
    monitor: &Monitor,
) -> Result<()> {
    let (mut grids, mut reported) = (None, 0);
    let rows_between_reports =
        (CELLS_BETWEEN_REPORTS / pairs.largest().cells() / pairs.y.len() as u64) as usize;
    for (row, (x, mut cells)) in pairs.x.iter().zip(cells.outer_iter_mut()).enumerate() {
        if pairs.is_wanted(row, 0) {
            let grids = grids.get_or_insert_with(|| LaneGrids::new(simd, rule.costs, pairs.y));
            let known = simd.vectorize(
                #[inline(always)]
                || match rule.accumulate {
                    _ if rule.is_plain() => grids.sweep::<true>(x, &AddToMin),
                    Accumulate::Sum => grids.sweep::<false>(x, &AddToMin),
                    Accumulate::Max => grids.sweep::<false>(x, &RaiseToMin),
                },
            );
            for (lane, (cell, y)) in cells.iter_mut().zip(pairs.y).enumerate() {
                *cell = if known.contains(&(y.len() - 1)) { grids.above[y.len() - 1][lane] } else { T::WALL };
            }
        }
        if row - reported >= rows_between_reports || row + 1 == pairs.x.len() {
            let rows = std::mem::replace(&mut reported, row + 1)..row + 1;
            monitor.advance(pairs.part(&Rect { rows, columns: 0..pairs.y.len() }).cells())?;
        }
    }
    Ok(())
}

/// A grid of vectors, with a series of `y` in each lane.
struct LaneGrids<'a, S: Simd, T: FloatLane> {
    simd: S,
    costs: Costs<'a, T>,
    members: &'a [Member],
    /// Column by column, and in each channel by channel.
    y: Vec<[T::Floats<S>; 1]>,
    /// The strip's rows, channel by channel.
    x: Vec<[T; ROWS]>,
    /// The row above the current strip.
    above: Vec<T::Floats<S>>,
}

impl<'a, S: Simd, T: Float + FloatLane> LaneGrids<'a, S, T> {
    fn new(simd: S, costs: Costs<'a, T>, members: &'a [Member]) -> Self {
        let (width, channels) = (members.iter().map(Member::len).max().unwrap_or(0), costs.y.ncols());
        let zero = T::Floats::splat(simd, T::zero());
        let mut y = vec![[zero]; width * channels];
        for (channel, samples) in by_channel(&costs, 1).chunks_exact(costs.y.nrows()).enumerate() {
            for lane in 0..T::Floats::<S>::LEN {
                let samples = &samples[members[lane.min(members.len() - 1)].samples.clone()];
                for (j, [vector]) in y[channel..].iter_mut().step_by(channels).enumerate() {
                    vector[lane] = samples[j.min(samples.len() - 1)];
                }
            }
        }
        Self { simd, costs, members, y, x: Vec::new(), above: vec![zero; width] }
    }

    /// Leaves the last row in `above`, and gives the columns of it that are live.
    #[inline(always)]
    fn sweep<const PLAIN: bool>(&mut self, x: &Member, rule: &impl VectorRule) -> Range<usize> {
        let (simd, width) = (self.simd, self.above.len());
        let channels = if PLAIN { 1 } else { self.costs.y.ncols() };
        let wall = T::Floats::splat(simd, T::WALL);
        let ([mut lowest, mut highest, mut cutoff], mut any, mut all) =
            ([wall; 3], None::<Band>, None::<Band>);
        for lane in 0..T::Floats::<S>::LEN {
            let y = &self.members[lane.min(self.members.len() - 1)];
            let band = x.band_with(y).unwrap_or(Band { lowest: -(x.len() as i64), highest: width as i64 });
            (lowest[lane], highest[lane]) = (T::of(band.lowest as i32), T::of(band.highest as i32));
            cutoff[lane] = nearest(x.cutoff.max(y.cutoff));
            any = Some(any.map_or(band, |any| any.hull(band)));
            all = Some(all.map_or(band, |all| all.overlap(band)));
        }

        let mut live = 0..0;
        for first in (0..x.len()).step_by(ROWS) {
            let height = ROWS.min(x.len() - first);
            let columns_of = |rows, band| Rect { rows, columns: 0..width }.columns_in(band);
            let reach = columns_of(first..first + height, any);
            // The columns in which every row of the strip has a cell, in every lane.
            let whole = match height {
                ROWS => {
                    columns_of(first + ROWS - 1..first + ROWS, all).start
                        ..columns_of(first..first + 1, all).end
                }
                _ => 0..0,
            };
            self.x.clear();
            gather_rows(&self.costs, x.samples.start + first, &mut self.x);
            let (start, mut end) = (reach.start.max(live.start), reach.end);
            let mut corner = match first {
                0 => T::Floats::splat(simd, T::zero()),
                _ if start > live.start && start <= live.end => self.above[start - 1],
                _ => wall,
            };
            let (samples, mut west) = (self.x[0], [wall; ROWS]);
            let columns = self.y[start * channels..].chunks_exact(channels).zip(&mut self.above[start..end]);
            for (j, (y, above)) in (start..).zip(columns) {
                let mut north = *above;
                if j >= live.end {
                    let least = corner.min(west[0].min(west[1])).min(west[2].min(west[3]));
                    if least.simd_gt(cutoff).all_true() {
                        end = j;
                        break;
                    }
                    north = wall;
                }
                let mut costs = [wall; ROWS];
                if PLAIN {
                    for r in 0..ROWS {
                        let difference = T::Floats::splat(simd, samples[r]) - y[0][0];
                        costs[r] = difference * difference;
                    }
                } else {
                    [costs] = costs_of(simd, self.costs.cost, &self.x, y);
                }
                let (mut north_west, is_ragged) =
                    (std::mem::replace(&mut corner, north), !whole.contains(&j));
                for r in 0..ROWS {
                    let mut cell = rule.cell(costs[r], Around { north_west, north, west: west[r] });
                    if is_ragged {
                        std::hint::cold_path();
                        let diagonal = T::of(j as i32 - (first + r) as i32);
                        cell = (lowest.simd_le(diagonal) & highest.simd_ge(diagonal)).select(cell, wall);
                        cell = if r < height { cell } else { north };
                    }
                    (north_west, north, west[r]) = (west[r], cell, cell);
                }
                *above = north;
            }
            live = start..end;
            while !live.is_empty() && self.above[live.start].simd_gt(cutoff).all_true() {
                live.start += 1;
            }
            while !live.is_empty() && self.above[live.end - 1].simd_gt(cutoff).all_true() {
                live.end -= 1;
            }
            if live.is_empty() {
                break;
            }
        }
        live
    }
}
