//! Times one job on one solver, and checks each answer that it times.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wavetile::{Options, Solver, Stats};

use super::jobs::Job;
use crate::process::exit::CheckFailed;
use crate::process::interrupt;

const MIN_RUNS: usize = 3;
const MAX_RUNS: usize = 15;
/// Runs are repeated until they have taken this long.
const PATIENCE: Duration = Duration::from_millis(100);
/// A run of this many seconds needs no warming up, and is not repeated.
const VERY_LONG: f64 = 5.0;
/// A probe of fewer seconds feels the cold caches of its first launch.
const VERY_SHORT: f64 = 1e-3;

pub fn solver(options: Options) -> wavetile::Result<Solver> {
    Solver::with_options(options.progress(|_| interrupt::control_flow()))
}

/// A job, with the answers that every timed run must begin with.
pub struct Trial<'a> {
    job: &'a Job,
    expected: Vec<u64>,
    /// What found them.
    pub checked_by: &'static str,
}

/// The median run, and how far apart the runs were.
pub struct Timing {
    pub stats: Stats,
    pub runs: usize,
    /// The slowest run less the fastest, as a share of the median. One run has none.
    pub spread: Option<f64>,
}

impl<'a> Trial<'a> {
    /// Has `checker` solve the job's first item.
    pub fn new(job: &'a Job, checker: &Solver, checked_by: &'static str) -> Result<Self> {
        let expected = interrupt::defer_exit(|| job(checker, 1))?;
        checker.take_stats();
        Ok(Self { job, expected, checked_by })
    }

    /// The first run only warms up.
    pub fn time(&self, solver: &Solver) -> Result<Timing> {
        let first = self.run(solver)?;
        if seconds(&first) > VERY_LONG {
            return Ok(Timing { stats: first, runs: 1, spread: None });
        }
        let (began, mut runs) = (Instant::now(), Vec::new());
        while runs.len() < MIN_RUNS || (runs.len() < MAX_RUNS && began.elapsed() < PATIENCE) {
            runs.push(self.run(solver)?);
        }
        runs.sort_by(|a, b| seconds(a).total_cmp(&seconds(b)));
        let (count, range) = (runs.len(), seconds(&runs[runs.len() - 1]) - seconds(&runs[0]));
        let stats = runs.swap_remove(count / 2);
        Ok(Timing { spread: Some(range / seconds(&stats)), stats, runs: count })
    }

    /// A quick look at the seconds that a run takes, for choosing what to time.
    pub fn probe(&self, solver: &Solver) -> Result<f64> {
        let first = seconds(&self.run(solver)?);
        Ok(if first < VERY_SHORT { first.min(seconds(&self.run(solver)?)) } else { first })
    }

    fn run(&self, solver: &Solver) -> Result<Stats> {
        ensure!(
            interrupt::defer_exit(|| (self.job)(solver, usize::MAX))?.starts_with(&self.expected),
            CheckFailed(format!("the answer differs from the one that `{}` gave", self.checked_by))
        );
        Ok(solver.take_stats())
    }
}

impl Timing {
    pub fn cells_per_second(&self) -> f64 {
        self.stats.computed_cells as f64 / seconds(&self.stats)
    }
}

/// Kernel time on a GPU, and solving time elsewhere.
fn seconds(stats: &Stats) -> f64 {
    stats.gpu.map_or(stats.solve_time, |gpu| gpu.kernel_time).as_secs_f64()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn an_answer_that_goes_wrong_in_a_later_run_fails_the_check() {
        let calls = Cell::new(0);
        let job: Job = Box::new(move |_, _| Ok(vec![u64::from(calls.replace(calls.get() + 1) >= 3)]));
        let solver = solver(Options::default()).unwrap();
        let trial = Trial::new(&job, &solver, "the first run").unwrap();
        assert!(trial.time(&solver).err().unwrap().is::<CheckFailed>());
        assert!(trial.probe(&solver).unwrap_err().is::<CheckFailed>());
    }
}
