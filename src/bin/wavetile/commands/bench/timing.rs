//! Times one job in one setting, and checks each answer that it times.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use wavetile::{Options, Solver, Stats};

use super::workloads::Job;
use crate::exit::CheckFailed;
use crate::interrupt;

const WHOLE_JOB: usize = usize::MAX;
const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 15;
/// Runs are repeated until they have taken this long.
const PATIENCE: Duration = Duration::from_millis(200);

pub fn solver(options: Options) -> wavetile::Result<Solver> {
    Solver::with_options(options.progress(|_| {
        if interrupt::requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }))
}

/// The answers that every timed run must begin with.
pub struct Expected {
    answers: Vec<u64>,
    /// How they were found.
    pub source: &'static str,
}

impl Expected {
    /// Solves the job's first `items`.
    pub fn from(source: &'static str, options: Options, job: &Job, items: usize) -> Result<Self> {
        Ok(Self { answers: job(&solver(options)?, items)?, source })
    }

    fn check(&self, answers: &[u64]) -> Result<()> {
        if !answers.starts_with(&self.answers) {
            bail!(CheckFailed(format!("the answer differs from that of {}", self.source)));
        }
        Ok(())
    }
}

/// The median run, and how far apart the runs were.
pub struct Timing {
    pub stats: Stats,
    pub runs: usize,
    /// The slowest run less the fastest, as a share of the median.
    pub spread: f64,
}

impl Timing {
    /// The first run only warms up.
    pub fn of(job: &Job, options: Options, expected: &Expected) -> Result<Self> {
        let solver = solver(options)?;
        let run = || -> Result<Stats> {
            expected.check(&job(&solver, WHOLE_JOB)?)?;
            Ok(solver.take_stats())
        };
        run()?;
        let (began, mut runs) = (Instant::now(), Vec::new());
        while runs.len() < FEWEST_RUNS || (runs.len() < MOST_RUNS && began.elapsed() < PATIENCE) {
            runs.push(run()?);
        }
        runs.sort_by(|a, b| seconds(a).total_cmp(&seconds(b)));
        let (count, range) = (runs.len(), seconds(&runs[runs.len() - 1]) - seconds(&runs[0]));
        let stats = runs.swap_remove(count / 2);
        Ok(Self { spread: range / seconds(&stats), stats, runs: count })
    }

    pub fn seconds(&self) -> f64 {
        seconds(&self.stats)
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
        let job: Job = Box::new(move |_, _| Ok(vec![u64::from(calls.replace(calls.get() + 1) == 3)]));
        let expected = Expected::from("the first run", Options::default(), &job, 1).unwrap();
        assert!(Timing::of(&job, Options::default(), &expected).err().unwrap().is::<CheckFailed>());
    }
}
