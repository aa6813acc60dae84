//! The chain on an NVIDIA GPU. The kernels are in `kernels/`; this is their host side.
//!
//! `rules` choose among the kernels that `kernel_table` lists and upload their inputs, and `schedule` launches them.
//! Both work through a `queue`, which has the `transfer` of arrays and a `watch` on running kernels, and passes over
//! the `elements` of arrays that the caller has on the card. Only `driver` knows CUDA.

mod cards;
mod ceilings;
mod driver;
mod elements;
mod kernel;
#[allow(dead_code, reason = "build.rs uses the rest")]
mod kernel_table;
mod options;
mod params;
mod queue;
mod rules;
mod schedule;
mod slowdown;
mod sweep;
#[cfg(test)]
mod tests;
mod transfer;
mod watch;

pub use self::cards::{Gpu, gpus};
pub(crate) use self::cards::{count_cards, is_present};
pub use self::ceilings::Ceilings;
pub(crate) use self::elements::{Check, GpuArray, Masked, Summary, Transform};
pub(crate) use self::options::LaunchOptions;
pub use self::options::{Packing, Schedule};
pub(crate) use self::queue::{GpuBackend, Queue};
pub(crate) use self::rules::align_batch::{score_batch, trace_batch};
pub(crate) use self::rules::align_list::solve_on_the_chain;
pub(crate) use self::rules::front::{DeviceStack, GpuSpread};
pub(crate) use self::rules::pairs::{GpuPairs, solve_in_lanes};
pub(crate) use self::rules::path_list::{FoundPath, PathList, cheapest_paths};
pub(crate) use self::rules::stencil::DeviceGrid;
pub(crate) use self::rules::trellis::{Pass, queue_trellises, solve_trellises};
pub(crate) use self::slowdown::Resource;
pub(crate) use self::sweep::{GpuRule, sweep, sweep_each};
