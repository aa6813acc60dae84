//! The problems that a solver takes, each with its rule.

pub(crate) mod align;
