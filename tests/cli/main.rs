//! The binary, end to end.

mod align;
mod alignment_formats;
mod all_pairs;
mod bench;
#[cfg(unix)]
mod checkpoints;
mod costs;
mod help;
mod integral;
mod letters;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod long_jobs;
#[cfg(unix)]
mod manual;
mod mapping;
mod matches;
mod matrix_files;
mod outputs;
mod path;
mod plots;
#[path = "../../src/bin/wavetile/commands/bench/random.rs"]
mod random;
#[cfg(feature = "mpi")]
mod ranks;
mod rasters;
mod sandbox;
mod search;
mod sequence_files;
mod series;
mod session;
mod sets;
#[cfg(unix)]
mod signals;
mod soft;
mod solve;
mod stencils;
mod steps;
mod surveys;
mod tables;
mod thresholds;
mod tiff_files;
mod tiffs;
mod volumes;
