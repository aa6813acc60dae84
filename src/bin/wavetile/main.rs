//! The command line.

mod exit;
mod files;
mod interrupt;
mod json;
mod matrices;
mod plot;
mod printable;

fn main() -> std::process::ExitCode {
    exit::conclude(interrupt::install())
}
