//! `path`, and `dtw` and `frechet` of one pair.

use numpy::Element;
use pyo3::prelude::*;
use wavetile::ndarray::Array1;
use wavetile::{CheapestPath, CheapestPaths, Cost, Dtw, Frechet, Match, Real, Route, Routes, Steps, Window};

use super::operand::{Operand, with_real};
use super::series::Layout;
use super::table::{Table, path_array, to_numpy};
use crate::keywords::Keywords;
use crate::solving::Call;

const COSTS: &[Cost] = &[Cost::Squared, Cost::Euclidean, Cost::Cosine, Cost::Manhattan, Cost::Haversine];
const STEPS: &[Steps] =
    &[Steps::Symmetric1, Steps::Symmetric2, Steps::Asymmetric, Steps::SymmetricP1, Steps::Monotonic];

/// The fields of a `wavetile.Route`, and why its steps admit no path.
#[derive(IntoPyObject)]
pub struct RouteFields<'py> {
    rows: usize,
    columns: usize,
    channels: Option<usize>,
    value: f64,
    normalized: Option<f64>,
    start: Option<usize>,
    end: Option<usize>,
    path: Option<Bound<'py, PyAny>>,
    table: Option<Bound<'py, PyAny>>,
    matches: Option<Vec<MatchFields<'py>>>,
    obstacle: Option<String>,
}

/// The same for a batch.
#[derive(IntoPyObject)]
pub struct BatchFields<'py> {
    rows: usize,
    columns: usize,
    value: Bound<'py, PyAny>,
    normalized: Option<Bound<'py, PyAny>>,
    start: Option<Bound<'py, PyAny>>,
    end: Option<Bound<'py, PyAny>>,
    path: Option<Vec<Option<Bound<'py, PyAny>>>>,
    table: Option<Bound<'py, PyAny>>,
    obstacle: Option<String>,
}

/// The fields of a `wavetile.Match`.
#[derive(IntoPyObject)]
struct MatchFields<'py> {
    value: f64,
    normalized: Option<f64>,
    start: usize,
    end: usize,
    path: Option<Bound<'py, PyAny>>,
}

/// How two series are compared.
pub struct Distance {
    /// Otherwise it is time warping.
    pub is_frechet: bool,
    pub cost: Cost,
    pub z_normalize: bool,
}

impl Distance {
    pub fn read(keywords: &Keywords<'_>) -> PyResult<Self> {
        let is_frechet = keywords.flag("frechet")?;
        let usual = if is_frechet { Cost::Euclidean } else { Cost::Squared };
        let cost = keywords.variant("cost", COSTS)?.unwrap_or(usual);
        Ok(Self { is_frechet, cost, z_normalize: keywords.flag("z_normalize")? })
    }
}

/// Which paths are allowed, and what is wanted of the best.
#[derive(Clone, Copy)]
pub struct Limits {
    pub steps: Steps,
    pub window: Option<Window>,
    pub top: Option<usize>,
    subsequence: bool,
    path: bool,
}

/// Gives a problem its [`Limits`]. The problems have these methods in common, but no trait.
macro_rules! within {
    ($limits:expr, $problem:expr) => {{
        let problem = $problem.steps($limits.steps);
        let problem = $limits.window.into_iter().fold(problem, |problem, window| problem.window(window));
        let problem = if $limits.subsequence { problem.subsequence() } else { problem };
        if $limits.path { problem.with_path() } else { problem }
    }};
}

impl Limits {
    pub fn read(keywords: &Keywords<'_>) -> PyResult<Self> {
        Ok(Self {
            steps: keywords.variant("steps", STEPS)?.unwrap_or_default(),
            window: keywords.window()?,
            top: keywords.positive_count("top")?,
            subsequence: keywords.flag("subsequence")?,
            path: keywords.flag("path")?,
        })
    }

    fn obstacle(self, (rows, columns): (usize, usize)) -> Option<String> {
        self.steps.obstacle(rows, columns, self.subsequence)
    }

    fn fields<'py, T: Real + Element>(
        self,
        call: &Call<'py>,
        shape: &[usize],
        route: Route<T>,
    ) -> RouteFields<'py> {
        let match_fields = |found: Match<T>| MatchFields {
            value: found.value.into(),
            normalized: found.normalized.map(Into::into),
            start: found.start,
            end: found.end,
            path: found.path.map(|cells| path_array(call, &cells)),
        };
        RouteFields {
            rows: shape[0],
            columns: shape[1],
            channels: None,
            value: route.value.into(),
            normalized: route.normalized.map(Into::into),
            start: route.start.filter(|_| self.subsequence),
            end: route.end.filter(|_| self.subsequence),
            path: route.path.map(|cells| path_array(call, &cells)),
            table: route.table.map(|table| to_numpy(call, table)),
            matches: self.top.map(|_| route.matches.into_iter().map(match_fields).collect()),
            obstacle: self.obstacle((shape[0], shape[1])),
        }
    }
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
        let normalized: Option<Array1<T>> = routes.iter().map(|route| route.normalized).collect();
        let whole @ (rows, columns) = (costs.shape()[1], costs.shape()[2]);
        let obstacle_in = |index: usize| {
            let why = limits.obstacle(lengths.as_ref().map_or(whole, |lengths| lengths[index]))?;
            Some(format!("matrix {index}: {why}"))
        };
        Ok(BatchFields {
            rows,
            columns,
            value: to_numpy(&call, Array1::from_iter(routes.iter().map(|route| route.value))),
            normalized: normalized.map(|values| to_numpy(&call, values)),
            start: columns_at(|route| route.start),
            end: columns_at(|route| route.end),
            path: limits.path.then(|| routes.iter().map(path_of).collect()),
            table: table.map(|table| to_numpy(&call, table)),
            obstacle: (0..routes.len()).find_map(obstacle_in),
        })
    })
}

/// Time warping, or the Fréchet distance.
#[pyfunction]
pub fn warp<'py>(
    call: Call<'py>,
    x: Operand<'py>,
    y: Operand<'py>,
    keywords: Keywords<'py>,
) -> PyResult<RouteFields<'py>> {
    let (limits, distance, layout) =
        (Limits::read(&keywords)?, Distance::read(&keywords)?, Layout::read(&keywords)?);
    let ([rows, channels], [columns, _]) =
        (layout.steps_and_channels(x.shape()), layout.steps_and_channels(y.shape()));
    let (shape, weight) = ([rows, columns], channels as f64 * limits.top.unwrap_or(1) as f64);
    with_real!(x.dtype(), T => {
        let (down, across) = (layout.series::<T>(&x)?, layout.series::<T>(&y)?);
        let route = if distance.is_frechet {
            let problem = Frechet::new(down, across).cost(distance.cost);
            let problem = if distance.z_normalize { problem.z_normalize() } else { problem };
            let problem = if limits.path { problem.with_path() } else { problem };
            Table::new(Frechet::with_table, &shape).weighted(weight).solve(&call, problem, &keywords)
        } else {
            let problem = within!(limits, Dtw::new(down, across).cost(distance.cost));
            let problem = if distance.z_normalize { problem.z_normalize() } else { problem };
            let problem = limits.top.into_iter().fold(problem, Dtw::top);
            Table::new(Dtw::with_table, &shape).weighted(weight).solve(&call, problem, &keywords)
        };
        Ok(RouteFields { channels: Some(channels), ..limits.fields(&call, &shape, route?) })
    })
}
