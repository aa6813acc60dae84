//! The problems on arrays. Each function takes arrays of the type in which it computes, and gives its result's fields.

mod formula;
mod gpu_array;
mod operand;
mod routes;
mod stencils;
mod sums;
mod table;

pub use formula::solve;
pub use gpu_array::GpuArray;
pub use routes::{all_pairs, path, paths, warp};
pub use stencils::{eikonal, fill, reconstruct, sor};
pub use sums::integral;
