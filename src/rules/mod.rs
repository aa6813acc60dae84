//! Each recurrence's cell and data, in plain Rust. This is the definition that every fast path must equal.

pub(crate) mod align;
pub(crate) mod cost;
pub(crate) mod dilation;
pub(crate) mod dtw;
pub(crate) mod eikonal;
pub(crate) mod float;
pub(crate) mod formula;
pub(crate) mod lanewise;
pub(crate) mod min_plus;
pub(crate) mod sor;
pub(crate) mod steps;
pub(crate) mod summed_area;
pub(crate) mod transcendental;
pub(crate) mod trellis;
pub(crate) mod trellises;
