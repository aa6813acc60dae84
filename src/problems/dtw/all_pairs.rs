//! The distance from each series of one set to each of another.

use std::ops::Range;

use ndarray::{Array2, Axis, Zip};
use rayon::prelude::*;

use super::pair::{Cost, check_distance};
use super::series;
use super::series::Set;
use crate::error::Result;
use crate::grid::Recurrence;
use crate::grid::{Band, Input, Rect, SaveMode, try_array};
use crate::problems::number::Real;
use crate::problems::route::{Request, argmin, fixed_start};
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::dtw::{DtwPairs, DtwRule, Measure};
use crate::runtime::{Backend, SolveContext};

/// Back ends take at most this many pairs at once.
const PAIRS_IN_A_BATCH: usize = 1 << 24;

/// Every row of `x` against every row of `y`. Each row is a series of one channel, and must be finite.
///
/// The table is the distance matrix, with a row for each row of `x`. Each entry is, to the bit, what
/// [`Dtw`](crate::Dtw) or [`Frechet`](crate::Frechet) gives for that pair.
///
/// ```
/// use ndarray::array;
/// use wavetile::{AllPairs, Backend, Cost, Solver};
///
/// let (test, train) = (array![[0.0, 2.0, 2.0], [5.0, 5.0, 4.0]], array![[5.0, 5.0], [0.0, 2.0]]);
/// let pairs = AllPairs::dtw(test.view(), train.view(), Cost::Squared).with_table();
/// let found = Solver::new(Backend::Auto)?.solve(&pairs)?;
/// assert_eq!(found.table, Some(array![[43.0, 0.0], [1.0, 38.0]]));
/// assert_eq!((found.nearest[1].row, found.nearest[1].value), (0, 1.0));
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct AllPairs<'a, T> {
    x: Input<'a, T>,
    y: Input<'a, T>,
    measure: Measure,
    radius: Option<usize>,
    padded: bool,
    table: bool,
}

/// The answer to an [`AllPairs`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbours<T> {
    /// One for each row of `x`.
    pub nearest: Vec<Nearest<T>>,
    /// The distance matrix, if it was asked for.
    pub table: Option<Array2<T>>,
}

/// The row of `y` that is closest to one row of `x`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Nearest<T> {
    /// The row, from 0. Of several equally close, it is the first.
    pub row: usize,
    /// The distance to it.
    pub value: T,
}

impl<'a, T: Real> AllPairs<'a, T> {
    /// Asks for the nearest neighbours under time warping.
    pub fn dtw(x: impl Into<Input<'a, T>>, y: impl Into<Input<'a, T>>, cost: Cost) -> Self {
        Self { x: x.into(), y: y.into(), measure: cost.measure(), radius: None, padded: false, table: false }
    }

    /// Asks for the nearest neighbours under the discrete Fréchet distance.
    pub fn frechet(x: impl Into<Input<'a, T>>, y: impl Into<Input<'a, T>>) -> Self {
        Self { measure: Measure::Frechet, ..Self::dtw(x, y, Cost::default()) }
    }

    /// Keeps each path in a Sakoe-Chiba band, as [`CheapestPath::window`](crate::CheapestPath::window) does.
    pub fn window(self, radius: usize) -> Self {
        Self { radius: Some(radius), ..self }
    }

    /// Takes NaN at the end of a row as padding after a shorter series. Series of several lengths are solved pair
    /// by pair, which is slower than a batch.
    pub fn padded(self) -> Self {
        Self { padded: true, ..self }
    }

    /// Asks for the whole distance matrix too.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }
}

impl<T: Real> Problem for AllPairs<'_, T> {
    type Cell = T;
    type Solution = Neighbours<T>;
}

impl<T: Real> Solve<T, Neighbours<T>> for AllPairs<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Neighbours<T>> {
        solver.run_on([self.x.stream(), self.y.stream(), receiver.stream()], 0, |context| {
            let x = Set::new(context, "the first set of series", self.x, self.padded)?;
            let y = Set::new(context, "the second set of series", self.y, self.padded)?;
            let comparisons = Comparisons { x: &x, y: &y, measure: self.measure, radius: self.radius };
            let cells = comparisons.cells();
            context.monitor().expect(cells);
            context.recount(cells);
            let mut output = TableOutput::new(context, (x.count(), y.count()), self.table, receiver)?;
            let slab_rows =
                ((context.host_budget() / size_of::<T>()).min(PAIRS_IN_A_BATCH) / y.count()).max(1);
            let may_underflow =
                series::has_tiny_samples(context, self.x)? || series::has_tiny_samples(context, self.y)?;
            let mut nearest = Vec::new();
            for first in (0..x.count()).step_by(slab_rows) {
                let slab = comparisons.slab(context, first..x.count().min(first + slab_rows))?;
                for (i, distances) in (first..).zip(slab.rows()) {
                    for (j, &distance) in distances.iter().enumerate() {
                        if distance.is_infinite() || (distance == T::zero() && may_underflow) {
                            let between = format!("row {i} of the first set and row {j} of the second");
                            check_distance(
                                context,
                                &comparisons.rule(i, j),
                                Request::default(),
                                distance,
                                &between,
                            )?;
                        }
                    }
                    let (row, value) = argmin(distances);
                    nearest.push(Nearest { row, value });
                }
                context.deliver(|| output.push(slab.view().into()))?;
            }
            Ok(Neighbours { nearest, table: output.into_table() })
        })
    }
}

struct Comparisons<'a, 's, T: 'static> {
    x: &'a Set<'s, T>,
    y: &'a Set<'s, T>,
    measure: Measure,
    radius: Option<usize>,
}

impl<T: Real> Comparisons<'_, '_, T> {
    fn band(&self, grid: &Rect) -> Option<Band> {
        Band::sakoe_chiba(self.radius?, grid.height(), grid.width())
    }

    fn cells(&self) -> u64 {
        let (heights, widths) = (self.x.count_by_length(), self.y.count_by_length());
        let kinds = heights.iter().flat_map(|down| widths.iter().map(move |across| (down, across)));
        kinds.fold(0, |cells: u64, ((&height, &rows), (&width, &columns))| {
            let grid = Rect::whole(height, width);
            cells.saturating_add(
                grid.cells_in(self.band(&grid)).saturating_mul(Rect::whole(rows, columns).cells()),
            )
        })
    }

    /// Some rows of the distance matrix.
    fn slab(&self, context: &SolveContext<'_>, rows: Range<usize>) -> Result<Array2<T>> {
        let mut slab = try_array((rows.len(), self.y.count()))?;
        for (part, mut cells) in slab.axis_chunks_iter_mut(Axis(1), PAIRS_IN_A_BATCH).enumerate() {
            let columns = part * PAIRS_IN_A_BATCH..part * PAIRS_IN_A_BATCH + cells.ncols();
            let lengths_agree = self.x.of_one_length(rows.clone()).zip(self.y.of_one_length(columns.clone()));
            let pairs = lengths_agree.map(|(x, y)| DtwPairs {
                x,
                y,
                measure: self.measure,
                band: self.band(&Rect::whole(x.ncols(), y.ncols())),
            });
            if let Some(pairs) = &pairs
                && context.try_dtw_pairs(pairs, cells.view_mut())?
            {
                continue;
            }
            // One grid fills a GPU, whereas on the host the pairs share out the threads.
            let in_turn =
                pairs.map_or(context.backend() == Backend::Gpu, |pairs| context.expects_gpu_for_dtw(&pairs));
            let alone = |((i, j), cell): ((usize, usize), &mut T)| {
                self.last_cell(context, rows.start + i, columns.start + j).map(|last| *cell = last)
            };
            if in_turn {
                cells.indexed_iter_mut().try_for_each(alone)?;
            } else {
                Zip::indexed(cells).into_par_iter().try_for_each(alone)?;
            }
        }
        if self.measure.takes_root() {
            slab.mapv_inplace(T::sqrt);
        }
        Ok(slab)
    }

    fn rule(&self, row_of_x: usize, row_of_y: usize) -> DtwRule<'_, T> {
        let (x, y) = (self.x.series(row_of_x), self.y.series(row_of_y));
        DtwRule { x, y, measure: self.measure, band: self.band(&Rect::whole(x.nrows(), y.nrows())) }
    }

    fn last_cell(&self, context: &SolveContext<'_>, row_of_x: usize, row_of_y: usize) -> Result<T> {
        let rule = self.rule(row_of_x, row_of_y);
        context.sweep(&rule, &rule.grid(), rule.band(), fixed_start(), SaveMode::Outer)?.saved.last()
    }
}
