//! Many cost matrices in one call.

use ndarray::{Array3, Ix3, s};
use rayon::prelude::*;

use super::costs::{INPUT, solve_alone, solve_on_gpu, suits_one_launch};
use crate::error::{Error, Result};
use crate::grid::{Band, Input, Rect, Window, try_filled};
use crate::problems::input::{replace_nodata, validate_not_empty};
use crate::problems::number::Real;
use crate::problems::route::{Request, Route};
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::steps::Steps;
use crate::runtime::{Backend, SolveContext};

/// The [`CheapestPath`](crate::CheapestPath) through each matrix of a stack. If that lies on a GPU, they share one
/// launch.
///
/// To [`Solver::solve_in_bands`] and [`Solver::solve_into`], the table is the matrices' tables, one under another.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, CheapestPaths, Solver};
///
/// let costs = array![[[1.0, 9.0], [2.0, 3.0]], [[5.0, 2.0], [f64::NAN, f64::NAN]]];
/// let found = Solver::new(Backend::Auto)?.solve(&CheapestPaths::new(costs.view()).lengths(&[(2, 2), (1, 2)]))?;
/// assert_eq!([found.routes[0].value, found.routes[1].value], [4.0, 7.0]);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CheapestPaths<'a, T> {
    costs: Input<'a, T, Ix3>,
    nodata: Option<Input<'a, bool, Ix3>>,
    lengths: Option<&'a [(usize, usize)]>,
    request: Request,
}

/// The answer to a [`CheapestPaths`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Routes<T> {
    /// One for each matrix. None has a table of its own.
    pub routes: Vec<Route<T>>,
    /// The tables, in the shape of the costs, if they were asked for. They are infinite beyond a matrix's lengths.
    pub table: Option<Array3<T>>,
}

impl<'a, T: Real> CheapestPaths<'a, T> {
    /// The axes of `costs` are matrices, rows and columns. Asks for the values alone.
    pub fn new(costs: impl Into<Input<'a, T, Ix3>>) -> Self {
        Self { costs: costs.into(), nodata: None, lengths: None, request: Request::default() }
    }

    /// How many rows and columns of each matrix count. The rest is padding, and may hold anything.
    pub fn lengths(self, lengths: &'a [(usize, usize)]) -> Self {
        Self { lengths: Some(lengths), ..self }
    }

    /// Forbids each cell where `mask` is true, whatever its cost.
    pub fn nodata(self, mask: impl Into<Input<'a, bool, Ix3>>) -> Self {
        Self { nodata: Some(mask.into()), ..self }
    }

    /// As [`CheapestPath::window`](crate::CheapestPath::window), for each matrix's own lengths.
    pub fn window(mut self, window: impl Into<Window>) -> Self {
        self.request.window = Some(window.into());
        self
    }

    /// The step pattern. With any but the default, the matrices are solved one by one.
    pub fn steps(mut self, steps: Steps) -> Self {
        self.request.steps = steps;
        self
    }

    /// As [`CheapestPath::subsequence`](crate::CheapestPath::subsequence).
    pub fn subsequence(mut self) -> Self {
        self.request.subsequence = true;
        self
    }

    /// Asks for the tables too.
    pub fn with_table(mut self) -> Self {
        self.request.table = true;
        self
    }

    /// Asks for the paths too.
    pub fn with_path(mut self) -> Self {
        self.request.path = true;
        self
    }

    /// The part of each matrix that counts, and the band in it.
    fn grids(&self) -> Result<Vec<(Rect, Option<Band>)>> {
        let (count, height, width) = self.costs.dim();
        if let Some(given) = self.lengths.map(<[_]>::len).filter(|&given| given != count) {
            return Err(Error::invalid(format!("there are {count} cost matrices, but lengths for {given}")));
        }
        let grid_of = |k: usize| {
            let (rows, columns) = self.lengths.map_or((height, width), |lengths| lengths[k]);
            if rows > height || columns > width {
                let fault = format!("its lengths are {rows} x {columns}, but it is only {height} x {width}");
                return Err(blame(k, Error::invalid(fault)));
            }
            validate_not_empty(INPUT, (rows, columns)).map_err(|error| blame(k, error))?;
            let grid = Rect::whole(rows, columns);
            self.request.band(&grid).map(|band| (grid, band))
        };
        (0..count).map(grid_of).collect()
    }

    fn solve_each(
        &self,
        context: &SolveContext<'_>,
        costs: Input<'_, T, Ix3>,
        grids: &[(Rect, Option<Band>)],
        output: &mut TableOutput<'_, '_, T>,
    ) -> Result<Vec<Route<T>>> {
        // One grid fills a GPU, whereas on the host the matrices share out the threads.
        let threads = if context.backend() == Backend::Gpu { 1 } else { rayon::current_num_threads() };
        let (context, keeps_tables) = (&context.shared_by(threads.min(grids.len())), output.is_wanted());
        let solve = |k: usize| {
            context.monitor().advance(0)?;
            let cost = costs.item(k).part(&grids[k].0);
            let output = TableOutput::new(context, cost.dim(), keeps_tables, Receiver::Nobody)?;
            solve_alone(context, self.request, cost, output).map_err(|error| blame(k, error))
        };
        let at_once = if keeps_tables || threads == 1 { threads } else { grids.len() };
        let mut routes = Vec::new();
        for first in (0..grids.len()).step_by(at_once) {
            for route in
                Vec::from_par_iter((first..grids.len().min(first + at_once)).into_par_iter().map(solve))
            {
                let mut route = route?;
                if let Some(table) = route.table.take() {
                    let mut padded = try_filled(costs.item(0).dim(), T::infinity())?;
                    padded.slice_mut(s![..table.nrows(), ..table.ncols()]).assign(&table);
                    context.deliver(|| output.push(padded.view().into()))?;
                }
                routes.push(route);
            }
        }
        Ok(routes)
    }
}

/// Says which matrix a fault of the input is in.
fn blame(index: usize, error: Error) -> Error {
    match error {
        Error::Value { .. } | Error::Invalid { .. } => Error::invalid(format!("matrix {index}: {error}")),
        other => other,
    }
}

impl<T: Real> Problem for CheapestPaths<'_, T> {
    type Cell = T;
    type Solution = Routes<T>;
}

impl<T: Real> Solve<T, Routes<T>> for CheapestPaths<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Routes<T>> {
        let (shape @ (count, height, width), grids) = (self.costs.dim(), self.grids()?);
        let cells =
            grids.iter().fold(0, |cells: u64, (grid, band)| cells.saturating_add(grid.cells_in(*band)));
        let streams = [self.costs.stream(), self.nodata.and_then(|mask| mask.stream()), receiver.stream()];
        solver.run_on(streams, cells, |context| {
            let costs =
                replace_nodata(context, "the stack of costs", self.costs, self.nodata, T::infinity())?;
            let mut output =
                TableOutput::new(context, (count * height, width), self.request.table, receiver)?;
            let routes = match count {
                0 => Vec::new(),
                _ if suits_one_launch(context, self.request) => {
                    solve_on_gpu(context, self.request, costs.view(), &grids, &mut output, blame)?
                }
                _ => self.solve_each(context, costs.view(), &grids, &mut output)?,
            };
            let table =
                output.into_table().map(|table| table.into_shape_with_order(shape).expect("the same cells"));
            Ok(Routes { routes, table })
        })
    }
}
