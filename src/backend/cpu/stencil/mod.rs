//! Stencils on the chain. `grid` keeps each `tile` in memory of its own, by a `layout`. A `walker` is `straight` or
//! `turning`, as the rule's sweeps are.

pub(super) mod grid;
mod layout;
pub(super) mod rules;
mod straight;
mod tile;
mod turning;
mod walker;
