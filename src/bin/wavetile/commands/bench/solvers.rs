//! The solvers that are timed, and those that check them.

use anyhow::Result;
use wavetile::{Backend, Error, Options, Schedule, Solver, VectorLevel};

use super::jobs::Job;
use super::tiles::Tiles;
use super::timing::{Timing, Trial, solver};
use super::workloads::Workload;
use crate::process::exit;

/// What differs from a GPU's usual launch.
#[derive(Clone, Copy, Default)]
pub struct Launch {
    pub schedule: Schedule,
    pub tiles: Option<Tiles>,
    pub block_limit: Option<usize>,
}

/// These last the whole run, so that kernels are loaded and buffers pinned once.
pub struct Solvers {
    options: Options,
    pub gpu: Option<Solver>,
    cpu: Solver,
}

impl Solvers {
    pub fn new(options: Options, gpu: Option<Solver>) -> Result<Self> {
        let cpu = solver(options.clone().backend(Backend::Cpu)).map_err(exit::blame_options)?;
        Ok(Self { options, gpu, cpu })
    }

    /// Gets the expected answer from other code than `timed` runs, as far from it as the size affords.
    pub fn trial<'a>(
        &self,
        workload: &Workload,
        size: usize,
        job: &'a Job,
        timed: Backend,
    ) -> Result<Trial<'a>> {
        let on = |backend| self.options.clone().backend(backend);
        match timed {
            Backend::Reference => Trial::new(job, &self.cpu, "cpu"),
            _ if size <= workload.sizes[0] => Trial::new(job, &solver(on(Backend::Reference))?, "reference"),
            Backend::Gpu if workload.has_schedules && size > workload.largest_on_cpu => {
                Trial::new(job, &solver(on(Backend::Gpu).schedule(Schedule::Launches))?, "launches")
            }
            Backend::Gpu => Trial::new(job, &self.cpu, "cpu"),
            _ if VectorLevel::available() == [VectorLevel::Portable] => {
                Trial::new(job, &solver(on(Backend::Reference))?, "reference")
            }
            _ => Trial::new(job, &solver(on(Backend::Cpu).vector_level(VectorLevel::Portable))?, "portable"),
        }
    }

    pub fn time(&self, trial: &Trial<'_>, backend: Backend) -> Result<Timing> {
        match (backend, &self.gpu) {
            (Backend::Gpu, Some(gpu)) => trial.time(gpu),
            (Backend::Cpu, _) => trial.time(&self.cpu),
            _ => trial.time(&solver(self.options.clone().backend(backend))?),
        }
    }

    pub fn launching(&self, Launch { schedule, tiles, block_limit }: Launch) -> Result<Solver, Error> {
        let mut options = self.options.clone().backend(Backend::Gpu).schedule(schedule);
        if let Some(Tiles { strip_rows, span_columns }) = tiles {
            options = options.strip_rows(strip_rows).span_columns(span_columns);
        }
        solver(block_limit.into_iter().fold(options, Options::blocks))
    }

    /// The fastest launch under a baseline: the solver's own choice, or the best tiles near `guess`, with a block for
    /// each task that fits on the card.
    pub fn best_launch(&self, trial: &Trial<'_>, schedule: Schedule, guess: Tiles) -> Result<Launch> {
        let own = Launch { schedule, ..Launch::default() };
        let with = |tiles| Launch { tiles: Some(tiles), block_limit: Some(usize::MAX), ..own };
        let probe = |launch| trial.probe(&self.launching(launch)?);
        let (tiles, seconds) = guess.improve(|tiles| probe(with(tiles)))?;
        Ok(if seconds < probe(own)? { with(tiles) } else { own })
    }
}
