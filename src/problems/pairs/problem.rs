//! The problem, and its answer.

use ndarray::Array2;

use super::leaders::Nearest;
use super::set::SeriesSet;
use crate::grid::Window;
use crate::problems::dtw::Measure;
use crate::problems::formula::Formula;
use crate::problems::number::Real;
use crate::rules::cost::Cost;
use crate::rules::steps::Steps;

/// Every series of `x` against every series of `y`, or of one set against the others in it. Samples must be finite.
///
/// The table is the distance matrix, with a row for each series of `x`. Each entry is, to the bit, what
/// [`Dtw`](crate::Dtw), [`Frechet`](crate::Frechet) or the [`Formula`] gives for that pair. Without the table, time
/// warping abandons a pair as soon as it cannot be among the nearest.
///
/// ```
/// use ndarray::array;
/// use wavetile::{AllPairs, Backend, Cost, SeriesSet, Solver};
///
/// let solver = Solver::new(Backend::Auto)?;
/// let (test, train) = (array![[0.0, 2.0, 2.0], [5.0, 5.0, 4.0]], array![[5.0, 5.0], [0.0, 2.0]]);
/// let found = solver.solve(&AllPairs::dtw(test.view(), train.view(), Cost::Squared).with_table())?;
/// assert_eq!(found.table, Some(array![[43.0, 0.0], [1.0, 38.0]]));
/// assert_eq!((found.nearest[1].row, found.nearest[1].value), (0, 1.0));
///
/// let ragged = [vec![1.0, 2.0], vec![7.0], vec![1.0, 1.0, 3.0]];
/// let found = solver.solve(&AllPairs::dtw_within(SeriesSet::from_iter(&ragged), Cost::Manhattan).top(2))?;
/// assert_eq!(Vec::from_iter(found.top[0].iter().map(|near| (near.row, near.value))), [(2, 1.0), (1, 11.0)]);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct AllPairs<'a, T> {
    pub(super) x: SeriesSet<'a, T>,
    /// `None` within one set.
    pub(super) y: Option<SeriesSet<'a, T>>,
    pub(super) measure: Measure,
    pub(super) steps: Steps,
    pub(super) typed: Option<Typed<'a, T>>,
    pub(super) window: Option<Window>,
    pub(super) top: usize,
    pub(super) padded: bool,
    pub(super) table: bool,
}

/// A formula, and its names for a series of `x` and one of `y`.
#[derive(Clone, Debug)]
pub(super) struct Typed<'a, T> {
    pub formula: Formula<'a, T>,
    pub names: [String; 2],
}

/// The answer to an [`AllPairs`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbours<T> {
    /// One for each series of `x`.
    pub nearest: Vec<Nearest<T>>,
    /// For each series of `x`, as many as [`AllPairs::top`] asks for and there are, nearest first.
    pub top: Vec<Vec<Nearest<T>>>,
    /// The distance matrix, if it was asked for.
    pub table: Option<Array2<T>>,
}

impl<'a, T: Real> AllPairs<'a, T> {
    /// Asks for the nearest neighbours under time warping.
    pub fn dtw(x: impl Into<SeriesSet<'a, T>>, y: impl Into<SeriesSet<'a, T>>, cost: Cost) -> Self {
        Self { y: Some(y.into()), ..Self::dtw_within(x, cost) }
    }

    /// The same within one set. A series is not its own neighbour, and the table's diagonal is 0. With symmetric steps
    /// each pair is solved once.
    pub fn dtw_within(x: impl Into<SeriesSet<'a, T>>, cost: Cost) -> Self {
        let (measure, steps) = (Measure { cost, ..Measure::DTW }, Steps::default());
        Self {
            x: x.into(),
            y: None,
            measure,
            steps,
            typed: None,
            window: None,
            top: 1,
            padded: false,
            table: false,
        }
    }

    /// Asks for the nearest neighbours under the discrete Fréchet distance.
    pub fn frechet(x: impl Into<SeriesSet<'a, T>>, y: impl Into<SeriesSet<'a, T>>) -> Self {
        Self { y: Some(y.into()), ..Self::frechet_within(x) }
    }

    /// The same within one set, as [`Self::dtw_within`].
    pub fn frechet_within(x: impl Into<SeriesSet<'a, T>>) -> Self {
        Self { measure: Measure::FRECHET, ..Self::dtw_within(x, Cost::default()) }
    }

    /// Asks for the nearest neighbours under a typed rule, which has a name for a series of each set, and binds only
    /// numbers itself. If it maximises, or seeks its greatest cell, the nearest has the greatest value.
    pub fn formula(
        formula: Formula<'a, T>,
        (name_of_x, x): (&str, impl Into<SeriesSet<'a, T>>),
        (name_of_y, y): (&str, impl Into<SeriesSet<'a, T>>),
    ) -> Self {
        Self { y: Some(y.into()), ..Self::formula_within(formula, [name_of_x, name_of_y], x) }
    }

    /// The same within one set, where a series is not its own neighbour.
    pub fn formula_within(formula: Formula<'a, T>, names: [&str; 2], x: impl Into<SeriesSet<'a, T>>) -> Self {
        let (window, names) = (formula.given_window(), names.map(String::from));
        Self { typed: Some(Typed { formula, names }), window, ..Self::dtw_within(x, Cost::default()) }
    }

    /// The cost of a cell.
    pub fn cost(mut self, cost: Cost) -> Self {
        self.measure.cost = cost;
        self
    }

    /// The step pattern of time warping. A pair that it gives no path is infinitely far apart.
    pub fn steps(self, steps: Steps) -> Self {
        Self { steps, ..self }
    }

    /// Scales each series first, as [`Dtw::z_normalize`](crate::Dtw::z_normalize) does.
    pub fn z_normalize(mut self) -> Self {
        self.measure.z_normalizes = true;
        self
    }

    /// Keeps each path in a [`Window`], for its pair's own lengths.
    pub fn window(self, window: impl Into<Window>) -> Self {
        Self { window: Some(window.into()), ..self }
    }

    /// Asks for so many neighbours of each series. The default is 1.
    pub fn top(self, count: usize) -> Self {
        Self { top: count, ..self }
    }

    /// Takes the time steps at the end of a series whose samples are all NaN as padding.
    pub fn padded(self) -> Self {
        Self { padded: true, ..self }
    }

    /// Asks for the whole distance matrix too.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }
}
