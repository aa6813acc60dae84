//! `sor`, `eikonal`, `reconstruct` and `fill`.

use numpy::{Element, PyReadonlyArray2};
use pyo3::prelude::*;
use wavetile::ndarray::IxDyn;
use wavetile::{
    Connectivity, EachSource, Eikonal, Face, Pixel, Problem, Reconstruct, Relaxed, Scheme, Settled, Sor,
};

use super::operand::{Operand, with_pixel, with_real};
use super::table::{Table, to_numpy};
use crate::keywords::Keywords;
use crate::solving::Call;

/// Nothing says beforehand how many there will be.
const SWEEPS: f64 = f64::INFINITY;
const CONNECTIVITIES: &[(&str, Connectivity)] = &[
    ("8", Connectivity::Eight),
    ("4", Connectivity::Four),
    ("26", Connectivity::TwentySix),
    ("6", Connectivity::Six),
];
const SCHEMES: &[(&str, Scheme)] = &[("corrected", Scheme::Corrected), ("plain", Scheme::Plain)];

/// The fields of a `wavetile.Relaxed`, but for the shape.
#[derive(IntoPyObject)]
pub struct RelaxedFields<'py> {
    sweeps: u64,
    converged: bool,
    stalled: bool,
    residual: f64,
    omega: f64,
    table: Option<Bound<'py, PyAny>>,
}

/// The same of a `wavetile.Settled`.
#[derive(IntoPyObject)]
pub struct SettledFields<'py> {
    sweeps: u64,
    converged: bool,
    table: Option<Bound<'py, PyAny>>,
    times: Bound<'py, PyAny>,
    rays: Vec<Bound<'py, PyAny>>,
}

#[pyfunction]
pub fn sor<'py>(
    call: Call<'py>,
    start: Operand<'py>,
    rhs: Option<Operand<'py>>,
    fixed: Option<Operand<'py>>,
    keywords: Keywords<'py>,
) -> PyResult<RelaxedFields<'py>> {
    let (omega, tolerance) = (keywords.get("omega", "a number or \"auto\"")?, keywords.number("tolerance")?);
    let (spacings, insulated) = (spacings(&keywords)?, keywords.variants("neumann", Face::all(3))?);
    let fixed = fixed.as_ref().map(Operand::input).transpose()?;
    with_real!(start.dtype(), T => {
        let problem = Sor::<T, IxDyn>::new(start.input()?).spacings(&spacings).neumann(insulated);
        let problem = rhs.as_ref().map(Operand::input).transpose()?.into_iter().fold(problem, Sor::rhs);
        let problem = omega.into_iter().fold(fixed.into_iter().fold(problem, Sor::fixed), Sor::omega);
        let problem = tolerance.into_iter().fold(problem, Sor::tolerance);
        let limit = if tolerance.is_some() { Sor::max_sweeps } else { Sor::sweeps };
        let problem = keywords.count("sweeps")?.into_iter().fold(problem, limit);
        let Relaxed { table, sweeps, converged, stalled, residual, omega, .. } =
            Table::new(Sor::with_table, start.shape()).weighted(SWEEPS).solve(&call, problem, &keywords)?;
        Ok(RelaxedFields { sweeps, converged, stalled, residual, omega, table: table.map(|table| to_numpy(&call, table)) })
    })
}

#[pyfunction]
pub fn eikonal<'py>(
    call: Call<'py>,
    speed: Operand<'py>,
    nodata: Option<Operand<'py>>,
    keywords: Keywords<'py>,
) -> PyResult<SettledFields<'py>> {
    let positions = |name| keywords.require::<PyReadonlyArray2<f64>>(name, "positions");
    let (sources, receivers) = (positions("source")?, positions("receivers")?);
    let (spacings, scheme) = (spacings(&keywords)?, keywords.choice("scheme", SCHEMES)?.unwrap_or_default());
    let nodata = nodata.as_ref().map(Operand::input).transpose()?;
    with_real!(speed.dtype(), T => {
        let problem = Eikonal::<T, IxDyn>::from_positions(speed.input()?, sources.as_array()).spacings(&spacings);
        let problem = nodata.into_iter().fold(problem.scheme(scheme).receivers(receivers.as_array()), Eikonal::nodata);
        let problem = keywords.count("sweeps")?.into_iter().fold(problem, Eikonal::max_sweeps);
        let problem = if keywords.flag("rays")? { problem.with_rays() } else { problem };
        if keywords.flag("each")? {
            let shape = [&[sources.as_array().nrows()], speed.shape()].concat();
            settle(&call, problem.each(), EachSource::with_table, &shape, &keywords)
        } else {
            settle(&call, problem, Eikonal::with_table, speed.shape(), &keywords)
        }
    })
}

#[pyfunction]
pub fn reconstruct<'py>(
    call: Call<'py>,
    seed: Operand<'py>,
    mask: Operand<'py>,
    keywords: Keywords<'py>,
) -> PyResult<SettledFields<'py>> {
    let is_erosion =
        keywords.choice("method", &[("dilation", false), ("erosion", true)])?.unwrap_or_default();
    with_pixel!(mask.dtype(), T => {
        let method = if is_erosion { Reconstruct::<T, IxDyn>::erosion } else { Reconstruct::<T, IxDyn>::dilation };
        spread(&call, method(seed.input()?, mask.input()?), mask.shape(), &keywords)
    })
}

#[pyfunction]
pub fn fill<'py>(
    call: Call<'py>,
    dem: Operand<'py>,
    nodata: Option<Operand<'py>>,
    keywords: Keywords<'py>,
) -> PyResult<SettledFields<'py>> {
    let nodata = nodata.as_ref().map(Operand::input).transpose()?;
    with_pixel!(dem.dtype(), T => {
        let problem = nodata.into_iter().fold(Reconstruct::<T, IxDyn>::fill(dem.input()?), Reconstruct::nodata);
        spread(&call, problem, dem.shape(), &keywords)
    })
}

fn spacings(keywords: &Keywords<'_>) -> PyResult<Vec<f64>> {
    let expected = "a number, or one for each axis";
    keywords
        .require("spacing", expected)
        .map(|all| vec![all])
        .or_else(|_| keywords.require("spacing", expected))
}

fn spread<'py, T: Pixel + Element>(
    call: &Call<'py>,
    problem: Reconstruct<'_, T, IxDyn>,
    shape: &[usize],
    keywords: &Keywords<'py>,
) -> PyResult<SettledFields<'py>> {
    let problem =
        keywords.choice("connectivity", CONNECTIVITIES)?.into_iter().fold(problem, Reconstruct::connectivity);
    let problem = keywords.count("sweeps")?.into_iter().fold(problem, Reconstruct::max_sweeps);
    settle(call, problem, Reconstruct::with_table, shape, keywords)
}

fn settle<'py, T: Element, P: Problem<Cell = T, Solution = Settled<T, IxDyn>> + Sync>(
    call: &Call<'py>,
    problem: P,
    with_table: fn(P) -> P,
    shape: &[usize],
    keywords: &Keywords<'py>,
) -> PyResult<SettledFields<'py>> {
    let Settled { table, sweeps, converged, times, rays, .. } =
        Table::new(with_table, shape).weighted(SWEEPS).solve(call, problem, keywords)?;
    let (table, times) = (table.map(|table| to_numpy(call, table)), to_numpy(call, times));
    Ok(SettledFields {
        sweeps,
        converged,
        table,
        times,
        rays: rays.into_iter().map(|ray| to_numpy(call, ray)).collect(),
    })
}
