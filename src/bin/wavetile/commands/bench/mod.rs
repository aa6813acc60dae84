//! `wavetile bench`: each problem over a range of sizes, on the back ends that this machine has.

mod random;
mod report;
mod timing;
mod workloads;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser, RangedU64ValueParser};
use wavetile::{Backend, Error, Options, Schedule, Solver};

use self::report::{Report, Row};
use self::timing::{Expected, Timing};
use self::workloads::{Job, WORKLOADS, Workload};
use super::Format;
use crate::choice::one_of;
use crate::exit;
use crate::session::BACKENDS;

const EXAMPLES: &str = "\
Examples:
  wavetile bench
  wavetile bench local dtw-f32 --size 1048576 --backend gpu
  wavetile bench local --size 131072 --compare schedules --format json";

/// The strip heights and task widths among which each baseline schedule gets its best.
const STRIP_ROWS: [usize; 3] = [256, 512, 1024];
const SPAN_COLUMNS: [usize; 4] = [256, 1024, 4096, 16_384];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The jobs to time [default: all]
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|job| PossibleValue::new(job.name).help(job.about))))]
    jobs: Vec<String>,

    /// The sizes n, in place of each job's own
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = RangedU64ValueParser::<usize>::new().range(1..=1 << 32))]
    size: Vec<usize>,

    /// The back ends [default: cpu at each job's first size, and gpu if there is one]
    #[arg(long, value_delimiter = ',', value_parser = one_of(BACKENDS))]
    backend: Vec<Backend>,

    /// Other ways to run single grids on the GPU
    #[arg(long, value_enum, value_delimiter = ',')]
    compare: Vec<Comparison>,

    /// CPU threads [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    /// The GPU's number in `wavetile devices`
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: usize,

    /// The form of the results
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Comparison {
    /// grid-sync and launches, each with its best tiles
    Schedules,
    /// The chain with 1, 4, 16, ... blocks, up to the cap
    Blocks,
}

pub fn run(args: &Args) -> Result<()> {
    // Held to the end, which keeps the driver from starting again for each setting.
    let gpu = args.start_gpu()?;
    let mut report = Report::start(args.format)?;
    for workload in
        WORKLOADS.iter().filter(|job| args.jobs.is_empty() || args.jobs.iter().any(|name| name == job.name))
    {
        for &size in if args.size.is_empty() { workload.sizes } else { &args.size } {
            let mut backends = args.backend.clone();
            if backends.is_empty() {
                backends.extend(
                    (size <= workload.sizes[0] || gpu.is_none() && !args.size.is_empty())
                        .then_some(Backend::Cpu),
                );
                backends.extend(gpu.as_ref().map(|_| Backend::Gpu));
            }
            if !backends.is_empty() {
                args.time(workload, size, &backends, &mut report)
                    .with_context(|| format!("{} at n = {size}", workload.name))?;
            }
        }
    }
    report.finish()
}

impl Args {
    fn options(&self, backend: Backend) -> Options {
        let options = Options::default().backend(backend).device(self.device);
        self.threads.into_iter().fold(options, Options::threads)
    }

    fn start_gpu(&self) -> Result<Option<Solver>> {
        if !self.backend.is_empty() && !self.backend.contains(&Backend::Gpu) {
            return Ok(None);
        }
        match Solver::with_options(self.options(Backend::Gpu)) {
            Err(absent @ Error::NoGpu(_)) if self.backend.is_empty() => {
                exit::note(absent);
                Ok(None)
            }
            started => Ok(Some(started?)),
        }
    }

    fn time(
        &self,
        workload: &Workload,
        size: usize,
        backends: &[Backend],
        report: &mut Report,
    ) -> Result<()> {
        let job = (workload.prepare)(size);
        let expected = self.expected(workload, size, &job, backends)?;
        let mut add = |setting: &str, timing| {
            report.add(&Row { job: workload.name, size, setting, timing, checked_by: expected.source })
        };
        for &backend in backends {
            let timing = Timing::of(&job, self.options(backend), &expected)?;
            let resident = timing.stats.gpu.map(|gpu| gpu.resident_blocks);
            add(&backend.to_string(), timing)?;

            let Some(resident) = resident.filter(|_| backend == Backend::Gpu && workload.has_schedules)
            else {
                continue;
            };
            if self.compare.contains(&Comparison::Schedules) {
                add("grid-sync", self.at_best_tiles(Schedule::GridSync, &job, &expected)?)?;
                add("launches", self.at_best_tiles(Schedule::Launches, &job, &expected)?)?;
            }
            if self.compare.contains(&Comparison::Blocks) {
                for blocks in std::iter::successors(Some(1), |&blocks| {
                    (blocks < resident).then(|| resident.min(4 * blocks))
                }) {
                    add(
                        &format!("blocks={blocks}"),
                        Timing::of(&job, self.options(backend).blocks(blocks), &expected)?,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// An answer from other code than is being timed, as far from it as the size affords.
    fn expected(
        &self,
        workload: &Workload,
        size: usize,
        job: &Job,
        backends: &[Backend],
    ) -> Result<Expected> {
        const ONE_ITEM: usize = 1;
        if size <= workload.sizes[0] || !backends.contains(&Backend::Gpu) {
            Expected::from("the reference", self.options(Backend::Reference), job, ONE_ITEM)
        } else if workload.has_schedules {
            let options = self.options(Backend::Gpu).schedule(Schedule::Launches).strip_rows(STRIP_ROWS[1]);
            Expected::from("launches", options, job, ONE_ITEM)
        } else {
            Expected::from("the cpu", self.options(Backend::Cpu), job, ONE_ITEM)
        }
    }

    /// The fastest of the solver's own choice and of every listed height and width.
    fn at_best_tiles(&self, schedule: Schedule, job: &Job, expected: &Expected) -> Result<Timing> {
        let options = self.options(Backend::Gpu).schedule(schedule);
        let mut best = Timing::of(job, options.clone(), expected)?;
        for (rows, columns) in
            STRIP_ROWS.into_iter().flat_map(|rows| SPAN_COLUMNS.map(|columns| (rows, columns)))
        {
            let timing = Timing::of(job, options.clone().strip_rows(rows).span_columns(columns), expected)?;
            best = std::cmp::min_by(best, timing, |a, b| a.seconds().total_cmp(&b.seconds()));
        }
        Ok(best)
    }
}
