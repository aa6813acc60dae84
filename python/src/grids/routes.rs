//! `path`, `dtw` and `frechet`.

use numpy::Element;
use pyo3::prelude::*;
use wavetile::ndarray::{Array1, Array2, Ix1, Ix2};
use wavetile::{AllPairs, CheapestPath, CheapestPaths, Cost, Dtw, Frechet, Real, Route, Routes, Series};

use super::operand::{Operand, with_real};
use super::table::{Table, to_numpy};
use crate::keywords::Keywords;
use crate::solving::Call;

const COSTS: &[(&str, Cost)] = &[("squared", Cost::Squared), ("euclidean", Cost::Euclidean)];

/// The fields of a `wavetile.Route`.
#[derive(IntoPyObject)]
pub struct RouteFields<'py> {
    rows: usize,
    columns: usize,
    value: f64,
    start: Option<usize>,
    end: Option<usize>,
    path: Option<Bound<'py, PyAny>>,
    table: Option<Bound<'py, PyAny>>,
}

/// The same for a batch.
#[derive(IntoPyObject)]
pub struct BatchFields<'py> {
    rows: usize,
    columns: usize,
    value: Bound<'py, PyAny>,
    start: Option<Bound<'py, PyAny>>,
    end: Option<Bound<'py, PyAny>>,
    path: Option<Vec<Option<Bound<'py, PyAny>>>>,
    table: Option<Bound<'py, PyAny>>,
}

/// The fields of a `wavetile.Neighbours`.
#[derive(IntoPyObject)]
pub struct NeighbourFields<'py> {
    rows: usize,
    columns: usize,
    row: Bound<'py, PyAny>,
    nearest: Bound<'py, PyAny>,
    value: Bound<'py, PyAny>,
    table: Option<Bound<'py, PyAny>>,
}

/// Which paths are allowed, and whether the best is wanted.
#[derive(Clone, Copy)]
struct Limits {
    window: Option<usize>,
    subsequence: bool,
    path: bool,
}

/// Gives a problem its [`Limits`]. The problems have these methods in common, but no trait.
macro_rules! within {
    ($limits:expr, $problem:expr) => {{
        let problem = $limits.window.into_iter().fold($problem, |problem, radius| problem.window(radius));
        let problem = if $limits.subsequence { problem.subsequence() } else { problem };
        if $limits.path { problem.with_path() } else { problem }
    }};
}

impl Limits {
    fn read(keywords: &Keywords<'_>) -> PyResult<Self> {
        let (subsequence, path) = (keywords.flag("subsequence")?, keywords.flag("path")?);
        Ok(Self { window: keywords.count("window")?, subsequence, path })
    }

    fn fields<'py, T: Real + Element>(
        self,
        call: &Call<'py>,
        shape: &[usize],
        route: Route<T>,
    ) -> RouteFields<'py> {
        RouteFields {
            rows: shape[0],
            columns: shape[1],
            value: route.value.into(),
            start: route.start.filter(|_| self.subsequence),
            end: route.end.filter(|_| self.subsequence),
            path: route.path.map(|cells| path_array(call, &cells)),
            table: route.table.map(|table| to_numpy(call, table)),
        }
    }
}

fn path_array<'py>(call: &Call<'py>, cells: &[(usize, usize)]) -> Bound<'py, PyAny> {
    to_numpy(
        call,
        Array2::from(Vec::from_iter(cells.iter().map(|&(row, column)| [row as i64, column as i64]))),
    )
}

#[pyfunction]
pub fn path<'py>(
    call: Call<'py>,
    cost: Operand<'py>,
    nodata: Option<Operand<'py>>,
    keywords: Keywords<'py>,
) -> PyResult<RouteFields<'py>> {
    let limits = Limits::read(&keywords)?;
    let nodata = nodata.as_ref().map(Operand::input).transpose()?;
    with_real!(cost.dtype(), T => {
        let problem = nodata.into_iter().fold(CheapestPath::<T>::new(cost.input()?), CheapestPath::nodata);
        let table = Table::new(CheapestPath::with_table, cost.shape());
        Ok(limits.fields(&call, cost.shape(), table.solve(&call, within!(limits, problem), &keywords)?))
    })
}

/// The same for each matrix of a batch.
#[pyfunction]
pub fn paths<'py>(
    call: Call<'py>,
    costs: Operand<'py>,
    nodata: Option<Operand<'py>>,
    keywords: Keywords<'py>,
) -> PyResult<BatchFields<'py>> {
    let (limits, nodata) = (Limits::read(&keywords)?, nodata.as_ref().map(Operand::input).transpose()?);
    let lengths: Option<Vec<[usize; 2]>> =
        keywords.get("lengths", "the rows and the columns of each matrix")?;
    let lengths = lengths.map(|lengths| Vec::from_iter(lengths.into_iter().map(Into::into)));
    with_real!(costs.dtype(), T => {
        let problem = nodata.into_iter().fold(CheapestPaths::<T>::new(costs.input()?), CheapestPaths::nodata);
        let problem = within!(limits, lengths.as_deref().into_iter().fold(problem, CheapestPaths::lengths));
        let Routes { routes, table, .. } =
            Table::new(CheapestPaths::with_table, costs.shape()).solve(&call, problem, &keywords)?;
        let columns_at = |end: fn(&Route<T>) -> Option<usize>| {
            let columns = routes.iter().map(|route| end(route).map_or(-1, |column| column as i64));
            limits.subsequence.then(|| to_numpy(&call, Array1::from_iter(columns)))
        };
        let path_of = |route: &Route<T>| route.path.as_ref().map(|cells| path_array(&call, cells));
        Ok(BatchFields {
            rows: costs.shape()[1],
            columns: costs.shape()[2],
            value: to_numpy(&call, Array1::from_iter(routes.iter().map(|route| route.value))),
            start: columns_at(|route| route.start),
            end: columns_at(|route| route.end),
            path: limits.path.then(|| routes.iter().map(path_of).collect()),
            table: table.map(|table| to_numpy(&call, table)),
        })
    })
}

/// Time warping under a `cost`, and without one the Fréchet distance.
#[pyfunction]
pub fn warp<'py>(
    call: Call<'py>,
    x: Operand<'py>,
    y: Operand<'py>,
    keywords: Keywords<'py>,
) -> PyResult<RouteFields<'py>> {
    let (limits, cost) = (Limits::read(&keywords)?, keywords.choice("cost", COSTS)?);
    with_real!(x.dtype(), T => {
        let (down, across) = (series::<T>(&x)?, series::<T>(&y)?);
        let (shape, channels) = ([x.shape()[0], y.shape()[0]], x.shape().get(1).map_or(1.0, |&count| count as f64));
        let route = if let Some(cost) = cost {
            let problem = within!(limits, Dtw::new(down, across).cost(cost));
            Table::new(Dtw::with_table, &shape).weighted(channels).solve(&call, problem, &keywords)
        } else {
            let problem = Frechet::new(down, across);
            let problem = if limits.path { problem.with_path() } else { problem };
            Table::new(Frechet::with_table, &shape).weighted(channels).solve(&call, problem, &keywords)
        };
        Ok(limits.fields(&call, &shape, route?))
    })
}

fn series<'a, T: Element>(samples: &'a Operand<'_>) -> PyResult<Series<'a, T>> {
    Ok(match samples.shape() {
        [_] => samples.input::<T, Ix1>()?.into(),
        _ => samples.input::<T, Ix2>()?.into(),
    })
}

/// The same for each row of `x` against each row of `y`.
#[pyfunction]
pub fn all_pairs<'py>(
    call: Call<'py>,
    x: Operand<'py>,
    y: Operand<'py>,
    keywords: Keywords<'py>,
) -> PyResult<NeighbourFields<'py>> {
    let (window, cost) = (keywords.count("window")?, keywords.choice("cost", COSTS)?);
    with_real!(x.dtype(), T => {
        let problem = match cost {
            Some(cost) => AllPairs::<T>::dtw(x.input()?, y.input()?, cost),
            None => AllPairs::frechet(x.input()?, y.input()?),
        };
        let problem = window.into_iter().fold(problem.padded(), AllPairs::window);
        let (rows, columns, samples) = (x.shape()[0], y.shape()[0], x.shape()[1] as f64 * y.shape()[1] as f64);
        let found = Table::new(AllPairs::with_table, &[rows, columns]).weighted(samples).solve(&call, problem, &keywords)?;
        Ok(NeighbourFields {
            rows,
            columns,
            row: to_numpy(&call, Array1::from_iter(0..rows as i64)),
            nearest: to_numpy(&call, Array1::from_iter(found.nearest.iter().map(|nearest| nearest.row as i64))),
            value: to_numpy(&call, Array1::from_iter(found.nearest.iter().map(|nearest| nearest.value))),
            table: found.table.map(|table| to_numpy(&call, table)),
        })
    })
}
