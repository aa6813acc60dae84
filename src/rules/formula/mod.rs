//! A recurrence that the user types. `parse` makes a `tree`, which the reference walks. The fast back ends run the
//! tree's `program`.

pub(crate) mod parse;
pub(crate) mod program;
pub(crate) mod rule;
pub(crate) mod tree;
