//! Solves a problem, with its table if that is wanted.

use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;
use wavetile::Problem;
use wavetile::ndarray::{Array, Dimension};

use crate::keywords::Keywords;
use crate::solving::Call;

/// What a problem's table would be.
pub struct Table<P> {
    /// The problem's way to ask for it.
    pub ask: fn(P) -> P,
    /// As [`Call::run`] takes them.
    pub cells: f64,
}

impl<P: Problem<Solution: Send> + Sync> Table<P> {
    pub fn new(ask: fn(P) -> P, shape: &[usize]) -> Self {
        Self { ask, cells: shape.iter().map(|&side| side as f64).product() }
    }

    /// For a problem whose cells each take so many times the usual work.
    pub fn weighted(self, weight: f64) -> Self {
        Self { cells: self.cells * weight, ..self }
    }

    pub fn solve(self, call: &Call<'_>, problem: P, keywords: &Keywords<'_>) -> PyResult<P::Solution> {
        let problem = if keywords.flag("table")? { (self.ask)(problem) } else { problem };
        call.run(self.cells, |solver| solver.solve(&problem))
    }
}

/// Hands the memory over, without a copy.
pub fn to_numpy<'py, T: Element, D: Dimension>(call: &Call<'py>, array: Array<T, D>) -> Bound<'py, PyAny> {
    array.into_pyarray(call.py()).into_any()
}
