//! The one place that chooses a back end, gives it a budget, and falls back.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::context::SolveContext;
use super::cost::Estimate;
use super::options::Backend;
use super::state::{Runtime, open_gpus};
use super::trial::{is_close_call, run_trial};
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{GpuBackend, Queue};
use crate::backend::rates;
use crate::error::{Error, Result};
use crate::grid::Monitor;

/// Something to compute, in a form for each back end. A form may be run again after it has failed.
pub(super) trait Work {
    type Output;

    /// `gpu` is `None` until one is running.
    fn estimate(&self, cpu: &Cpu, gpu: Option<&GpuBackend>) -> Estimate;
    fn on_gpu(&mut self, queue: &mut Queue, allowance: Allowance<'_>) -> Result<Self::Output>;
    fn on_cpu(&mut self, cpu: &Cpu, allowance: Allowance<'_>) -> Result<Self::Output>;
    fn on_reference(&mut self, allowance: Allowance<'_>) -> Result<Self::Output>;

    /// Its cells, if the CPU reports them steadily and may be stopped part of the way.
    fn trial_cells(&self) -> Option<u64> {
        None
    }
}

/// What a form is given beside its device.
#[derive(Clone, Copy)]
pub(super) struct Allowance<'a> {
    /// Bytes of that device's memory to aim for.
    pub budget: usize,
    pub monitor: &'a Monitor,
}

impl SolveContext<'_> {
    pub(super) fn dispatch<W: Work>(&self, mut work: W) -> Result<W::Output> {
        let runtime = self.runtime;
        let gpu = match self.backend() {
            _ if self.host_only => None,
            Backend::Auto => {
                let estimate = work.estimate(&runtime.cpu, self.gpu());
                if let Some(output) = self.try_on_cpu(&mut work, estimate)? {
                    return Ok(output);
                }
                self.has_earned_the_gpu(estimate.on(self.gpu()))
                    .then(|| self.start_gpu_for(estimate))
                    .flatten()
            }
            _ => self.gpu(),
        };
        if let Some(gpu) = gpu
            && let Some(output) = self.try_on_gpu(gpu, &mut work)?
        {
            return Ok(output);
        }
        let allowance = Allowance { budget: self.host_budget(), monitor: self.monitor() };
        match self.backend() {
            Backend::Reference => work.on_reference(allowance),
            _ => work.on_cpu(&runtime.cpu, allowance),
        }
    }

    /// Whether work to come, of this estimate in all, will go to the GPU. If it pays for starting it, that is done now.
    pub(super) fn expects_gpu(&self, estimate: Estimate) -> bool {
        let unpaid = self.gpu_overhead(estimate) - *self.runtime.missed_gpu_seconds.lock();
        match self.backend() {
            Backend::Auto => {
                estimate.on(self.gpu()).saving() > unpaid.max(0.0) && self.start_gpu_for(estimate).is_some()
            }
            backend => backend == Backend::Gpu,
        }
    }

    /// What must be spent once before the GPU can begin.
    fn gpu_overhead(&self, estimate: Estimate) -> f64 {
        estimate.compile_seconds
            + if self.runtime.gpus.get().is_none() { rates::GPU_START_UP_SECONDS } else { 0.0 }
    }

    /// A stream of calls seldom says how long it is. So the savings that were passed up count against the overhead too,
    /// which loses the overhead's time once at most.
    fn has_earned_the_gpu(&self, estimate: Estimate) -> bool {
        let (saving, overhead) = (estimate.saving(), self.gpu_overhead(estimate));
        if saving <= 0.0 || overhead == 0.0 {
            return saving > 0.0;
        }
        let mut missed = self.runtime.missed_gpu_seconds.lock();
        let is_earned = *missed + saving > overhead;
        *missed = if is_earned { 0.0 } else { *missed + saving };
        is_earned
    }

    /// `None` also if the card turns out to be slower at that work than the CPU.
    fn start_gpu_for(&self, estimate: Estimate) -> Option<&GpuBackend> {
        let open = || match open_gpus(&self.runtime.options) {
            // Most machines have none, which is no news.
            Err(Error::NoGpu { present: false, .. }) => Vec::new(),
            opened => opened.inspect_err(|error| self.note_fall_back(error)).unwrap_or_default(),
        };
        if self.runtime.gpus.get().is_none() {
            self.uncounted(|| self.runtime.gpus.get_or_init(open));
        }
        self.gpu().filter(|&gpu| estimate.on(Some(gpu)).saving() > 0.0)
    }

    /// `None` if the card cannot do the work, and the CPU may take over.
    ///
    /// Others may have taken memory since it was measured, so `work` gets a second try on what is free by then.
    /// But once the caller's receiver has had rows, nothing can start again.
    fn try_on_gpu<W: Work>(&self, gpu: &GpuBackend, work: &mut W) -> Result<Option<W::Output>> {
        let deliveries = self.usage.lock().deliveries;
        let can_restart = || self.usage.lock().deliveries == deliveries;
        let mut attempt = || {
            let allowance = Allowance { budget: self.budget(|| gpu.free_memory()), monitor: self.monitor() };
            self.with_queue(gpu, |queue| work.on_gpu(queue, allowance))
        };
        let mut outcome = attempt();
        if matches!(outcome, Err(Error::OutOfMemory { .. })) && can_restart() {
            gpu.make_room();
            outcome = attempt();
        }
        match outcome {
            Err(error @ (Error::OutOfMemory { .. } | Error::Compiler { .. } | Error::NoGpu { .. }))
                if self.backend() == Backend::Auto && can_restart() =>
            {
                self.runtime.gpu_is_unusable.fetch_or(matches!(error, Error::NoGpu { .. }), Relaxed);
                self.note_fall_back(&error);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub(super) fn with_queue<T>(
        &self,
        gpu: &GpuBackend,
        work: impl FnOnce(&mut Queue) -> Result<T>,
    ) -> Result<T> {
        let (outcome, usage) = gpu.with_queue(self.stream, work);
        self.usage.lock().add(usage);
        outcome
    }

    /// Settles a close call by a trial. `None` if there was none, or if the CPU gave way.
    fn try_on_cpu<W: Work>(&self, work: &mut W, estimate: Estimate) -> Result<Option<W::Output>> {
        let Runtime { cpu, gpus, missed_gpu_seconds, .. } = self.runtime;
        let overhead = self.gpu_overhead(estimate);
        let Some(cells) =
            work.trial_cells().filter(|_| gpus.get().is_none() && is_close_call(estimate.saving(), overhead))
        else {
            return Ok(None);
        };
        let (began, unpaid) = (Instant::now(), (overhead - *missed_gpu_seconds.lock()).max(0.0));
        let on_cpu = |monitor: &Monitor| work.on_cpu(cpu, Allowance { budget: self.host_budget(), monitor });
        let output = run_trial(cells, unpaid + estimate.gpu_seconds, self.monitor(), on_cpu)?;
        if output.is_some() {
            *missed_gpu_seconds.lock() += (began.elapsed().as_secs_f64() - estimate.gpu_seconds).max(0.0);
        } else {
            self.usage.lock().uncounted.add(began..Instant::now());
            *missed_gpu_seconds.lock() = f64::INFINITY;
        }
        Ok(output)
    }

    fn note_fall_back(&self, error: &Error) {
        self.note(format!("{error}; using the CPU"));
    }
}
