//! Solves a problem, with its table if that is wanted.

use numpy::{Element, IntoPyArray};
use pyo3::intern;
use pyo3::prelude::*;
use wavetile::Problem;
use wavetile::ndarray::{Array, Array2, Dimension};

use super::gpu_array::GpuArray;
use crate::keywords::Keywords;
use crate::solving::Call;

/// The table that a problem has, whether or not it is wanted.
pub struct Table<'a, P> {
    /// The problem's way to ask for it on the host.
    ask: fn(P) -> P,
    shape: &'a [usize],
    weight: f64,
}

impl<'a, P: Problem<Cell: Element, Solution: Send> + Sync> Table<'a, P> {
    pub fn new(ask: fn(P) -> P, shape: &'a [usize]) -> Self {
        Self { ask, shape, weight: 1.0 }
    }

    /// For a problem whose cells each take so many times the usual work.
    pub fn weighted(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    /// On a GPU the table is not in the solution, but in an array that the `call` allocates and keeps.
    pub fn solve(self, call: &Call<'_>, problem: P, keywords: &Keywords<'_>) -> PyResult<P::Solution> {
        let (py, is_wanted) = (call.py(), keywords.flag("table")?);
        let cells = self.shape.iter().fold(self.weight, |cells, &side| cells * side as f64);
        if is_wanted && call.device.is_some() {
            let room =
                call.object.call_method1(intern!(py, "allocate"), (self.shape, P::Cell::get_dtype(py)))?;
            // SAFETY: `allocate` makes a new array, which the caller sees only once this has returned.
            let table = unsafe { room.cast::<GpuArray>()?.get().as_table(py, self.shape) }?;
            return call.run(cells, |solver| solver.solve_into(&problem, table));
        }
        let problem = if is_wanted { (self.ask)(problem) } else { problem };
        call.run(cells, |solver| solver.solve(&problem))
    }
}

/// Hands the memory over, without a copy.
pub fn to_numpy<'py, T: Element, D: Dimension>(call: &Call<'py>, array: Array<T, D>) -> Bound<'py, PyAny> {
    array.into_pyarray(call.py()).into_any()
}

pub fn path_array<'py>(call: &Call<'py>, cells: &[(usize, usize)]) -> Bound<'py, PyAny> {
    to_numpy(
        call,
        Array2::from(Vec::from_iter(cells.iter().map(|&(row, column)| [row as i64, column as i64]))),
    )
}
