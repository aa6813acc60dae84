//! One call from Python.

use pyo3::intern;
use pyo3::prelude::*;
use wavetile::Solver;

use super::engine::Engine;

/// Fewer cells take under half a second in the slowest code of the host, and of a GPU. They are not worth the thread
/// that would keep them within reach of Ctrl-C.
const BRIEF_ON_HOST: f64 = (1 << 24) as f64;
const BRIEF_ON_GPU: f64 = (1_u64 << 32) as f64;

/// A `wavetile._call.Call`.
pub struct Call<'py> {
    pub object: Bound<'py, PyAny>,
    /// The GPU that holds some of the arrays.
    pub device: Option<usize>,
    engine: Bound<'py, Engine>,
    /// Takes the cells that are done, and all of them.
    report: Option<Py<PyAny>>,
}

impl<'py> FromPyObject<'_, 'py> for Call<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = object.py();
        Ok(Self {
            object: object.to_owned(),
            device: object.getattr(intern!(py, "device"))?.extract()?,
            engine: object.getattr(intern!(py, "engine"))?.cast_into()?,
            report: object.getattr(intern!(py, "report"))?.extract()?,
        })
    }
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
