//! The distance from each series of one set to each of another.

use ndarray::{Array2, ArrayView2, Axis};

use super::rule::{Measure, Pairs};
use super::{Cost, series};
use crate::grid::{Cuts, Window, try_array};
use crate::problems::input::refuse_empty;
use crate::problems::route::{fixed_start, least};
use crate::problems::table::TableOutput;
use crate::solver::sealed::Sealed;
use crate::solver::{Bands, Call};
use crate::{Problem, Real, Result, Solver};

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
    x: ArrayView2<'a, T>,
    y: ArrayView2<'a, T>,
    measure: Measure,
    radius: Option<usize>,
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
    pub fn dtw(x: ArrayView2<'a, T>, y: ArrayView2<'a, T>, cost: Cost) -> Self {
        Self { x, y, measure: cost.measure(), radius: None, table: false }
    }

    /// Asks for the nearest neighbours under the discrete Fréchet distance.
    pub fn frechet(x: ArrayView2<'a, T>, y: ArrayView2<'a, T>) -> Self {
        Self { x, y, measure: Measure::Frechet, radius: None, table: false }
    }

    /// Keeps each path in a Sakoe-Chiba band, as [`CheapestPath::window`](crate::CheapestPath::window) does.
    pub fn window(self, radius: usize) -> Self {
        Self { radius: Some(radius), ..self }
    }

    /// Asks for the whole distance matrix too.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }
}

impl<T> Sealed for AllPairs<'_, T> {}

impl<T: Real> Problem for AllPairs<'_, T> {
    type Cell = T;
    type Solution = Neighbours<T>;

    fn solve_with(&self, solver: &Solver, bands: Option<Bands<'_, T>>) -> Result<Neighbours<T>> {
        const X: &str = "the first set of series";
        const Y: &str = "the second set of series";
        let Self { x, y, measure, radius, table } = *self;
        refuse_empty(X, x)?;
        refuse_empty(Y, y)?;
        let window = radius.and_then(|radius| Window::sakoe_chiba(radius, x.ncols(), y.ncols()));
        solver.run(Pairs { x, y, measure, window }.cells(), |call| {
            let (x, y) = (series::checked(X, x)?, series::checked(Y, y)?);
            let mut output = TableOutput::new(table.then_some((x.nrows(), y.nrows())), bands)?;
            let batch = (call.host_budget() / size_of::<T>()).min(PAIRS_IN_A_BATCH);
            let mut nearest = Vec::new();
            for x in x.axis_chunks_iter(Axis(0), (batch / y.nrows()).max(1)) {
                let band = distances(call, Pairs { x, y: y.view(), measure, window })?;
                for row in band.rows() {
                    if let Some(other) = row.iter().position(|value| value.is_infinite()) {
                        let rows =
                            format!("row {} of the first set and row {other} of the second", nearest.len());
                        return Err(series::overflow::<T>(&rows));
                    }
                    let (row, value) = least(row);
                    nearest.push(Nearest { row, value });
                }
                call.uncounted(|| output.push(band.view()))?;
            }
            Ok(Neighbours { nearest, table: output.into_table() })
        })
    }
}

/// One band of the distance matrix.
fn distances<T: Real>(call: &Call<'_>, all: Pairs<'_, T>) -> Result<Array2<T>> {
    let mut band = try_array((all.x.nrows(), all.y.nrows()))?;
    let parts = band.axis_chunks_iter_mut(Axis(1), PAIRS_IN_A_BATCH);
    for (mut part, y) in parts.zip(all.y.axis_chunks_iter(Axis(0), PAIRS_IN_A_BATCH)) {
        let pairs = Pairs { y, ..all };
        let grid = pairs.grid();
        let one_by_one =
            |i, j| call.sweep(&pairs.pair(i, j), fixed_start(&grid)?, Cuts::None, None)?.lattice.last();
        call.last_cells(&pairs, part.view_mut(), &one_by_one)?;
    }
    if let Some(finish) = all.measure.finish() {
        band.mapv_inplace(finish);
    }
    Ok(band)
}
