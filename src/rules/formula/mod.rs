//! A recurrence that the user types. `parse` makes a `tree` for each of its `statements`, which the reference walks.
//! The fast back ends run their `program`. What a rule seeks, its `sense`, and the `trace` of its path are read from the
//! trees.

pub(crate) mod names;
pub(crate) mod parse;
pub(crate) mod program;
pub(crate) mod rule;
mod scan;
pub(crate) mod sense;
pub(crate) mod statements;
pub(crate) mod trace;
pub(crate) mod tree;
pub(crate) mod values;
