//! One run of a solving command: its solvers, progress bar, notes and statistics, and the job that it is part of.

mod args;
pub mod job;
mod meter;
mod solvers;

pub use args::{BACKENDS, SolveArgs};
pub use job::JobArgs;
pub use solvers::Session;
