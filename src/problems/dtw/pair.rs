//! The distance between two series.

use super::series::{self, Series};
use crate::error::{Error, Result};
use crate::grid::Rect;
use crate::problems::input::validate_not_empty;
use crate::problems::number::Real;
use crate::problems::route::{Request, Route, beyond_precision};
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::dtw::{DtwRule, Measure};
use crate::runtime::SolveContext;

/// What time warping pays to match two samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cost {
    /// The squared differences, summed over the channels.
    #[default]
    Squared,
    /// The root of that sum. With one channel it is the absolute difference.
    Euclidean,
}

impl Cost {
    pub(super) fn measure(self) -> Measure {
        match self {
            Self::Squared => Measure::Squared,
            Self::Euclidean => Measure::Euclidean,
        }
    }
}

/// Dynamic time warping: the [`CheapestPath`](crate::CheapestPath) through the [`Cost`] of matching `x[i]` with
/// `y[j]`, a matrix that is never built.
///
/// The value is the plain sum along the path, with no final root and no normalisation. Samples must be finite.
/// A distance that overflows `T`, or underflows to 0, is an error.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, Dtw, Solver};
///
/// let solver = Solver::new(Backend::Auto)?;
/// let (x, y) = (array![0.0, 0.0, 3.0, 0.0], array![0.0, 3.0, 0.0, 0.0]);
/// assert_eq!(solver.solve(&Dtw::new(x.view(), y.view()).window(0))?.value, 18.0);
///
/// let route = solver.solve(&Dtw::new(x.view(), y.view()).with_path())?;
/// assert_eq!(route.value, 0.0);
/// assert_eq!(route.path, Some(vec![(0, 0), (1, 0), (2, 1), (3, 2), (3, 3)]));
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Dtw<'a, T> {
    x: Series<'a, T>,
    y: Series<'a, T>,
    measure: Measure,
    request: Request,
}

impl<'a, T: Real> Dtw<'a, T> {
    /// Asks for the value alone, which takes memory linear in the lengths. `x` runs down the rows.
    pub fn new(x: impl Into<Series<'a, T>>, y: impl Into<Series<'a, T>>) -> Self {
        Self { x: x.into(), y: y.into(), measure: Measure::Squared, request: Request::default() }
    }

    /// The cost of a cell. The default is [`Cost::Squared`].
    pub fn cost(self, cost: Cost) -> Self {
        Self { measure: cost.measure(), ..self }
    }

    /// Keeps the path in a Sakoe-Chiba band, as [`CheapestPath::window`](crate::CheapestPath::window) does.
    pub fn window(mut self, radius: usize) -> Self {
        self.request.radius = Some(radius);
        self
    }

    /// Matches all of `x` to the stretch of `y` that suits it best, from [`Route::start`] to [`Route::end`].
    /// See [`CheapestPath::subsequence`](crate::CheapestPath::subsequence).
    pub fn subsequence(mut self) -> Self {
        self.request.subsequence = true;
        self
    }

    /// Asks for the whole table too.
    pub fn with_table(mut self) -> Self {
        self.request.table = true;
        self
    }

    /// Asks for the path too, which needs no table.
    pub fn with_path(mut self) -> Self {
        self.request.path = true;
        self
    }
}

/// The discrete Fréchet distance: the longest step between matched points, on the path that makes it shortest.
///
/// `F[i, j] = max(|x[i] - y[j]|, min(F[i-1, j-1], F[i, j-1], F[i-1, j]))`
///
/// Points are Euclidean, with a channel for each coordinate, and must be finite.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, Frechet, Solver};
///
/// let (x, y) = (array![[0.0, 0.0], [4.0, 0.0], [8.0, 0.0]], array![[0.0, 3.0], [8.0, 3.0]]);
/// assert_eq!(Solver::new(Backend::Auto)?.solve(&Frechet::new(x.view(), y.view()))?.value, 5.0);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Frechet<'a, T>(Dtw<'a, T>);

impl<'a, T: Real> Frechet<'a, T> {
    /// Asks for the value alone, which takes memory linear in the lengths. `x` runs down the rows.
    pub fn new(x: impl Into<Series<'a, T>>, y: impl Into<Series<'a, T>>) -> Self {
        Self(Dtw { measure: Measure::Frechet, ..Dtw::new(x, y) })
    }

    /// Asks for the whole table too.
    pub fn with_table(self) -> Self {
        Self(self.0.with_table())
    }

    /// Asks for a path that attains the distance too.
    pub fn with_path(self) -> Self {
        Self(self.0.with_path())
    }
}

impl<T: Real> Problem for Frechet<'_, T> {
    type Cell = T;
    type Solution = Route<T>;
}

impl<T: Real> Solve<T, Route<T>> for Frechet<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Route<T>> {
        self.0.solve_with(solver, receiver)
    }
}

impl<T: Real> Problem for Dtw<'_, T> {
    type Cell = T;
    type Solution = Route<T>;
}

impl<T: Real> Solve<T, Route<T>> for Dtw<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Route<T>> {
        const X: &str = "the first series";
        const Y: &str = "the second series";
        let Self { x: Series(x), y: Series(y), measure, request } = *self;
        validate_not_empty(X, x.dim())?;
        validate_not_empty(Y, y.dim())?;
        if x.ncols() != y.ncols() {
            return Err(Error::invalid(format!(
                "the series differ in their numbers of channels: the first is {} x {} and the second {} x {}, \
                 with a row for each time step and a column for each channel",
                x.nrows(),
                x.ncols(),
                y.nrows(),
                y.ncols()
            )));
        }
        let grid = Rect::whole(x.nrows(), y.nrows());
        let band = request.band(&grid)?;
        solver.run_on([x.stream(), y.stream(), receiver.stream()], grid.cells_in(band), |context| {
            let x = series::checked(context, X, x, request.is_traced())?;
            let y = series::checked(context, Y, y, request.is_traced())?;
            let output = TableOutput::new(context, (grid.height(), grid.width()), request.table, receiver)?;
            let rule = DtwRule { x: x.view(), y: y.view(), measure, band };
            let route = request.solve(context, &rule, &grid, measure.takes_root(), output)?;
            check_distance(context, &rule, request, route.value, "the series")?;
            Ok(route)
        })
    }
}

/// Two series always have a path between them, so an infinite distance is an overflow. A distance of 0 is an
/// underflow unless some path matches equal samples only, which the samples' ranks tell.
pub(super) fn check_distance<T: Real>(
    context: &SolveContext<'_>,
    rule: &DtwRule<'_, T>,
    request: Request,
    distance: T,
    between: &str,
) -> Result<()> {
    if distance.is_infinite() {
        return Err(beyond_precision::<T>(&format!("the distance between {between} overflows"), "down"));
    }
    let has_tiny_samples = |samples| series::has_tiny_samples(context, samples);
    if distance == T::zero() && (has_tiny_samples(rule.x)? || has_tiny_samples(rule.y)?) {
        let [x, y] = series::ranks([context.to_host(rule.x)?.view(), context.to_host(rule.y)?.view()]);
        let ranked = DtwRule { x: x.view().into(), y: y.view().into(), ..*rule };
        if request.value(context, &ranked, &rule.grid())? > T::zero() {
            return Err(beyond_precision::<T>(&format!("the distance between {between} underflows"), "up"));
        }
    }
    Ok(())
}
