//! A job that spans several ranks or several runs: how it starts, and how it ends.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};
use wavetile::{Checkpoint, Options};
use xxhash_rust::xxh3::Xxh3;

use super::args::SolveArgs;
use crate::process::cluster::{self, World};
use crate::process::exit::{self, UsageError};
use crate::process::files::{self, display_name, is_standard_stream};
use crate::process::interrupt;

/// How long a rank that has failed leaves it to rank 0 to save, and to end the job.
const PATIENCE: Duration = Duration::from_secs(60);

static CHECKPOINT: OnceLock<Checkpoint> = OnceLock::new();

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Long jobs")]
pub struct JobArgs {
    /// Share the work among the ranks that mpirun or srun has started; rank 0 writes the results
    #[arg(long)]
    mpi: bool,

    /// Save progress in this folder, also on SIGTERM and Ctrl-C; the same command then resumes from it
    #[arg(long, value_name = "DIR")]
    checkpoint: Option<PathBuf>,

    /// The most work that a kill may lose [default: 300]
    #[arg(long, value_name = "SECONDS", requires = "checkpoint", value_parser = parse_interval)]
    checkpoint_every: Option<Duration>,
}

fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, from 0.001")
}

impl JobArgs {
    const USUAL_INTERVAL: Duration = Duration::from_secs(300);

    pub fn with_mpi(mpi: bool) -> Self {
        Self { mpi, ..Self::default() }
    }

    /// The name of the option that makes this a long job, if any does.
    pub fn reason(&self) -> Option<&'static str> {
        self.checkpoint.as_ref().map(|_| "--checkpoint").or(self.mpi.then_some("--mpi"))
    }

    /// Joins the other ranks, and opens the checkpoint. `line` is the command as it was given.
    pub fn start(&self, line: (&Command, &ArgMatches), inputs: &[&Path]) -> Result<()> {
        if self.mpi {
            cluster::join().map_err(|reason| UsageError(reason.into()))?;
        }
        let is_pipe =
            |path: &Path| is_standard_stream(path) || path.exists() && !path.is_file() && !path.is_dir();
        if let Some((option, pipe)) = self.reason().zip(inputs.iter().find(|path| is_pipe(path))) {
            let pipe = display_name(pipe);
            Err(UsageError(format!("{option} reads each input more than once, so {pipe} must be a file")))?;
        }
        let Some(folder) = self.checkpoint.as_ref().filter(|_| !cluster::is_follower()) else {
            return Ok(());
        };
        ensure!(!is_standard_stream(folder), UsageError("--checkpoint needs the name of a folder".into()));

        let mut has_warned = false;
        let warn = move |error: wavetile::Error| {
            if !std::mem::replace(&mut has_warned, true) {
                exit::tell(format_args!(
                    "warning: {:#}; the last one stays, and the work goes on",
                    anyhow!(error)
                ));
            }
        };
        let interval = self.checkpoint_every.unwrap_or(Self::USUAL_INTERVAL);
        let checkpoint = Checkpoint::open(folder, &fingerprint(line, inputs)?, interval, warn)?;
        CHECKPOINT.get_or_init(|| checkpoint);
        Ok(())
    }
}

/// Of the inputs' bytes, and of each option that was given and can change a result.
fn fingerprint((command, matches): (&Command, &ArgMatches), inputs: &[&Path]) -> Result<Vec<u8>> {
    let harmless = JobArgs::augment_args(SolveArgs::augment_args(Command::new("")));
    let mut facts = vec![command.get_name().as_bytes().to_vec()];
    for option in command.get_arguments() {
        let (id, Some(name)) = (option.get_id().as_str(), option.get_long()) else { continue };
        if matches.value_source(id) == Some(ValueSource::CommandLine)
            && name != "output"
            && harmless.get_arguments().all(|other| other.get_id() != id)
        {
            let values = matches.get_raw(id).into_iter().flatten().map(|value| value.as_encoded_bytes());
            facts.push(Vec::from_iter([name.as_bytes()].into_iter().chain(values)).join(&0));
        }
    }
    facts[1..].sort();
    // The command itself reports a missing input, and a matrix may be the name of a built-in one.
    for path in inputs.iter().filter(|path| path.is_file()) {
        let mut hasher = Xxh3::new();
        File::open(path)
            .and_then(|file| io::copy(&mut io::BufReader::with_capacity(1 << 20, file), &mut hasher))
            .with_context(|| format!("cannot read {}", display_name(path)))?;
        facts.push(hasher.digest128().to_le_bytes().into());
    }
    Ok(postcard::to_stdvec(&facts)?)
}

/// Gives a solver the job's ranks and its checkpoint.
pub(super) fn add_to(options: Options) -> Options {
    let options = cluster::world().into_iter().fold(options, |options, world| options.ranks(world.clone()));
    CHECKPOINT.get().into_iter().fold(options, Options::checkpoint)
}

pub(super) fn is_resumed() -> bool {
    CHECKPOINT.get().is_some_and(Checkpoint::has_progress)
}

/// Ends the run, and with it every rank. Success removes the checkpoint.
pub fn conclude(outcome: Result<()>) -> ExitCode {
    let world = cluster::world();
    let outcome = outcome.and_then(|()| Ok(world.map_or(Ok(()), |world| world.await_others())?));
    let Err(error) = outcome else {
        if let Some(Err(error)) = CHECKPOINT.get().inspect(|_| files::sync_outputs()).map(Checkpoint::remove)
        {
            exit::note(format_args!("{:#}", anyhow!(error)));
        }
        world.inspect(|world| world.finalize());
        return ExitCode::SUCCESS;
    };
    // Another rank's failure reaches this one as a cancel.
    let (code, message) = match world.and_then(|world| world.poll()) {
        Some(failure) if !interrupt::requested() && is_secondary(&error) => failure,
        _ => exit::verdict(&error),
    };
    fail(code, &message);
    code.into()
}

fn is_secondary(error: &anyhow::Error) -> bool {
    error.is::<io::Error>()
        || matches!(error.downcast_ref(), Some(wavetile::Error::Cancelled | wavetile::Error::Ranks { .. }))
}

/// Saves what an interrupted run has done, or says `message`. Under MPI it then ends every rank, and does not return.
pub fn fail(code: u8, message: &str) {
    if let Some(world) = cluster::world().filter(|_| cluster::is_follower()) {
        leave_to_the_leader(world, code, message);
    }
    if exit::is_worth_telling(code) {
        exit::tell(format_args!("error: {message}"));
    } else if let Some(Err(error)) =
        CHECKPOINT.get().filter(|_| code == exit::INTERRUPTED).map(Checkpoint::save)
    {
        exit::tell(format_args!("error: {:#}", anyhow!(error)));
    }
    if let Some(world) = cluster::world() {
        let _no_more_outputs = files::lock_drafts();
        files::remove_drafts();
        world.abort(code);
    }
}

/// Returns only if rank 0 has not ended the job in time.
fn leave_to_the_leader(world: &World, code: u8, message: &str) {
    world.report(code, message);
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        world.poll();
        thread::sleep(Duration::from_millis(10));
    }
}
