//! `solve` of one table.

use std::collections::BTreeMap;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use wavetile::{Extreme, Formula, Real};

use super::operand::{Operand, with_real};
use super::series::Layout;
use super::table::{Table, path_array, to_numpy};
use crate::errors::exception;
use crate::keywords::Keywords;
use crate::solving::Call;

/// The arrays for a rule's names.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Bindings<'py> {
    rows: BTreeMap<String, Operand<'py>>,
    columns: BTreeMap<String, Operand<'py>>,
    grid: BTreeMap<String, Operand<'py>>,
}

/// The fields of a `wavetile.Filled`.
#[derive(IntoPyObject)]
pub struct FilledFields<'py> {
    rows: usize,
    columns: usize,
    value: f64,
    row: Option<usize>,
    column: Option<usize>,
    path: Option<Bound<'py, PyAny>>,
    table: Option<Bound<'py, PyAny>>,
}

/// Cells and arrays are floats of so many `bytes`.
#[pyfunction]
pub fn solve<'py>(
    call: Call<'py>,
    bytes: usize,
    bindings: Bindings<'py>,
    keywords: Keywords<'py>,
) -> PyResult<FilledFields<'py>> {
    let shape: Option<[usize; 2]> = keywords.get("shape", "two whole numbers from 1")?;
    let layout = Layout::read(&keywords)?;
    let series = bindings.rows.values().chain(bindings.columns.values());
    let channels = series.map(|series| layout.steps_and_channels(series.shape())[1]).fold(1, usize::max);
    with_real!((b'f', bytes), T => {
        let (formula, steps) = without_arrays::<T>(&keywords)?;
        let formula = keywords.window()?.into_iter().fold(formula, Formula::window);
        let formula = if keywords.flag("path")? { formula.with_path() } else { formula };
        let mut formula = shape.map(Into::into).into_iter().fold(formula, Formula::shape);
        for (name, samples) in &bindings.rows {
            formula = formula.rows(name, layout.series(samples)?);
        }
        for (name, samples) in &bindings.columns {
            formula = formula.columns(name, layout.series(samples)?);
        }
        for (name, elements) in &bindings.grid {
            formula = formula.grid(name, elements.input()?);
        }
        let shape @ [rows, columns] = formula.dim().map_err(exception)?.into();
        let table = Table::new(Formula::with_table, &shape).weighted(steps * channels as f64);
        let filled = table.solve(&call, formula, &keywords)?;
        let (row, column) = filled.best.unzip();
        Ok(FilledFields {
            rows,
            columns,
            value: Into::<f64>::into(filled.value),
            row,
            column,
            path: filled.path.map(|cells| path_array(&call, &cells)),
            table: filled.table.map(|table| to_numpy(&call, table)),
        })
    })
}

/// The rule with its border and numbers, and the most steps that it takes for a cell and a channel.
pub fn without_arrays<'a, T: Real>(keywords: &Keywords<'_>) -> PyResult<(Formula<'a, T>, f64)> {
    let rule: String = keywords.require("rule", "a string")?;
    let border = keywords.parsed("border", str::parse::<String>)?;
    let formula = border.iter().fold(Formula::new(&rule), |formula, border| formula.border(border));
    let best = keywords.variant("best", &[Extreme::Min, Extreme::Max])?;
    let mut formula = best.into_iter().fold(formula, Formula::best);
    if let Some(outside) = keywords.number("outside")? {
        formula = formula.outside(narrowed("outside", outside)?);
    }
    let numbers: Option<BTreeMap<String, f64>> = keywords.get("let", "a dict of names and numbers")?;
    for (name, &number) in numbers.iter().flatten() {
        formula = formula.number(name, narrowed(name, number)?);
    }
    // A rule has fewer steps than characters.
    Ok((formula, rule.len() as f64))
}

fn narrowed<T: Real>(name: &str, number: f64) -> PyResult<T> {
    T::from(number).filter(|narrow| narrow.is_finite() == number.is_finite()).ok_or_else(|| {
        PyValueError::new_err(format!("{name} = {number:e} is too large for float32; use precision=\"f64\""))
    })
}
