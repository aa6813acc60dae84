//! Problems that sweep a matrix or a volume in place, again and again.

mod eikonal;
mod lattice;
mod reconstruct;
mod settle;
mod sor;

pub use self::eikonal::{EachSource, Eikonal, Scheme};
pub use self::reconstruct::{Connectivity, Reconstruct};
pub use self::settle::Settled;
pub use self::sor::{Face, Relaxed, Sor};
