//! `sor`, `eikonal`, `reconstruct` and `fill`.

use numpy::Element;
use pyo3::prelude::*;
use wavetile::{Connectivity, Eikonal, Pixel, Problem, Reconstruct, Relaxed, Settled, Sor};

use super::operand::{Operand, with_pixel, with_real};
use super::table::{Table, to_numpy};
use crate::keywords::{Keywords, OneOrTwo};
use crate::solving::Call;

/// Nothing says beforehand how many there will be.
const SWEEPS: f64 = f64::INFINITY;
const CONNECTIVITIES: &[(&str, Connectivity)] = &[("8", Connectivity::Eight), ("4", Connectivity::Four)];

/// The fields of a `wavetile.Relaxed`.
#[derive(IntoPyObject)]
pub struct RelaxedFields<'py> {
    rows: usize,
    columns: usize,
    sweeps: u64,
    converged: bool,
    stalled: bool,
    residual: f64,
    omega: f64,
    table: Option<Bound<'py, PyAny>>,
}

/// The fields of a `wavetile.Settled`.
#[derive(IntoPyObject)]
pub struct SettledFields<'py> {
    rows: usize,
    columns: usize,
    sweeps: u64,
    converged: bool,
    table: Option<Bound<'py, PyAny>>,
}

#[pyfunction]
pub fn sor<'py>(
    call: Call<'py>,
    start: Operand<'py>,
    rhs: Option<Operand<'py>>,
    keywords: Keywords<'py>,
) -> PyResult<RelaxedFields<'py>> {
    let (omega, tolerance) = (keywords.get("omega", "a number or \"auto\"")?, keywords.number("tolerance")?);
    with_real!(start.dtype(), T => {
        let problem = keywords.number("spacing")?.into_iter().fold(Sor::<T>::new(start.input()?), Sor::spacing);
        let problem = rhs.as_ref().map(Operand::input).transpose()?.into_iter().fold(problem, Sor::rhs);
        let problem = tolerance.into_iter().fold(omega.into_iter().fold(problem, Sor::omega), Sor::tolerance);
        let limit = if tolerance.is_some() { Sor::max_sweeps } else { Sor::sweeps };
        let problem = keywords.count("sweeps")?.into_iter().fold(problem, limit);
        let Relaxed { table, sweeps, converged, stalled, residual, omega, .. } =
            Table::new(Sor::with_table, start.shape()).weighted(SWEEPS).solve(&call, problem, &keywords)?;
        let (rows, columns, table) = (start.shape()[0], start.shape()[1], table.map(|table| to_numpy(&call, table)));
        Ok(RelaxedFields { rows, columns, sweeps, converged, stalled, residual, omega, table })
    })
}

#[pyfunction]
pub fn eikonal<'py>(
    call: Call<'py>,
    speed: Operand<'py>,
    nodata: Option<Operand<'py>>,
    keywords: Keywords<'py>,
) -> PyResult<SettledFields<'py>> {
    let sources: Vec<[usize; 2]> =
        keywords.require("source", "a row and a column from 0, or a list of such pairs")?;
    let [between_rows, between_columns] = match keywords.require("spacing", "a number, or two")? {
        OneOrTwo::One(both) => [both; 2],
        OneOrTwo::Two(each) => each,
    };
    let nodata = nodata.as_ref().map(Operand::input).transpose()?;
    with_real!(speed.dtype(), T => {
        let problem = Eikonal::<T>::new(speed.input()?, sources.into_iter().map(Into::into));
        let problem = nodata.into_iter().fold(problem.spacing(between_rows, between_columns), Eikonal::nodata);
        let problem = keywords.count("sweeps")?.into_iter().fold(problem, Eikonal::max_sweeps);
        settle(&call, problem, Eikonal::with_table, speed.shape(), &keywords)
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
        let method = if is_erosion { Reconstruct::<T>::erosion } else { Reconstruct::<T>::dilation };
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
        let problem = nodata.into_iter().fold(Reconstruct::<T>::fill(dem.input()?), Reconstruct::nodata);
        spread(&call, problem, dem.shape(), &keywords)
    })
}

fn spread<'py, T: Pixel + Element>(
    call: &Call<'py>,
    problem: Reconstruct<'_, T>,
    shape: &[usize],
    keywords: &Keywords<'py>,
) -> PyResult<SettledFields<'py>> {
    let problem =
        keywords.choice("connectivity", CONNECTIVITIES)?.into_iter().fold(problem, Reconstruct::connectivity);
    let problem = keywords.count("sweeps")?.into_iter().fold(problem, Reconstruct::max_sweeps);
    settle(call, problem, Reconstruct::with_table, shape, keywords)
}

fn settle<'py, T: Element, P: Problem<Cell = T, Solution = Settled<T>> + Sync>(
    call: &Call<'py>,
    problem: P,
    with_table: fn(P) -> P,
    shape: &[usize],
    keywords: &Keywords<'py>,
) -> PyResult<SettledFields<'py>> {
    let Settled { table, sweeps, converged, .. } =
        Table::new(with_table, shape).weighted(SWEEPS).solve(call, problem, keywords)?;
    let table = table.map(|table| to_numpy(call, table));
    Ok(SettledFields { rows: shape[0], columns: shape[1], sweeps, converged, table })
}
