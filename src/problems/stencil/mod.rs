//! Problems that sweep a grid in place, again and again.

mod driver;
mod eikonal;
mod reconstruct;
mod sor;

pub use self::driver::Settled;
pub use self::eikonal::Eikonal;
pub use self::reconstruct::{Connectivity, Reconstruct};
pub use self::sor::{Relaxed, Sor};
