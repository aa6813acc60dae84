//! The chain on threads and vector lanes.
//!
//! `rules` know a cell, `costs` what two samples give it, `walkers` a tile, and `schedule` which tile is ready. `batch` gives each of many small alignments
//! a lane, `stencil` has the tiles and the walker of over-relaxation, and `front` those of travel times and
//! reconstruction, on the same chain.

mod batch;
mod costs;
mod front;
mod level;
mod processor;
mod rules;
mod schedule;
mod stencil;
mod sweep;
#[cfg(test)]
mod tests;
mod walkers;

pub(crate) use self::front::{CpuSpread, HostStack};
pub use self::level::VectorLevel;
pub(crate) use self::processor::{Cpu, speed_up};
pub(crate) use self::rules::closure::sweep_closure;
pub(crate) use self::rules::floats::CpuFloat;
pub(crate) use self::stencil::grid::{TiledGrid, stencil_workers};
pub(crate) use self::sweep::{CpuPairs, CpuRule, sweep};
