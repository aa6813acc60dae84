//! The three ways to sweep a rectangle. They know rules and grids, and no public problem.

pub(crate) mod cpu;
pub(crate) mod gpu;
pub(crate) mod rates;
pub(crate) mod reference;
pub(crate) mod usage;
