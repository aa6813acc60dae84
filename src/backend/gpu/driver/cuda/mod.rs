//! The driver of a build with CUDA.
//!
//! Cards and modules are cust's. The rest calls the driver directly, with the types of `cust::sys`,
//! since cust has no non-blocking stream (nor events for one), cooperative launch, shared-memory opt-in or
//! mapped allocation.

mod api;
mod card;
mod context;
mod device;
mod memory;
mod nvrtc;
mod stream;

pub use card::cards;
pub use device::{Device, Kernel};
pub use memory::{Buffer, Pinned};
pub use nvrtc::Compiler;
pub use stream::{Event, Stream};

/// What build.rs compiled: `FATBINS` by unit name, `OLDEST_CAPABILITY` and `TOOLKIT_MAJOR`.
mod built {
    include!(concat!(env!("OUT_DIR"), "/built.rs"));
}
