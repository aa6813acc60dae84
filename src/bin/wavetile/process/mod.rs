//! What any command-line program must handle: files, messages, exit codes and signals.

pub mod allocator;
pub mod exit;
#[cfg(unix)]
pub mod fatal;
pub mod files;
pub mod interrupt;
pub mod printable;
