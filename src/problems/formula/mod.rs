//! A recurrence that the user types.

mod compiled;
mod problem;
mod solve;

pub(super) use self::compiled::Compiled;
pub use self::problem::{Filled, Formula};
