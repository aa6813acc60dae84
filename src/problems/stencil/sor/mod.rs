//! Poisson's equation by successive over-relaxation. A `problem` has a `domain`, on which it will `relax` until the
//! `estimate` of its error shows enough `accuracy`.

mod accuracy;
mod domain;
mod estimate;
mod problem;
mod relax;
mod solve;

pub use self::problem::{Face, Relaxed, Sor};
