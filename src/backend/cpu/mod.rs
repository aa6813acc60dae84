//! The chain on threads and vector lanes.
//!
//! `rules` know a cell, `costs` what two samples give it, `walkers` a tile, and `schedule` which tile is ready. `batch` gives each of many small alignments
//! a lane, and `stencil` has the tiles, walkers and rules of repeated sweeps, on the same chain.

mod batch;
mod costs;
mod level;
mod processor;
mod rules;
mod schedule;
mod stencil;
mod sweep;
#[cfg(test)]
mod tests;
mod walkers;

pub use self::level::VectorLevel;
pub(crate) use self::processor::{Cpu, speed_up};
pub(crate) use self::rules::closure::sweep_closure;
pub(crate) use self::rules::floats::CpuFloat;
pub(crate) use self::stencil::grid::{TiledGrid, stencil_workers};
pub(crate) use self::stencil::rules::CpuStencil;
pub(crate) use self::sweep::{CpuPairs, CpuRule, sweep};
