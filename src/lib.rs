//! Exact dynamic-programming and stencil grids on NVIDIA GPUs and vector CPUs.

mod error;

pub use error::{Error, Result, Side};
