//! The binary, end to end.

mod align;
mod alignment_formats;
mod outputs;
mod sandbox;
mod sequence_files;
mod session;
#[cfg(unix)]
mod signals;
