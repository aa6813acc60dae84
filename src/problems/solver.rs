//! The [`Solver`]: the one door to every problem and back end.

use std::io;

use ndarray::ArrayView2;

use super::table::Receiver;
use crate::error::{Error, Result};
use crate::grid::{GpuStream, GpuViewMut};
use crate::runtime::{Backend, Options, Runtime, SolveContext, Stats, common_stream};

/// A grid problem that [`Solver::solve`] takes. Only this crate implements it.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Problem: Solve<Self::Cell, Self::Solution> {
    /// The type of the table's cells.
    type Cell;
    /// The answer.
    type Solution;
}

/// The private half of a [`Problem`].
pub(crate) trait Solve<Cell, Solution> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, Cell>) -> Result<Solution>;
}

/// Owns a back end and its reusable buffers. Make one and keep it; threads may share it.
///
/// Every back end gives the same answer, bit for bit, but for a [`Trellis`](crate::Trellis) and for a
/// [`Formula`](crate::Formula) with `exp`, `log` or `logaddexp`.
/// Options change the time and memory that an answer takes, and never the answer.
pub struct Solver {
    pub(super) runtime: Runtime,
}

impl Solver {
    /// A solver with default [`Options`] on `backend`.
    ///
    /// # Errors
    /// [`Error::NoGpu`] if `backend` is [`Backend::Gpu`] and none can be used.
    pub fn new(backend: Backend) -> Result<Self> {
        Self::with_options(Options::default().backend(backend))
    }

    /// A solver with the given options.
    ///
    /// # Errors
    /// As [`Solver::new`], and [`Error::Invalid`] for a count out of range or a vector level that the CPU lacks.
    pub fn with_options(options: Options) -> Result<Self> {
        Ok(Self { runtime: Runtime::new(options)? })
    }

    /// Solves a grid problem.
    ///
    /// # Errors
    /// Input that the problem refuses, a lack of memory, a GPU fault, or [`Error::Cancelled`].
    pub fn solve<P: Problem>(&self, problem: &P) -> Result<P::Solution> {
        problem.solve_with(self, Receiver::Nobody)
    }

    /// Solves a grid problem and hands its table to `receive`, some whole rows at a time from the top,
    /// so that a table larger than memory can go straight to a file. The problem need not ask for its table.
    ///
    /// The rows' number and layout vary, and so does the thread on which `receive` is called.
    ///
    /// # Errors
    /// As [`Solver::solve`], and [`Error::Output`] with the error that `receive` returned.
    pub fn solve_in_bands<P: Problem>(
        &self,
        problem: &P,
        mut receive: impl FnMut(ArrayView2<'_, P::Cell>) -> io::Result<()> + Send,
    ) -> Result<P::Solution> {
        let mut receive =
            |rows: ArrayView2<'_, P::Cell>| receive(rows).map_err(|source| Error::Output { source });
        problem.solve_with(self, Receiver::Closure(&mut receive))
    }

    /// Solves a grid problem on a GPU, and leaves its table there, in `table`. The problem need not ask for it.
    ///
    /// Like any solve with a [`GpuView`](crate::GpuView), it runs on the arrays' stream, after the work that is queued
    /// there, and has finished when it returns.
    ///
    /// # Errors
    /// As [`Solver::solve`], after which `table` may hold anything. [`Error::Invalid`] if its shape is not the table's,
    /// if the arrays name different streams, or if the solver is not for their GPU.
    pub fn solve_into<P: Problem>(&self, problem: &P, table: GpuViewMut<'_, P::Cell>) -> Result<P::Solution> {
        problem.solve_with(self, Receiver::Gpu(table))
    }

    /// Returns the totals so far, and starts them again from nothing.
    pub fn take_stats(&self) -> Stats {
        self.runtime.take_stats()
    }

    /// Runs one call of `cells` cells.
    pub(super) fn run<T: Send>(
        &self,
        cells: u64,
        call: impl FnOnce(&SolveContext<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        self.run_on([], cells, call)
    }

    /// The same for arrays with these `streams`. If any has one, the call is resident on its GPU.
    pub(super) fn run_on<T: Send>(
        &self,
        streams: impl IntoIterator<Item = Option<GpuStream>>,
        cells: u64,
        call: impl FnOnce(&SolveContext<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        SolveContext::run(&self.runtime, common_stream(streams)?, cells, call)
    }
}

impl std::fmt::Debug for Solver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Solver").field("options", &self.runtime.options).finish_non_exhaustive()
    }
}
