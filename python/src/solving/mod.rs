//! How a call runs: on a solver of its own, without the GIL, and within reach of Ctrl-C.

mod call;
mod engine;
mod fork;
mod settings;
mod stats;
mod worker;

pub use call::Call;
pub use engine::Engine;
pub use fork::note_fork;
