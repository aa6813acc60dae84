//! Progress that outlives its process. docs/checkpoints.md has the format.
//!
//! A resumed job makes the same calls again. Each piece of work has a `key`, which covers all that decides its result.
//! Finished work is in a journal under that key, and a long grid has its `progress`. The `handle` keeps both, and
//! `files` stores them, mostly in a `log` each.

mod files;
mod handle;
mod key;
mod log;
mod progress;

pub use self::handle::Checkpoint;
pub(crate) use self::key::Key;
pub(super) use self::progress::{Course, Front, Harvest};
