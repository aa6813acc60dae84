//! The kinds of work, each with the method of `SolveContext` that asks for it.

mod align_batch;
mod align_list;
mod closure;
pub(super) mod front;
pub(super) mod grid;
mod list;
pub(super) mod pairs;
mod stencil;
mod trellis;
