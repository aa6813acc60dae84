//! The floats in which rules compute.

use bytemuck::Pod;
use ndarray::NdFloat;

use crate::grid::Element;

/// `f32` or `f64`.
pub(crate) trait Float: NdFloat + Pod + Element + Into<f64> {
    /// Its place in a pair of choices: 0 for single precision and 1 for double.
    const PRECISION: usize;
}

impl Float for f32 {
    const PRECISION: usize = 0;
}

impl Float for f64 {
    const PRECISION: usize = 1;
}

/// The nearest `T`, which may be infinite.
#[inline]
pub(crate) fn nearest<T: Float>(value: f64) -> T {
    T::from(value).expect("floats convert to each other")
}
