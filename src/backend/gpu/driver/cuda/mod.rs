//! The driver of a build with CUDA.
//!
//! It has cust's bindings, but calls the driver directly. cust's wrappers would need libcuda at start-up, take the
//! driver's codes for an enum that lacks the newer ones, and offer no non-blocking stream, cooperative launch,
//! shared-memory opt-in or mapped allocation.

mod api;
mod built;
mod card;
mod context;
mod device;
mod memory;
mod module;
mod nvrtc;
mod stream;

pub use self::card::cards;
pub use self::device::Device;
pub use self::memory::{Buffer, Pinned};
pub use self::module::Kernel;
#[cfg(test)]
pub use self::nvrtc::Compiler;
pub use self::stream::{Event, Stream};
