//! The options of `wavetile bench`, and the loop over its jobs.

use std::cell::LazyCell;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser, RangedU64ValueParser};
use wavetile::{Backend, Ceilings, Error, Options, Schedule, Solver};

use super::chart::Timings;
use super::report::{Report, Row};
use super::solvers::{Launch, Solvers};
use super::tiles::Tiles;
use super::timing::{self, Trial};
use super::workloads::{WORKLOADS, Workload};
use crate::choice::one_of;
use crate::commands::summary::Format;
use crate::plot;
use crate::process::files::OutputFile;
use crate::process::{exit, interrupt};
use crate::session::BACKENDS;

const EXAMPLES: &str = "\
Examples:
  wavetile bench --plot rates.png
  wavetile bench local dtw-f32 --size 1048576 --backend gpu
  wavetile bench local --size 131072 --compare schedules \\
      --format json > local.jsonl
  wavetile bench --from local.jsonl --plot local.png";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The jobs to time [default: all]
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|job| PossibleValue::new(job.name).help(job.about))))]
    jobs: Vec<String>,

    /// The sizes n, in place of each job's own
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = RangedU64ValueParser::<usize>::new().range(1..=1 << 32))]
    size: Vec<usize>,

    /// The back ends [default: gpu if there is one, and cpu at the smaller sizes]
    #[arg(long, value_delimiter = ',', value_parser = one_of(BACKENDS))]
    backend: Vec<Backend>,

    /// Other ways to run single grids on the GPU, at every size [default: a few, unless --size is given]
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

    /// Also draw the rates against size, a panel for each job
    #[arg(long, value_name = "FILE.png", value_parser = plot::png_path())]
    plot: Option<PathBuf>,

    /// Time nothing, and draw the saved output of --format json
    #[arg(long, value_name = "FILE", requires = "plot")]
    #[arg(conflicts_with_all = ["jobs", "size", "backend", "compare", "threads", "device", "format"])]
    from: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Comparison {
    /// grid-sync and launches, each with its best tiles
    Schedules,
    /// The chain with at most 1, 4, 16, ... blocks, up to the cap
    Blocks,
}

pub fn run(args: &Args) -> Result<()> {
    let inputs = args.from.as_deref();
    let plot = args.plot.as_deref().map(|plot| OutputFile::create(plot, inputs.as_slice())).transpose()?;
    let records = if args.from.is_some() { Vec::new() } else { time_all(args)? };
    let Some(plot) = plot else { return Ok(()) };
    let mut timings = Timings::default();
    match &args.from {
        Some(path) => timings.read(path)?,
        None => records.iter().try_for_each(|record| timings.add(record))?,
    }
    timings.draw(plot)
}

impl Args {
    fn start_gpu(&self, options: Options) -> Result<Option<Solver>> {
        if !self.backend.is_empty() && !self.backend.contains(&Backend::Gpu) {
            return Ok(None);
        }
        match timing::solver(options.backend(Backend::Gpu)) {
            Err(absent @ Error::NoGpu { .. }) if self.backend.is_empty() => {
                exit::note(absent);
                Ok(None)
            }
            started => Ok(Some(started.map_err(exit::blame_options)?)),
        }
    }

    fn backends(&self, workload: &Workload, size: usize, has_gpu: bool) -> Vec<Backend> {
        let mut backends = self.backend.clone();
        if backends.is_empty() {
            backends.extend((!has_gpu || size <= workload.largest_on_cpu).then_some(Backend::Cpu));
            backends.extend(has_gpu.then_some(Backend::Gpu));
        }
        backends.retain(|&backend| !self.size.is_empty() || workload.sizes_on(backend).contains(&size));
        backends
    }

    fn wants(&self, comparison: Comparison, workload: &Workload, size: usize) -> bool {
        match comparison {
            _ if !self.compare.is_empty() => workload.has_schedules && self.compare.contains(&comparison),
            _ if !self.size.is_empty() => false,
            Comparison::Schedules => workload.compared_at.contains(&size),
            Comparison::Blocks => workload.swept_at == Some(size),
        }
    }
}

/// Returns every record.
fn time_all(args: &Args) -> Result<Vec<serde_json::Value>> {
    let options = args.threads.into_iter().fold(Options::default().device(args.device), Options::threads);
    let gpu = args.start_gpu(options.clone())?;
    let measure = || interrupt::defer_exit(|| Ceilings::measure(args.device));
    let card = gpu.as_ref().map(|gpu| measure().map(|card| (gpu.take_stats().device, card))).transpose()?;
    let (solvers, mut report) = (Solvers::new(options, gpu)?, Report::start(args.format, card)?);

    let Args { jobs, size: sizes, .. } = args;
    let lacks_compiler = |error: &anyhow::Error| matches!(error.downcast_ref(), Some(Error::Compiler { .. }));
    for workload in WORKLOADS.iter().filter(|job| jobs.is_empty() || jobs.contains(&job.name.into())) {
        for &size in if sizes.is_empty() { workload.sizes } else { sizes } {
            let place = format!("{} at n = {size}", workload.name);
            match time(args, &solvers, &mut report, workload, size) {
                // A card without NVRTC still runs every other job.
                Err(error) if jobs.is_empty() && lacks_compiler(&error) => {
                    exit::note(format!("{place}: {error}"))
                }
                outcome => outcome.context(place)?,
            }
        }
    }
    report.finish()
}

fn time(args: &Args, solvers: &Solvers, report: &mut Report, workload: &Workload, size: usize) -> Result<()> {
    let job = LazyCell::new(|| (workload.prepare)(size));
    for backend in args.backends(workload, size, solvers.gpu.is_some()) {
        let trial = solvers.trial(workload, size, &job, backend)?;
        let mut add = |launch, timing| {
            report.add(&Row { workload, size, launch, timing, checked_by: trial.checked_by })
        };
        let timing = solvers.time(&trial, backend)?;
        let usual = timing.stats.gpu.filter(|_| backend == Backend::Gpu);
        add(Launch::default(), timing)?;

        let Some(usual) = usual else { continue };
        let mut launches = Vec::new();
        if args.wants(Comparison::Schedules, workload, size) {
            launches.extend(baselines(solvers, &trial, size)?);
        }
        if args.wants(Comparison::Blocks, workload, size) {
            launches.extend(block_sweep(usual.resident_blocks));
        }
        for launch in launches {
            add(launch, trial.time(&solvers.launching(launch)?)?)?;
        }
    }
    Ok(())
}

/// The best launch of each baseline that the card can run. The second's search starts from the first's best.
fn baselines(solvers: &Solvers, trial: &Trial<'_>, size: usize) -> Result<Vec<Launch>> {
    let (mut launches, mut guess) = (Vec::new(), Tiles::first_guess(size));
    for schedule in [Schedule::GridSync, Schedule::Launches] {
        match solvers.best_launch(trial, schedule, guess) {
            Ok(launch) => {
                guess = launch.tiles.unwrap_or(guess);
                launches.push(launch);
            }
            Err(error) if matches!(error.downcast_ref(), Some(Error::NoGpu { .. })) => exit::note(error),
            Err(error) => return Err(error),
        }
    }
    Ok(launches)
}

fn block_sweep(resident: usize) -> impl Iterator<Item = Launch> {
    std::iter::successors(Some(1), move |&blocks| (blocks < resident).then(|| resident.min(4 * blocks)))
        .map(|blocks| Launch { block_limit: Some(blocks), ..Launch::default() })
}
