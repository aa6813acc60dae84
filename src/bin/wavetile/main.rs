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

use process::{exit, signals};
use session::job;

fn main() -> ExitCode {
    let last_rites = || job::fail(exit::INTERRUPTED, "");
    job::conclude(signals::install(last_rites).and_then(|()| commands::run()))
}
