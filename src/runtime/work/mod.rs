//! The kinds of work, each with the method of `SolveContext` that asks for it.

mod align_batch;
mod align_list;
mod closure;
mod dtw_pairs;
pub(super) mod grid;
pub(super) mod stencil;
