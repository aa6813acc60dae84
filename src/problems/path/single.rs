//! One cost matrix.

use ndarray::Axis;

use super::costs::{INPUT, solve_alone, solve_on_gpu, suits_one_launch};
use crate::error::Result;
use crate::grid::{Input, Window};
use crate::problems::input::{replace_nodata, validate_not_empty};
use crate::problems::number::Real;
use crate::problems::route::{Request, Route};
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::steps::Steps;

/// The cheapest path from a matrix's first cell to its last, moving east, south or south-east:
///
/// `D[i, j] = cost[i, j] + min(D[i-1, j-1], D[i, j-1], D[i-1, j])`
///
/// Costs may be negative, and `+inf` forbids a cell. NaN is refused, and so is a cost so far below zero that
/// a sum could reach `-inf`. If there are paths, but the cost of each overflows `T`, that is an error. Tracing back,
/// ties prefer the diagonal, then west, then north.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, CheapestPath, Solver};
///
/// let cost = array![[1.0, 9.0, 9.0], [2.0, 3.0, 4.0]];
/// let route = Solver::new(Backend::Auto)?.solve(&CheapestPath::new(cost.view()).with_path())?;
/// assert_eq!(route.value, 8.0);
/// assert_eq!(route.path, Some(vec![(0, 0), (1, 1), (1, 2)]));
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CheapestPath<'a, T> {
    cost: Input<'a, T>,
    nodata: Option<Input<'a, bool>>,
    request: Request,
}

impl<'a, T: Real> CheapestPath<'a, T> {
    /// Asks for the value alone, which takes memory linear in the matrix's sides.
    pub fn new(cost: impl Into<Input<'a, T>>) -> Self {
        Self { cost: cost.into(), nodata: None, request: Request::default() }
    }

    /// Forbids each cell where `mask` is true, whatever its cost.
    pub fn nodata(mut self, mask: impl Into<Input<'a, bool>>) -> Self {
        self.nodata = Some(mask.into());
        self
    }

    /// Keeps the path in a [`Window`], and skips the work outside it.
    pub fn window(mut self, window: impl Into<Window>) -> Self {
        self.request.window = Some(window.into());
        self
    }

    /// The step pattern. The default is the one above.
    pub fn steps(mut self, steps: Steps) -> Self {
        self.request.steps = steps;
        self
    }

    /// Lets the path start anywhere in the first row and end anywhere in the last. It ends in the first column that
    /// attains the least value, and has one cell in the first row. Together with a window, this is refused.
    pub fn subsequence(mut self) -> Self {
        self.request.subsequence = true;
        self
    }

    /// Asks for the whole table too.
    pub fn with_table(mut self) -> Self {
        self.request.table = true;
        self
    }

    /// Asks for the path too.
    pub fn with_path(mut self) -> Self {
        self.request.path = true;
        self
    }
}

impl<T: Real> Problem for CheapestPath<'_, T> {
    type Cell = T;
    type Solution = Route<T>;
}

impl<T: Real> Solve<T, Route<T>> for CheapestPath<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Route<T>> {
        let Self { cost, nodata, request } = *self;
        validate_not_empty(INPUT, cost.dim())?;
        let grid = cost.grid();
        let band = request.band(&grid)?;
        let streams = [cost.stream(), nodata.and_then(|mask| mask.stream()), receiver.stream()];
        solver.run_on(streams, grid.cells_in(band), |context| {
            let cost = replace_nodata(context, INPUT, cost, nodata, T::infinity())?;
            let mut output = TableOutput::new(context, cost.view().dim(), request.table, receiver)?;
            if !suits_one_launch(context, request) {
                return solve_alone(context, request, cost.view(), output);
            }
            let stack = cost.view().insert_axis(Axis(0));
            let mut routes =
                solve_on_gpu(context, request, stack, &[(grid, band)], &mut output, |_, error| error)?;
            Ok(Route { table: output.into_table(), ..routes.remove(0) })
        })
    }
}
