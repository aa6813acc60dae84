//! What any command-line program must handle: files, messages, exit codes, signals and ranks.

pub mod cluster;
pub mod exit;
#[cfg(unix)]
mod fatal;
pub mod files;
pub mod interrupt;
pub mod printable;
pub mod signals;
pub mod sorter;
