//! Grids that are relaxed in place, sweep after sweep, each cell from the cells around it.
//!
//! A grid is an **interior**, which sweeps update, inside a **ring** one cell thick, which they only read. A sweep goes
//! plane by plane and row by row. So north, west and the plane *before* are already updated, and south, east and the plane
//! *after* are not. No cell reads another across a corner, so any wavefront gives that same result.

mod field;
mod visits;

pub(crate) use self::field::*;
pub(crate) use self::visits::*;
