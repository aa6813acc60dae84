//! A solver that serves one call at a time, so that its progress and its cancelling belong to that call.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use pyo3::prelude::*;
use wavetile::{Options, Progress, Solver};

use super::fork;
use crate::errors::{bug, exception};

/// How often a long call looks for signals and reports its progress.
const TICK: Duration = Duration::from_millis(50);

pub struct Worker {
    pub solver: Solver,
    /// `None` if it has several.
    pub device: Option<usize>,
    /// That of the process which made it.
    pub generation: u32,
    status: Arc<Mutex<Status>>,
}

#[derive(Clone, Copy, Default)]
struct Status {
    /// The cells that are done, and all of them.
    cells: (u64, u64),
    is_cancelled: bool,
}

impl Worker {
    pub fn start(options: Options, device: Option<usize>) -> PyResult<Self> {
        let status = Arc::<Mutex<Status>>::default();
        let shared = Arc::clone(&status);
        let options = options.progress(move |Progress { done, total, .. }| {
            let mut status = shared.lock();
            // A search traces its hits in a second call, which has no cells of its own.
            if total > 0 {
                status.cells = (done, total);
            }
            if status.is_cancelled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let solver = Solver::with_options(options).map_err(exception)?;
        Ok(Self { solver, device, generation: fork::generation(), status })
    }

    /// Solves on the calling thread, which must not hold the GIL.
    pub fn run<T>(&self, solve: impl FnOnce(&Solver) -> wavetile::Result<T>) -> PyResult<T> {
        catch_unwind(AssertUnwindSafe(|| solve(&self.solver))).map_err(bug)?.map_err(exception)
    }

    /// Solves on a thread of its own, since Python runs signal handlers only on its main thread, and the solve's
    /// callback may never come there. An exception from a handler or from `report` cancels the solve.
    pub fn run_watched<T: Send>(
        &self,
        solve: impl FnOnce(&Solver) -> wavetile::Result<T> + Send,
        report: Option<&Py<PyAny>>,
    ) -> PyResult<T> {
        let tell = |cells: (u64, u64)| {
            let told = Python::try_attach(|py| {
                py.check_signals()?;
                report.filter(|_| cells.1 > 0).map_or(Ok(()), |report| report.call1(py, cells).map(drop))
            });
            told.unwrap_or(Ok(()))
        };
        *self.status.lock() = Status::default();
        let answer = thread::scope(|scope| {
            let (finished, end) = mpsc::channel::<()>();
            let solving = thread::Builder::new().name("wavetile".into()).spawn_scoped(scope, || {
                let _until_the_end = finished;
                self.run(solve)
            })?;
            while end.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let Status { cells, .. } = *self.status.lock();
                tell(cells).inspect_err(|_| self.status.lock().is_cancelled = true)?;
            }
            solving.join().map_err(bug)?
        });
        let Status { cells: (_, total), .. } = std::mem::take(&mut *self.status.lock());
        answer.and_then(|answer| tell((total, total)).map(|()| answer))
    }
}
