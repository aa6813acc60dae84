//! What a `wavetile.Solver` keeps between calls.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

use super::fork;
use super::settings::Settings;
use super::stats::Totals;
use super::worker::Worker;
use crate::keywords::Keywords;

/// Lends a worker to each call. There are as many as calls have ever run at once, on each device.
#[pyclass(frozen, module = "wavetile._native")]
pub struct Engine {
    settings: Settings,
    /// Locked only under the GIL, so never at a fork.
    idle: Mutex<Vec<Worker>>,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python<'_>, keywords: Keywords<'_>) -> PyResult<Self> {
        let engine = Self { settings: Settings::read(&keywords)?, idle: Mutex::default() };
        // So that a missing GPU or vector level shows at once.
        engine.with_worker(py, None, |_| Ok(()))?;
        Ok(engine)
    }

    /// A worker that is busy keeps its stats for the next time.
    fn take_stats(&self, py: Python<'_>) -> PyResult<Totals> {
        let first = self.with_worker(py, None, |worker| Ok(worker.solver.take_stats()))?;
        Ok(self.idle().iter().map(|worker| worker.solver.take_stats()).chain([first]).collect())
    }
}

impl Engine {
    /// Runs `work` without the GIL. `device` is that of the call's arrays, unless they are all on the host.
    pub(super) fn with_worker<T: Send>(
        &self,
        py: Python<'_>,
        device: Option<usize>,
        work: impl FnOnce(&Worker) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        self.settings.validate_process(device.is_some())?;
        let device = self.settings.device_for(device);
        let worker = match self.take_idle(device) {
            Some(worker) => worker,
            None => py.detach(|| Worker::start(self.settings.options(device), device))?,
        };
        let answer = py.detach(|| work(&worker));
        self.idle().push(worker);
        answer
    }

    /// The latest is the likeliest to have its GPU started.
    fn take_idle(&self, device: Option<usize>) -> Option<Worker> {
        let mut idle = self.idle();
        idle.iter().rposition(|worker| worker.device == device).map(|place| idle.remove(place))
    }

    /// A parent's workers are leaked, since dropping them would call on its threads and its driver.
    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.extract_if(.., |worker| worker.generation != fork::generation()).for_each(std::mem::forget);
        idle
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.idle().clear();
    }
}
