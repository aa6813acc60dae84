//! Stencils: rules that update a grid in place, sweep after sweep, each cell from the cells around it.
//!
//! A grid is an **interior**, which sweeps update, inside a **ring** one cell thick, which they only read. Within a
//! sweep, directions are named as if it began at the north-west corner: north and west are already updated, and
//! south and east are not. No rule reads north-east or south-west, so any wavefront gives the row-by-row result.

mod rule;
mod visits;

pub(crate) use self::rule::*;
pub(crate) use self::visits::*;
