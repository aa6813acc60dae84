//! One call in progress: picks a back end and a budget for each of its sweeps.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use ndarray::ArrayView2;

use super::{Solver, open_gpu};
use crate::backend::gpu::{self, GpuBackend};
use crate::backend::{Rule, Usage, reference};
use crate::grid::traceback::{Resweep, Swept};
use crate::grid::{Borders, Cuts, Lattice, Monitor, Rect, Sweep, TableSink};
use crate::{Backend, Error, Result};

/// Below this, a piece of a traceback costs less on one CPU thread than a launch and its copies do.
const SMALLEST_PIECE_FOR_GPU: u64 = 1 << 21;

pub(crate) struct Call<'a> {
    solver: &'a Solver,
    monitor: Monitor,
    usage: Mutex<Usage>,
}

impl<'a> Call<'a> {
    pub(super) fn new(solver: &'a Solver, cells: u64) -> Self {
        Self {
            solver,
            monitor: Monitor::new(solver.options.progress.clone(), cells),
            usage: Mutex::default(),
        }
    }

    pub(super) fn into_usage(self) -> Usage {
        self.usage.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sweeps the whole grid that `borders` enclose. The result can be traced back through only if `cuts` say so.
    pub fn sweep<'r, R: Rule>(
        &'r self,
        rule: &'r R,
        borders: Borders<R::Edge>,
        cuts: Cuts,
        sink: Option<TableSink<'_, R::Edge>>,
    ) -> Result<Swept<'r, R>> {
        let rect = Rect::whole(borders.left.len(), borders.top.len());
        let gpu = match self.solver.options.backend {
            Backend::Auto => self.gpu_if_sooner(rule, &rect, sink.is_some()),
            _ => self.solver.gpu.get().and_then(Option::as_ref),
        };
        let mut untimed_sink =
            sink.map(|sink| move |rows: ArrayView2<'_, R::Edge>| self.uncounted(|| sink(rows)));
        let sink = untimed_sink.as_mut().map(|sink| sink as TableSink<'_, R::Edge>);
        let sweep = Sweep { rect: &rect, borders: &borders, cuts, budget: 0, monitor: &self.monitor };
        let lattice = self.sweep_on(gpu, rule, sweep, 0, sink)?;
        Ok(Swept { rule, engine: self, borders, lattice, held: 0 })
    }

    /// Sweeps on `gpu`, or else on the host, with what is left of the budget beside `held` bytes.
    fn sweep_on<R: Rule>(
        &self,
        gpu: Option<&GpuBackend>,
        rule: &R,
        mut sweep: Sweep<'_, R::Edge>,
        held: usize,
        mut sink: Option<TableSink<'_, R::Edge>>,
    ) -> Result<Lattice<R::Edge>> {
        let options = &self.solver.options;
        // A quarter stays for the finer lattices of a traceback.
        let share = |whole: usize| options.memory.unwrap_or(whole / 2).saturating_sub(held) / 4 * 3;
        if let Some(gpu) = gpu {
            sweep.budget = share(gpu.free_at_start());
            let sink = sink.as_mut().map(|sink| &mut **sink as TableSink<'_, R::Edge>);
            let (outcome, usage) = gpu.with_queue(|queue| rule.sweep_on_gpu(queue, &sweep, sink));
            self.usage().add(usage);
            match outcome {
                // Kernels allocate before they compute, so the sink has seen nothing yet.
                Err(error @ Error::OutOfMemory { .. }) if options.backend == Backend::Auto => {
                    self.usage().notes.push(format!("{error}; using the CPU"));
                }
                outcome => return outcome,
            }
        }
        sweep.budget = share(*FREE_HOST_MEMORY);
        match options.backend {
            Backend::Reference => reference::sweep(rule, &sweep, sink),
            _ => rule.sweep_on_cpu(&self.solver.cpu, &sweep, sink),
        }
    }

    /// The GPU, started if need be, when it should finish `rect` before the CPU would.
    fn gpu_if_sooner(&self, rule: &impl Rule, rect: &Rect, with_table: bool) -> Option<&'a GpuBackend> {
        let Solver { cpu, gpu, options, .. } = self.solver;
        let start_up = if gpu.get().is_some() { 0.0 } else { gpu::START_UP_SECONDS };
        if start_up + rule.seconds_on_gpu(rect, with_table) >= rule.seconds_on_cpu(cpu, rect) {
            return None;
        }
        self.uncounted(|| gpu.get_or_init(|| open_gpu(options).ok())).as_ref()
    }

    /// Keeps `work` out of the solving time.
    fn uncounted<T>(&self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.usage().uncounted += started.elapsed();
        result
    }

    fn usage(&self) -> MutexGuard<'_, Usage> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<R: Rule> Resweep<R> for Call<'_> {
    fn resweep(
        &self,
        rule: &R,
        piece: &Rect,
        borders: &Borders<R::Edge>,
        held: usize,
    ) -> Result<Lattice<R::Edge>> {
        self.monitor.advance(0)?;
        let gpu = self.solver.gpu.get().and_then(Option::as_ref).filter(|_| {
            piece.cells() >= SMALLEST_PIECE_FOR_GPU
                && (self.solver.options.backend == Backend::Gpu
                    || rule.seconds_on_gpu(piece, false) < rule.seconds_on_cpu(&self.solver.cpu, piece))
        });
        let monitor = &self.monitor.without_counting();
        self.sweep_on(
            gpu,
            rule,
            Sweep { rect: piece, borders, cuts: Cuts::ForTraceback, budget: 0, monitor },
            held,
            None,
        )
    }
}

/// What Linux says is available. Elsewhere, an amount that any machine in use has.
static FREE_HOST_MEMORY: LazyLock<usize> = LazyLock::new(|| {
    let report = std::fs::read_to_string("/proc/meminfo").unwrap_or_default();
    (report.lines().find_map(|line| line.strip_prefix("MemAvailable:")))
        .and_then(|rest| rest.split_whitespace().next()?.parse::<usize>().ok())
        .map_or(2 << 30, |kibibytes| kibibytes.saturating_mul(1024))
});
