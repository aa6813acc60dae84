//! The distance between two series.

use super::matches;
use super::measure::{Measure, with_warping};
use crate::error::{Error, Result};
use crate::grid::{Banded, Rect, Window};
use crate::problems::input::validate_not_empty;
use crate::problems::number::Real;
use crate::problems::route::{Match, Request, Route, Routed};
use crate::problems::series::Series;
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::cost::Cost;
use crate::rules::float::nearest;
use crate::rules::steps::Steps;
use crate::runtime::{Key, SolveContext};

/// Dynamic time warping: the [`CheapestPath`](crate::CheapestPath) through the [`Cost`] of matching `x[i]` with
/// `y[j]`, a matrix that is never built.
///
/// The value is the plain sum along the path, with no final root. Samples must be finite.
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
    top: Option<usize>,
}

impl<'a, T: Real> Dtw<'a, T> {
    /// Asks for the value alone, which takes memory linear in the lengths. `x` runs down the rows.
    pub fn new(x: impl Into<Series<'a, T>>, y: impl Into<Series<'a, T>>) -> Self {
        Self { x: x.into(), y: y.into(), measure: Measure::DTW, request: Request::default(), top: None }
    }

    /// The cost of a cell. The default is [`Cost::Squared`].
    pub fn cost(mut self, cost: Cost) -> Self {
        self.measure.cost = cost;
        self
    }

    /// The step pattern. If it allows no path, as [`Steps::obstacle`] explains, the value is infinite.
    pub fn steps(mut self, steps: Steps) -> Self {
        self.request.steps = steps;
        self
    }

    /// First gives each channel of each whole series a mean of 0 and a standard deviation of 1. A constant one becomes 0.
    pub fn z_normalize(mut self) -> Self {
        self.measure.z_normalizes = true;
        self
    }

    /// Keeps the path in a [`Window`], and skips the work outside it.
    pub fn window(mut self, window: impl Into<Window>) -> Self {
        self.request.window = Some(window.into());
        self
    }

    /// Matches all of `x` to the stretch of `y` that suits it best, from [`Route::start`] to [`Route::end`].
    /// See [`CheapestPath::subsequence`](crate::CheapestPath::subsequence).
    pub fn subsequence(mut self) -> Self {
        self.request.subsequence = true;
        self
    }

    /// Under [`Self::subsequence`], asks for so many [`Route::matches`]. Each is the best stretch among the columns
    /// that those before it have left, so none overlap, and there are fewer if the columns run out.
    pub fn top(self, count: usize) -> Self {
        Self { top: Some(count), ..self }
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
/// Points have a channel for each coordinate, and must be finite. They are Euclidean, unless another [`Cost`] is given.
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
        Self(Dtw { measure: Measure::FRECHET, ..Dtw::new(x, y) })
    }

    /// The distance between two points. The default is [`Cost::Euclidean`].
    pub fn cost(self, cost: Cost) -> Self {
        Self(self.0.cost(cost))
    }

    /// Scales each curve first, as [`Dtw::z_normalize`] does.
    pub fn z_normalize(self) -> Self {
        Self(self.0.z_normalize())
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
        let Self { x: Series(x), y: Series(y), measure, request, top } = *self;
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
        if top.is_some_and(|count| count == 0 || !request.subsequence) {
            return Err(Error::invalid(
                "several matches need a subsequence, and their number must be at least 1",
            ));
        }
        let grid = Rect::whole(x.nrows(), y.nrows());
        let band = request.band(&grid)?;
        solver.run_on([x.stream(), y.stream(), receiver.stream()], grid.cells_in(band), |context| {
            let x = measure.prepared(context, (X, x), request.is_traced())?;
            let y = measure.prepared(context, (Y, y), request.is_traced())?;
            let output = TableOutput::new(context, (grid.height(), grid.width()), request.table, receiver)?;
            let series = [x.view(), y.view()];
            let key =
                || Key::of(&(measure.key(request.steps, series), band, request.subsequence, request.path));
            let route = with_warping!(measure, request, series, band, rule => {
                self.route(context, (rule, &key), &grid, output)?
            });
            measure.validate_distance(context, (request, series), route.value, || "the series".into())?;
            Ok(route)
        })
    }
}

impl<T: Real> Dtw<'_, T> {
    fn route(
        &self,
        context: &SolveContext<'_>,
        (rule, key): (&(impl Routed<Entry = T> + Banded), &dyn Fn() -> Key),
        grid: &Rect,
        output: TableOutput<'_, '_, T>,
    ) -> Result<Route<T>> {
        let (request, count) = (self.request, self.top.unwrap_or(1));
        let find = |context: &SolveContext<'_>| matches::find(context, (request, rule, grid), count, key);
        let (route, matches) =
            if request.subsequence && !output.is_wanted() && (count > 1 || matches::is_wide(grid)) {
                let matches = find(context)?;
                (request.route_of(matches.first().cloned(), None), matches)
            } else {
                let route = self.best_route(context, (rule, key), grid, output)?;
                let matches = match (self.top, route.start.zip(route.end)) {
                    (Some(1), Some((start, end))) => {
                        vec![Match {
                            value: route.value,
                            normalized: route.normalized,
                            start,
                            end,
                            path: route.path.clone(),
                        }]
                    }
                    (Some(_), Some(_)) => find(&context.without_counting())?,
                    _ => Vec::new(),
                };
                (route, matches)
            };
        Ok(Route { matches: if self.top.is_some() { matches } else { Vec::new() }, ..route })
    }

    fn best_route(
        &self,
        context: &SolveContext<'_>,
        (rule, key): (&impl Routed<Entry = T>, &dyn Fn() -> Key),
        grid: &Rect,
        output: TableOutput<'_, '_, T>,
    ) -> Result<Route<T>> {
        let (request, takes_root) = (self.request, self.measure.takes_root());
        // A table comes row by row from the top, which ribbons cannot give.
        if output.is_wanted() {
            return request.solve(context, rule, grid, takes_root, output);
        }
        let (value, cells) = context.lead(rule, grid.cells_in(rule.band()), key, |context| {
            let Route { value, start, end, path, .. } =
                request.solve(context, rule, grid, takes_root, output)?;
            let ends = || vec![(0, start.unwrap_or(0)), (grid.height() - 1, end.unwrap_or(0))];
            Ok((Into::<f64>::into(value), path.unwrap_or_else(ends)))
        })?;
        Ok(request.route(nearest(value), cells, None))
    }
}
