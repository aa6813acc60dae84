//! How messages name what the user typed.

use crate::error::Side;

/// A front end's spelling, for the errors of a [`Recipe`](crate::Recipe).
pub trait Wording {
    /// The option for the recipe's field `name`, such as `--gap-open` for `gap_open`.
    fn option(&self, name: &str) -> String;
    /// A word, a number, or two numbers with a comma between, as the value of an option.
    fn value(&self, value: &str) -> String;
    /// An option with its value.
    fn setting(&self, name: &str, value: &str) -> String;
    /// The command `align` or `search`.
    fn command(&self, name: &str) -> String;
    /// One side's sequences, as a singular subject.
    fn input(&self, side: Side) -> String;
}

/// Returns [`Error::Invalid`](crate::Error::Invalid) with this message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::Error::invalid(format!($($message)+)));
        }
    };
}
pub(super) use require;
