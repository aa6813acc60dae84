//! The command line. It uses only the library's public API.

mod choice;
mod commands;
mod formats;
#[cfg(test)]
mod fuzz;
mod plot;
mod process;
mod session;

use std::process::ExitCode;

use clap::Parser;

use process::{exit, interrupt};

const EXAMPLES: &str = "\
Examples:
  wavetile align data/reads.fq data/ancestor.fa --mode local --strand both \\
      -o reads.sam
  wavetile search data/protein-queries.fa data/proteins.fa --top 2
  wavetile path data/cost.csv --path path.csv
  wavetile dtw data/pulses-steady.csv data/pulses-uneven.csv --plot warp.png
  wavetile help align

The examples use the samples in the source's data/ folder. The manual is in its docs/ folder.
Exit codes: 0 done, 1 bad input or a failed run, 2 bad usage, 3 --check differed, 4 not converged, 130 interrupted.";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    exit::conclude(interrupt::install().and_then(|()| cli.command.run()))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn options_are_consistent() {
        super::Cli::command().debug_assert();
    }
}
