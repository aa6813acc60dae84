//! One call from Python.

use pyo3::prelude::*;
use wavetile::Solver;

use super::engine::Engine;

/// Fewer cells take under half a second in the slowest code of the host, and of a GPU. They are not worth the thread
/// that would keep them within reach of Ctrl-C.
const BRIEF_ON_HOST: f64 = (1 << 24) as f64;
const BRIEF_ON_GPU: f64 = (1_u64 << 32) as f64;

/// Read from the attributes of a `wavetile._call.Call`.
#[derive(FromPyObject)]
pub struct Call<'py> {
    engine: Bound<'py, Engine>,
    /// Takes the cells that are done, and all of them.
    report: Option<Py<PyAny>>,
    /// The GPU that holds some of the arrays.
    device: Option<usize>,
}

impl<'py> Call<'py> {
    pub fn py(&self) -> Python<'py> {
        self.engine.py()
    }

    /// Runs `solve`, which takes about as long as so many `cells` at most.
    pub fn run<T: Send>(
        &self,
        cells: f64,
        solve: impl FnOnce(&Solver) -> wavetile::Result<T> + Send,
    ) -> PyResult<T> {
        let is_brief = cells < if self.device.is_some() { BRIEF_ON_GPU } else { BRIEF_ON_HOST };
        let report = self.report.as_ref();
        self.engine.get().with_worker(self.py(), self.device, |worker| match report {
            None if is_brief => worker.run(solve),
            _ => worker.run_watched(solve, report),
        })
    }
}
