//! `solve`.

use std::collections::BTreeMap;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use wavetile::Formula;

use super::operand::{Operand, with_real};
use super::table::{Table, to_numpy};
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
    let rule: String = keywords.require("rule", "a string")?;
    let numbers: BTreeMap<String, f64> =
        keywords.get("let", "a dict of names and numbers")?.unwrap_or_default();
    let border = keywords.parsed("border", str::parse::<String>)?;
    let shape: Option<[usize; 2]> = keywords.get("shape", "two whole numbers from 1")?;
    with_real!((b'f', bytes), T => {
        let formula = border.iter().fold(Formula::<T>::new(&rule), |formula, border| formula.border(border));
        let mut formula = shape.map(Into::into).into_iter().fold(formula, Formula::shape);
        for (name, &number) in &numbers {
            if (number as T).is_finite() != number.is_finite() {
                let advice = "use precision=\"f64\"";
                return Err(PyValueError::new_err(format!("{name} = {number:e} is too large for float32; {advice}")));
            }
            formula = formula.number(name, number as T);
        }
        for (name, elements) in &bindings.rows {
            formula = formula.rows(name, elements.input()?);
        }
        for (name, elements) in &bindings.columns {
            formula = formula.columns(name, elements.input()?);
        }
        for (name, elements) in &bindings.grid {
            formula = formula.grid(name, elements.input()?);
        }
        let shape @ [rows, columns] = formula.dim().map_err(exception)?.into();
        // A rule has fewer steps than characters.
        let table = Table::new(Formula::with_table, &shape).weighted(rule.len() as f64);
        let filled = table.solve(&call, formula, &keywords)?;
        let table = filled.table.map(|table| to_numpy(&call, table));
        Ok(FilledFields { rows, columns, value: Into::<f64>::into(filled.value), table })
    })
}
