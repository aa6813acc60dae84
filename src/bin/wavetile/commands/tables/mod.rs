//! What the commands that fill a table share: their options, their steps and their check.

mod args;
mod check;
mod run;

pub use args::{Precision, TableArgs};
pub use check::{check_close, check_equal, check_paths};
pub use run::TableRun;
