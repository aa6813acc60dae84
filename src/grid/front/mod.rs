//! Grids through which something spreads: a travel time, or a level under a mask.
//!
//! The grid is cut into `tiles`. A **visit** sweeps one tile until it has **settled**, and tells which neighbours it
//! has **stirred**, and how urgently. The host picks the most urgent tiles for each of the `rounds`, and a back end runs a
//! round on the chain. So the work follows the front, much as in Dijkstra's algorithm (Chacon and Vladimirsky, 2012).
//!
//! A `rule` has only one fixed point, whatever the order of its updates. So each back end sweeps a tile in its own way,
//! and all give the same bytes after every round.

mod rounds;
mod rule;
mod tiles;

pub(crate) use self::rounds::*;
pub(crate) use self::rule::*;
pub(crate) use self::tiles::*;
