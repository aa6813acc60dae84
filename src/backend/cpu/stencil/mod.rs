//! Over-relaxation on the chain. `grid` keeps each `tile` in memory of its own, by a `layout`, for a `walker` to sweep.

pub(super) mod grid;
mod layout;
mod tile;
pub(super) mod walker;
