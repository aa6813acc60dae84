//! `dtw`, `frechet` and `solve` of each series of one set against each of another, or against the rest of its own.

use numpy::Element;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wavetile::ndarray::{Array1, Array2};
use wavetile::{AllPairs, Nearest, Real};

use super::formula::without_arrays;
use super::operand::with_real;
use super::routes::{Distance, Limits};
use super::series::{Layout, Set};
use super::table::{Table, to_numpy};
use crate::keywords::Keywords;
use crate::solving::Call;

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

#[derive(FromPyObject)]
pub struct Sets<'py>(Set<'py>, Option<Set<'py>>);

/// Cells and arrays are floats of so many `bytes`. Beside the fields is why the steps admit no path to a neighbour.
#[pyfunction]
pub fn warp_pairs<'py>(
    call: Call<'py>,
    bytes: usize,
    sets: Sets<'py>,
    keywords: Keywords<'py>,
) -> PyResult<Bound<'py, PyDict>> {
    let (Distance { is_frechet, cost, z_normalize }, layout) =
        (Distance::read(&keywords)?, Layout::read(&keywords)?);
    let limits = Limits::read(&keywords)?;
    with_real!((b'f', bytes), T => {
        let x = layout.set::<T>(&sets.0)?;
        let problem = match (&sets.1, is_frechet) {
            (Some(y), false) => AllPairs::dtw(x, layout.set(y)?, cost).steps(limits.steps),
            (None, false) => AllPairs::dtw_within(x, cost).steps(limits.steps),
            (Some(y), true) => AllPairs::frechet(x, layout.set(y)?).cost(cost),
            (None, true) => AllPairs::frechet_within(x).cost(cost),
        };
        let problem = if z_normalize { problem.z_normalize() } else { problem };
        let (fields, unreached) = sets.solve(&call, problem, 1.0, &keywords)?;
        // Samples are finite and an overflow is an error, so only the steps can make a distance infinite.
        let obstacle = unreached.map(|(row, nearest)| {
            let steps = limits.steps;
            format!("series {row} has no path to its neighbour {nearest}: {steps} steps cannot join their lengths")
        });
        let fields = fields.into_pyobject(call.py())?;
        fields.set_item("obstacle", obstacle)?;
        Ok(fields)
    })
}

/// The same under a typed rule, in which the two series of a pair have these `names`.
#[pyfunction]
pub fn solve_pairs<'py>(
    call: Call<'py>,
    bytes: usize,
    sets: Sets<'py>,
    keywords: Keywords<'py>,
) -> PyResult<NeighbourFields<'py>> {
    let [down, across]: [String; 2] = keywords.require("names", "strings")?;
    let layout = Layout::read(&keywords)?;
    with_real!((b'f', bytes), T => {
        let ((formula, steps), x) = (without_arrays::<T>(&keywords)?, layout.set::<T>(&sets.0)?);
        let problem = match &sets.1 {
            Some(y) => AllPairs::formula(formula, (&down, x), (&across, layout.set(y)?)),
            None => AllPairs::formula_within(formula, [&down, &across], x),
        };
        Ok(sets.solve(&call, problem, steps, &keywords)?.0)
    })
}

impl<'py> Sets<'py> {
    /// A cell takes so many `steps`. With the fields comes the first pair in them whose value is infinite.
    fn solve<T: Real + Element>(
        &self,
        call: &Call<'py>,
        problem: AllPairs<'_, T>,
        steps: f64,
        keywords: &Keywords<'_>,
    ) -> PyResult<(NeighbourFields<'py>, Option<(usize, usize)>)> {
        let Limits { window, top, .. } = Limits::read(keywords)?;
        let problem = window.into_iter().fold(problem.padded(), AllPairs::window);
        let problem = top.into_iter().fold(problem, AllPairs::top);
        let (x, y) = (&self.0, self.1.as_ref().unwrap_or(&self.0));
        let shape @ [rows, columns] = [x.count(), y.count()];
        let table = Table::new(AllPairs::with_table, &shape).weighted(steps * x.mean_size() * y.mean_size());
        let found = table.solve(call, problem, keywords)?;
        let unreached = found.top.iter().enumerate().find_map(|(row, nearest)| {
            Some((row, nearest.iter().find(|nearest| nearest.value.is_infinite())?.row))
        });
        let fields = NeighbourFields {
            rows,
            columns,
            row: to_numpy(call, Array1::from_iter(0..rows as i64)),
            nearest: gathered(call, &found.top, top.is_some(), |nearest| nearest.row as i64),
            value: gathered(call, &found.top, top.is_some(), |nearest| nearest.value),
            table: found.table.map(|table| to_numpy(call, table)),
        };
        Ok((fields, unreached))
    }
}

/// One field of each series' neighbours if they are `ranked`, and otherwise of its nearest.
fn gathered<'py, T, E: Element>(
    call: &Call<'py>,
    top: &[Vec<Nearest<T>>],
    ranked: bool,
    field: fn(&Nearest<T>) -> E,
) -> Bound<'py, PyAny> {
    if ranked {
        to_numpy(call, Array2::from_shape_fn((top.len(), top[0].len()), |(row, rank)| field(&top[row][rank])))
    } else {
        to_numpy(call, Array1::from_iter(top.iter().map(|nearest| field(&nearest[0]))))
    }
}
