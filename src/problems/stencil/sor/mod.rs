//! Poisson's equation by successive over-relaxation.

mod estimate;
mod problem;
mod relax;

pub use self::problem::{Relaxed, Sor};
