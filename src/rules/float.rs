//! The floats in which rules compute.

use bytemuck::Pod;
use ndarray::NdFloat;

use crate::grid::Element;

/// `f32` or `f64`.
pub(crate) trait Float: NdFloat + Pod + Element + Into<f64> {
    /// Its place in a pair of choices: 0 for single precision and 1 for double.
    const PRECISION: usize;
    const INFINITY: Self;
    /// The bits of a number's fraction.
    const FRACTION_BITS: u32;

    /// The number whose bits are this one's, moved up by [`Self::FRACTION_BITS`].
    fn fraction_as_exponent(self) -> Self;
}

macro_rules! floats {
    ($($type:ty: $precision:literal),+) => {$(
        impl Float for $type {
            const PRECISION: usize = $precision;
            const INFINITY: Self = Self::INFINITY;
            const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;

            #[inline(always)]
            fn fraction_as_exponent(self) -> Self {
                Self::from_bits(self.to_bits() << Self::FRACTION_BITS)
            }
        }
    )+};
}
floats!(f32: 0, f64: 1);

/// The nearest `T`, which may be infinite.
#[inline]
pub(crate) fn nearest<T: Float>(value: f64) -> T {
    T::from(value).expect("floats convert to each other")
}
