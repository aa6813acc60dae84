//! Greyscale reconstruction, and the filling of depressions.
//!
//! It only compares values. So every type, and both methods, become a dilation of integer **keys** that keep the
//! values' order, or for erosion reverse it. A cell with no data is a hole of endless depth, which under erosion is the
//! highest key.

mod gpu_keys;
mod host_keys;
mod problem;
mod spread;

pub use self::problem::{Connectivity, Reconstruct};
