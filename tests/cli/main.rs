//! The binary, end to end.

mod align;
mod alignment_formats;
mod bench;
mod help;
mod integral;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod manual;
mod mapping;
mod matrix_files;
mod outputs;
mod path;
mod plots;
mod rasters;
mod sandbox;
mod search;
mod sequence_files;
mod series;
mod session;
#[cfg(unix)]
mod signals;
mod solve;
mod stencils;
mod tables;
mod thresholds;
mod tiff_files;
mod tiffs;
