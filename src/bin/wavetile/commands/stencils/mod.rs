//! The commands that sweep a grid again and again.

pub mod eikonal;
pub mod reconstruct;
pub mod sor;
mod sweeps;
