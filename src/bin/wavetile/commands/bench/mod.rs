//! `wavetile bench`: each problem over a range of sizes, on the back ends that this machine has.

mod chart;
mod command;
mod jobs;
pub(super) mod random;
mod report;
mod solvers;
mod tiles;
mod timing;
mod workloads;

pub use command::{Args, run};
