//! Fronts on the chain. A worker copies a tile of the `stack` to its `patch`, where the rule's `settler` sweeps it.

mod correction;
mod dilation;
pub(super) mod eikonal;
mod patch;
mod settler;
mod stack;

pub(crate) use self::settler::{CpuSpread, Settler};
pub(crate) use self::stack::HostStack;
