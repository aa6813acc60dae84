//! Greyscale reconstruction, and the filling of depressions.
//!
//! It only compares values. So every type, and both methods, become a dilation of integer **keys** that keep the
//! values' order, or for erosion reverse it.

use ndarray::{ArrayView2, ArrayViewMut1, Zip, s};

use super::driver::{Settled, settle, walled};
use crate::error::{Error, Result};
use crate::grid::stencil::Field;
use crate::grid::{TableSink, try_array};
use crate::problems::input::{NODATA, validate_not_empty, validate_same_shape};
use crate::problems::pixel::{Key, Pixel};
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::table::TableOutput;
use crate::runtime::SolveContext;

const SEED: &str = "the seed";

/// Greyscale reconstruction: spreads a seed as far as a mask lets it, by sweeps from the four corners until nothing
/// changes. The table has the inputs' type, and each of its values is one of theirs, with -0 as 0. NaN is no-data
/// to [`fill`](Self::fill), and is otherwise refused.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, Reconstruct, Solver};
///
/// let solver = Solver::new(Backend::Auto)?;
/// let (seed, mask) = (array![[5_u8, 0, 0, 0]], array![[9, 7, 2, 8]]);
/// let spread = solver.solve(&Reconstruct::dilation(seed.view(), mask.view()).with_table())?;
/// assert_eq!(spread.table, Some(array![[5, 5, 2, 2]]));
///
/// let ground = array![[9, 9, 9], [9, 1, 4], [9, 9, 9]];
/// let filled = solver.solve(&Reconstruct::fill(ground.view()).with_table())?;
/// assert_eq!(filled.table.unwrap()[[1, 1]], 4);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Reconstruct<'a, T> {
    /// `None` to fill depressions.
    seed: Option<ArrayView2<'a, T>>,
    mask: ArrayView2<'a, T>,
    nodata: Option<ArrayView2<'a, bool>>,
    erodes: bool,
    connectivity: Connectivity,
    limit: u64,
    table: bool,
}

/// Which cells are neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Connectivity {
    /// Those that share a side.
    Four,
    /// Those that share a side or a corner.
    #[default]
    Eight,
}

impl<'a, T: Pixel> Reconstruct<'a, T> {
    /// Repeats `R[i, j] = min(mask[i, j], max of R over the cell and its neighbours)`, from `R = seed`, which must be
    /// nowhere above the mask. Keeps no table, which suits [`Solver::solve_in_bands`].
    pub fn dilation(seed: ArrayView2<'a, T>, mask: ArrayView2<'a, T>) -> Self {
        Self { seed: Some(seed), erodes: false, ..Self::fill(mask) }
    }

    /// The same with min and max swapped. The seed must be nowhere below the mask.
    pub fn erosion(seed: ArrayView2<'a, T>, mask: ArrayView2<'a, T>) -> Self {
        Self { seed: Some(seed), ..Self::fill(mask) }
    }

    /// Raises each depression to the level at which it spills over the grid's edge. This is the erosion of a seed that
    /// has the elevations on its outer ring, and their maximum inside.
    pub fn fill(elevations: ArrayView2<'a, T>) -> Self {
        let connectivity = Connectivity::default();
        Self {
            seed: None,
            mask: elevations,
            nodata: None,
            erodes: true,
            connectivity,
            limit: u64::MAX,
            table: false,
        }
    }

    /// Marks the cells that have no elevation, beside those that hold NaN. Water drains into them as it does over the
    /// edge, and the table keeps what they held. Only [`fill`](Self::fill) takes a mask.
    pub fn nodata(self, mask: ArrayView2<'a, bool>) -> Self {
        Self { nodata: Some(mask), ..self }
    }

    /// Sets the neighbours. The default is eight.
    pub fn connectivity(self, connectivity: Connectivity) -> Self {
        Self { connectivity, ..self }
    }

    /// Stops after this many sweeps at the latest, when the seed may not have spread fully. There is no limit by default.
    pub fn max_sweeps(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// Asks for the whole table.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }

    fn key(&self, value: T) -> T::Key {
        if self.erodes { !value.key() } else { value.key() }
    }

    fn validate(&self) -> Result<()> {
        let mask = if self.seed.is_some() { "the mask" } else { "the elevation model" };
        validate_not_empty(mask, self.mask)?;
        if let Some(nodata) = self.nodata {
            validate_same_shape([(mask, self.mask.dim()), (NODATA, nodata.dim())])?;
        }
        let Some(seed) = self.seed else { return Ok(()) };
        if self.nodata.is_some() {
            return Err(Error::invalid("no-data has no meaning in a reconstruction from a seed"));
        }
        validate_no_nan(mask, self.mask)?;
        validate_same_shape([(SEED, seed.dim()), (mask, self.mask.dim())])?;
        validate_no_nan(SEED, seed)?;
        let is_beyond = |seed: T, mask: T| self.key(seed) > self.key(mask);
        if Zip::from(seed).and(self.mask).fold(false, |any, &seed, &mask| any | is_beyond(seed, mask))
            && let Some(((row, column), value)) =
                seed.indexed_iter().find(|&(at, &seed)| is_beyond(seed, self.mask[at]))
        {
            let (side, method) = if self.erodes { ("below", "erosion") } else { ("above", "dilation") };
            return Err(Error::invalid(format!(
                "the seed is {side} the mask at row {row}, column {column} (counted from 0), which {method} does \
                 not allow: {value:?} against {:?}",
                self.mask[[row, column]]
            )));
        }
        Ok(())
    }

    /// Calls `mark` for each of `cells`, which stand for row `i`, that has no data. It is given the input's value too.
    fn for_nodata<C>(&self, i: usize, cells: &mut ArrayViewMut1<'_, C>, mark: impl Fn(&mut C, T)) {
        let cells = Zip::from(cells).and(self.mask.row(i));
        match &self.nodata {
            Some(nodata) => cells.and(nodata.row(i)).for_each(|cell, value, &absent| {
                if absent || is_nan(value) {
                    mark(cell, *value);
                }
            }),
            None => cells.for_each(|cell, value| {
                if is_nan(value) {
                    mark(cell, *value);
                }
            }),
        }
    }

    /// The key of the highest elevation.
    fn summit(&self) -> T::Key {
        let higher = |key: T::Key, value: &T, absent: bool| {
            if absent | is_nan(value) { key } else { self.key(*value).min(key) }
        };
        match self.nodata {
            Some(nodata) => Zip::from(self.mask)
                .and(nodata)
                .fold(Key::HIGHEST, |key, value, &absent| higher(key, value, absent)),
            None => self.mask.fold(Key::HIGHEST, |key, value| higher(key, value, false)),
        }
    }

    fn spread(&self, context: &SolveContext<'_>, sink: Option<TableSink<'_, T>>) -> Result<Settled<T>> {
        let (height, width) = self.mask.dim();
        let keys = |values: &ArrayView2<'_, T>, i: usize, row: &mut ArrayViewMut1<'_, T::Key>| {
            row.zip_mut_with(&values.row(i), |key, &value| *key = self.key(value));
        };
        // A cell with no data is a hole of endless depth, which under erosion is the highest key.
        let open_drains = |i: usize, row: &mut ArrayViewMut1<'_, T::Key>| {
            self.for_nodata(i, row, |key, _| *key = Key::HIGHEST);
        };
        let summit = self.seed.is_none().then(|| self.summit());
        let start = walled(height, Key::LOWEST, |i, mut row| {
            keys(&self.seed.unwrap_or(self.mask), i, &mut row);
            if let Some(summit) = summit.filter(|_| i > 0 && i < height - 1 && width > 2) {
                row.slice_mut(s![1..width - 1]).fill(summit);
            }
            open_drains(i, &mut row);
        });
        let mask = walled(height, Key::LOWEST, |i, mut row| {
            keys(&self.mask, i, &mut row);
            open_drains(i, &mut row);
        });
        let mut rows_done = 0;
        let mut sink = sink.map(|sink| {
            move |keys: ArrayView2<'_, T::Key>| {
                let mut values = try_array(keys.dim())?;
                values.zip_mut_with(&keys, |value, &key| {
                    *value = T::from_key(if self.erodes { !key } else { key })
                });
                for mut row in values.rows_mut() {
                    self.for_nodata(rows_done, &mut row, |value, input| *value = input);
                    rows_done += 1;
                }
                sink(values.view())
            }
        });
        let field = Field { height, width, start: &start, coefficients: &mask };
        let sink = sink.as_mut().map(|sink| sink as TableSink<'_, T::Key>);
        settle(context, T::Key::rule(self.connectivity == Connectivity::Eight), field, self.limit, sink)
    }
}

fn is_nan<T: Pixel>(value: &T) -> bool {
    value.partial_cmp(value).is_none()
}

fn validate_no_nan<T: Pixel>(input: &'static str, array: ArrayView2<'_, T>) -> Result<()> {
    if array.fold(false, |any, value| any | is_nan(value))
        && let Some(((row, column), _)) = array.indexed_iter().find(|&(_, value)| is_nan(value))
    {
        return Err(Error::Value { input, row, column, value: f64::NAN });
    }
    Ok(())
}

impl<T: Pixel> Problem for Reconstruct<'_, T> {
    type Cell = T;
    type Solution = Settled<T>;
}

impl<T: Pixel> Solve<T, Settled<T>> for Reconstruct<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Option<TableSink<'_, T>>) -> Result<Settled<T>> {
        solver.run(0, |context| {
            self.validate()?;
            let mut output = TableOutput::new(self.table.then_some(self.mask.dim()), receiver)?;
            let settled = output.fill(|sink| self.spread(context, sink))?;
            Ok(Settled { table: output.into_table(), ..settled })
        })
    }
}
