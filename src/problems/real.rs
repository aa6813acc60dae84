//! The floating-point types in which matrices and series are solved.

use bytemuck::Pod;
use ndarray::NdFloat;

use crate::solver::sealed::Sealed;

/// `f32` or `f64`.
pub trait Real: NdFloat + Pod + Into<f64> + Sealed {}

impl Sealed for f32 {}
impl Sealed for f64 {}
impl Real for f32 {}
impl Real for f64 {}
