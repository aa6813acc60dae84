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

use process::{exit, signals};

fn main() -> ExitCode {
    let cli = commands::Cli::parse();
    exit::conclude(signals::install().and_then(|()| cli.run()))
}
