//! One run of a solving command: its solvers, progress bar, notes and statistics.

mod args;
mod meter;
mod solvers;

pub use args::{BACKENDS, SolveArgs};
pub use solvers::Session;
