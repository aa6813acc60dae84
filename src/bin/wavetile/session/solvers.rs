//! A command's solver and its reference, and what the user is told of their work.

use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use wavetile::{Backend, Solver, Stats};

use super::args::SolveArgs;
use super::job;
use super::meter::Meter;
use crate::formats::json;
use crate::process::exit::{self, CheckFailed};
use crate::process::{cluster, interrupt};

pub struct Session {
    solver: Solver,
    reference: Option<Solver>,
    meter: Arc<Meter>,
    quiet: bool,
    stats: bool,
}

impl Session {
    pub fn start(args: &SolveArgs) -> Result<Self> {
        args.start_threads()?;
        let speaks = !cluster::is_follower();
        let quiet = args.quiet || !speaks;
        let meter = Arc::new(Meter::new(!quiet && io::stderr().is_terminal()));
        let start_solver = |options: wavetile::Options| {
            let meter = Arc::clone(&meter);
            Solver::with_options(options.progress(move |progress| {
                meter.report(progress);
                match cluster::world().and_then(|world| world.poll()) {
                    Some(_failure) => ControlFlow::Break(()),
                    None => interrupt::control_flow(),
                }
            }))
        };
        let solver = start_solver(job::add_to(args.options())).map_err(exit::blame_options)?;
        let reference = (args.check && speaks)
            .then(|| start_solver(args.host_options().backend(Backend::Reference)))
            .transpose()?;
        let session = Self { solver, reference, meter, quiet, stats: args.stats && speaks };
        if job::is_resumed() {
            session.note("resuming from the checkpoint");
        }
        Ok(session)
    }

    /// Runs the only call, with a progress bar if it takes long.
    pub fn solve<T>(&self, call: impl FnOnce(&Solver) -> wavetile::Result<T>) -> Result<T> {
        self.meter.clear();
        let answer = interrupt::defer_exit(|| call(&self.solver));
        self.meter.clear();
        Ok(answer?)
    }

    /// Announces work that will be done by [`solve_part`](Self::solve_part), under one progress bar.
    pub fn plan(&self, cells: u64) {
        self.meter.bar.inc_length(if self.reference.is_some() { cells.saturating_mul(2) } else { cells });
    }

    /// Runs that many of the planned cells. Under `--check` it runs them again on the reference, and fails
    /// with the `difference` between our answer and the reference's, if there is one.
    pub fn solve_part<T>(
        &self,
        cells: u64,
        part: impl Fn(&Solver) -> wavetile::Result<T>,
        difference: impl FnOnce(&T, &T) -> Option<String>,
    ) -> Result<T> {
        let answer = self.measure(cells, || part(&self.solver))?;
        if let Some(reference) = &self.reference
            && let Some(difference) = difference(&answer, &self.measure(cells, || part(reference))?)
        {
            bail!(CheckFailed(difference));
        }
        Ok(answer)
    }

    /// Runs that many of the planned cells, on one of the [`solvers`](Self::solvers).
    pub fn measure<T>(&self, cells: u64, call: impl FnOnce() -> wavetile::Result<T>) -> Result<T> {
        self.meter.start_part(cells);
        Ok(interrupt::defer_exit(call)?)
    }

    /// Our solver, and after it the reference under `--check`.
    pub fn solvers(&self) -> impl Iterator<Item = &Solver> {
        std::iter::once(&self.solver).chain(&self.reference)
    }

    /// The solver to compare with, under `--check`.
    pub fn reference(&self) -> Option<&Solver> {
        self.reference.as_ref()
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn without_bar<T>(&self, print: impl FnOnce() -> T) -> T {
        self.meter.bar.suspend(print)
    }

    /// Tells the user something that is no error, unless `--quiet`.
    pub fn note(&self, note: impl Display) {
        if !self.quiet {
            self.without_bar(|| exit::note(note));
        }
    }

    /// Prints the solver's notes and then `--stats`, which is the last line of standard error.
    pub fn finish(self) {
        self.meter.clear();
        let stats = self.solver.take_stats();
        stats.notes.iter().for_each(|note| self.note(note));
        if self.stats {
            exit::tell(describe(&stats));
        }
    }
}

fn describe(stats: &Stats) -> Value {
    let mut object = json!({
        "backend": stats.backend.to_string(),
        "device": stats.device,
        "cells": stats.cells,
        "computed_cells": stats.computed_cells,
        "solve_seconds": json::number(stats.solve_time.as_secs_f64()),
    });
    if !stats.shares.is_empty() {
        object["shares"] = json!(stats.shares);
    }
    if let Some(gpu) = &stats.gpu {
        object["kernel_seconds"] = json::number(gpu.kernel_time.as_secs_f64());
        object["blocks"] = gpu.blocks.into();
        object["resident_blocks"] = gpu.resident_blocks.into();
    }
    object
}

#[cfg(test)]
mod tests {
    use anyhow::Context;
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        solve: SolveArgs,
    }

    #[test]
    fn a_difference_under_check_exits_with_3() {
        let session =
            Session::start(&Command::parse_from(["", "--backend", "cpu", "--check"]).solve).unwrap();
        let outcome = session.solve_part(
            1,
            |solver| Ok(solver.take_stats().backend),
            |ours, theirs| Some(format!("{ours} is not {theirs}")),
        );
        assert_eq!(outcome.as_ref().unwrap_err().to_string(), "--check failed: cpu is not reference");
        assert_eq!(exit::code_for(&outcome.context("a pair").unwrap_err()), 3);
    }
}
