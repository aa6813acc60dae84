//! The problems on arrays. Each function takes arrays of the type in which it computes, and gives its result's fields.

mod all_pairs;
mod formula;
mod gpu_array;
mod operand;
mod routes;
mod series;
mod stencils;
mod sums;
mod table;
mod trellis;

pub use all_pairs::{solve_pairs, warp_pairs};
pub use formula::solve;
pub use gpu_array::GpuArray;
pub use routes::{path, paths, warp};
pub use stencils::{eikonal, fill, reconstruct, sor};
pub use sums::integral;
pub use trellis::{queue_backward, queue_forward, solve_trellis, trellis_bytes};
