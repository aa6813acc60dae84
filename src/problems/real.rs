//! The floating-point types in which matrices and series are solved.

use bytemuck::Pod;
use ndarray::NdFloat;

use crate::backend::cpu::{CpuReal, StencilReal};
use crate::solver::sealed::Sealed;

/// `f32` or `f64`.
#[expect(private_bounds, reason = "the back ends' code for each type is not for callers")]
pub trait Real: NdFloat + Pod + Into<f64> + Sealed + CpuReal + StencilReal {}

impl Sealed for f32 {}
impl Sealed for f64 {}
impl Real for f32 {}
impl Real for f64 {}
