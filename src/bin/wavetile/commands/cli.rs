//! The subcommands, and which function runs each.

use std::path::Path;

use clap::{CommandFactory, FromArgMatches, Parser};

use super::{align, bench, completions, devices, integral, man, path, search, series, solve, stencils};
use crate::process::cluster;
use crate::process::exit::UsageError;
use crate::session::JobArgs;

const EXAMPLES: &str = "\
Examples:
  wavetile align data/variant.fa data/ancestor.fa
  wavetile search data/reads.fq data/ancestor.fa -o reads.bam
  wavetile search data/protein-queries.fa data/proteins.fa --top 2
  wavetile path data/cost.csv --path path.csv
  wavetile dtw data/pulses-steady.csv data/pulses-uneven.csv --plot dtw.png
  wavetile help align

The examples use the samples in the source's data/ folder. The manual is in its docs/ folder.
Exit codes: 0 done, 1 bad input or a failed run, 2 bad usage, 3 --check differed, 4 not converged, 130 interrupted.";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Align DNA, protein or text sequences exactly, at any length
    Align(align::Args),
    /// Find the best hits of each query in a database, or every hit, exactly
    Search(search::Args),
    /// Find the cheapest monotone path through a cost matrix
    Path(path::Args),
    /// Compare series by dynamic time warping, at any length
    Dtw(series::DtwArgs),
    /// Compare curves by their discrete Fréchet distance
    #[command(after_help = series::FRECHET_DETAILS)]
    Frechet(series::Args),
    /// Make the summed-area table of an image
    Integral(integral::Args),
    /// Solve Poisson's equation by Gauss-Seidel or SOR, in exact row-by-row order
    Sor(stencils::sor::Args),
    /// Find travel times from sources through a grid of speeds
    Eikonal(stencils::eikonal::Args),
    /// Spread a seed image under or over a mask: greyscale reconstruction
    Reconstruct(stencils::reconstruct::Args),
    /// Fill the depressions of an elevation model
    Fill(stencils::reconstruct::FillArgs),
    /// Fill a table by a recurrence of your own
    Solve(solve::Args),
    /// List the GPUs, or why there is none, and the CPU's vector level
    Devices(devices::Args),
    /// Time each problem on this machine's back ends, checking every answer
    Bench(bench::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print a man page, or write them all
    Man(man::Args),
}

/// Runs the command that the process was given.
pub fn run() -> anyhow::Result<()> {
    let mut program = Cli::command();
    let matches = match program.try_get_matches_from_mut(std::env::args_os()) {
        // Every rank has the same mistake, and one message is enough.
        Err(error)
            if error.use_stderr()
                && std::env::args_os().any(|word| word == "--mpi")
                && cluster::join().is_ok() =>
        {
            Err(UsageError(error.to_string().trim_start_matches("error: ").into()))?
        }
        parsed => parsed.unwrap_or_else(|error| error.exit()),
    };
    let cli = Cli::from_arg_matches(&matches)?;
    if let Some(((job, inputs), (name, given))) = cli.job().zip(matches.subcommand()) {
        job.start((program.find_subcommand(name).expect("it was parsed"), given), &inputs)?;
    }
    cli.run()
}

impl Cli {
    /// The options of a command that can be a long job, and the files that it reads.
    fn job(&self) -> Option<(JobArgs, Vec<&Path>)> {
        match &self.command {
            Command::Align(args) => Some(args.job()),
            Command::Search(args) => Some(args.job()),
            Command::Dtw(args) => Some(args.common.job()),
            Command::Frechet(args) => Some(args.job()),
            Command::Solve(args) => Some(args.job()),
            _ => None,
        }
    }

    fn run(self) -> anyhow::Result<()> {
        match self.command {
            Command::Align(args) => align::run(&args),
            Command::Search(args) => search::run(&args),
            Command::Path(args) => path::run(&args),
            Command::Dtw(args) => series::dtw(&args),
            Command::Frechet(args) => series::frechet(&args),
            Command::Integral(args) => integral::run(&args),
            Command::Sor(args) => stencils::sor::run(&args),
            Command::Eikonal(args) => stencils::eikonal::run(&args),
            Command::Reconstruct(args) => stencils::reconstruct::run(&args),
            Command::Fill(args) => stencils::reconstruct::fill(&args),
            Command::Solve(args) => solve::run(&args),
            Command::Bench(args) => bench::run(&args),
            Command::Devices(args) => devices::run(&args),
            Command::Completions(args) => completions::run(&args, Self::command()),
            Command::Man(args) => man::run(&args, Self::command()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_consistent() {
        Cli::command().debug_assert();
    }
}
