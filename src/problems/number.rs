//! The types of number that problems take.
//!
//! Each public trait promises little, so that more types can join. What the solvers need is in private supertraits,
//! which also seal it.

use std::fmt::{Debug, Display};

use crate::backend::cpu::CpuFloat;

/// A type in which matrices and series are solved: `f32` or `f64`. Only this crate implements it.
///
/// Generic code that does arithmetic should ask for that too, as in `T: Real + ndarray::NdFloat`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Real: Copy + PartialOrd + Debug + Display + Into<f64> + Send + Sync + 'static + CpuFloat {}

impl Real for f32 {}
impl Real for f64 {}
