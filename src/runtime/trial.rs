//! Settles a close call between CPU and GPU by timing the CPU on the job itself.
//!
//! Hosts with the same count of threads differ threefold in speed, which no model can foresee. So the CPU begins,
//! and gives way only if what it has left would take longer than starting the GPU and doing it all again.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::options::Backend;
use crate::backend::gpu;
use crate::error::{Error, Result};
use crate::grid::{Monitor, Progress};

/// The CPU's pace is measured between these seconds, when its chain has filled.
const TIMED: Range<f64> = 0.010..0.035;

/// Whether a predicted `saving` could really lie on either side of the GPU's `overhead`.
pub(super) fn is_close_call(saving: f64, overhead: f64) -> bool {
    (overhead / 2.5..overhead * 4.0).contains(&saving)
}

/// Runs `work` of `cells`, unless it turns out to need more than `seconds_allowed` and there is a GPU.
pub(super) fn run_trial<T>(
    cells: u64,
    seconds_allowed: f64,
    user: &Monitor,
    work: impl FnOnce(&Monitor) -> Result<T>,
) -> Result<Option<T>> {
    let trial = Arc::new(Mutex::new(Trial { seconds_allowed, ..Trial::default() }));
    let (began, watched, told) = (Instant::now(), trial.clone(), user.clone());
    let watch = move |progress| {
        let mut trial = watched.lock();
        let gives_way = trial.gives_way(began.elapsed().as_secs_f64(), progress, gpu::is_present);
        match told.advance(trial.cells_to_pass_on(progress)) {
            Ok(()) if !gives_way => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    };
    let outcome = work(&Monitor::new(Some(Arc::new(watch)), cells));

    let Trial { verdict, passed_on, .. } = *trial.lock();
    if matches!(outcome, Err(Error::Cancelled)) && verdict == Some(Backend::Gpu) {
        return user.advance(0).map(|()| None);
    }
    let answer = outcome?;
    user.advance(cells - passed_on).map(|()| Some(answer))
}

#[derive(Clone, Copy, Default)]
struct Trial {
    seconds_allowed: f64,
    /// The seconds and the cells at which timing began.
    mark: Option<(f64, u64)>,
    verdict: Option<Backend>,
    /// The cells that the user has heard of.
    passed_on: u64,
}

impl Trial {
    /// Takes in the progress after `seconds`. Asking for a GPU starts the driver, so that comes last.
    fn gives_way(&mut self, seconds: f64, progress: Progress, has_gpu: impl FnOnce() -> bool) -> bool {
        if self.verdict.is_none() && seconds >= TIMED.start {
            let (since, done_then) = *self.mark.get_or_insert((seconds, progress.done));
            if seconds - since >= TIMED.end - TIMED.start {
                let pace = (progress.done - done_then) as f64 / (seconds - since);
                let is_slow = (progress.total - progress.done) as f64 > pace * self.seconds_allowed;
                self.verdict = Some(if is_slow && has_gpu() { Backend::Gpu } else { Backend::Cpu });
            }
        }
        self.verdict == Some(Backend::Gpu)
    }

    /// None until the CPU is known to keep the job, or the GPU would count them again.
    fn cells_to_pass_on(&mut self, progress: Progress) -> u64 {
        match self.verdict {
            Some(Backend::Cpu) => progress.done - std::mem::replace(&mut self.passed_on, progress.done),
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When a CPU that stalls for 10 ms, and then needs `milliseconds` in all, gives way; and the cells passed on.
    fn run(milliseconds: u64, has_gpu: bool) -> (Option<u64>, u64) {
        let (mut trial, mut passed_on) = (Trial { seconds_allowed: 0.4, ..Trial::default() }, 0);
        let gave_way = (0..=milliseconds + 10).step_by(2).find(|&now| {
            let progress = Progress { done: now.saturating_sub(10), total: milliseconds };
            let gives_way = trial.gives_way(now as f64 / 1e3, progress, || has_gpu);
            passed_on += trial.cells_to_pass_on(progress);
            gives_way
        });
        (gave_way, passed_on)
    }

    #[test]
    fn the_cpu_gives_way_early_and_only_if_the_rest_would_take_longer_than_the_gpu() {
        assert_eq!(run(440, true), (Some(36), 0));
        assert_eq!(run(420, true), (None, 420));
        assert_eq!(run(440, false), (None, 440));
    }
}
