//! What the commands that fill a table share: its inputs, its files, its picture and its check.

mod check;
mod input;
mod outputs;
mod run;

pub use check::{check_close, check_equal, check_paths};
pub use input::Input;
pub use outputs::{Outputs, TableArgs, matrix_path};
pub use run::{CommonArgs, Precision, TableRun};
