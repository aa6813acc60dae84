//! One module for each subcommand: its options and its `run`.

mod align;
mod all_pairs;
mod bench;
mod cli;
mod completions;
mod devices;
mod integral;
mod labels;
mod man;
mod path;
mod pipeline;
mod route;
mod search;
mod searches;
mod series;
mod soft;
mod solve;
mod stencils;
mod summary;
mod tables;
mod thresholds;

#[cfg(test)]
pub use bench::random::Random;
#[cfg(test)]
pub use cli::Cli;
pub use cli::run;
