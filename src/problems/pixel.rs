//! The elements of images, and their ways to sums and to keys.

use std::fmt::Debug;

use bytemuck::Pod;
use ndarray::Array2;

use super::summation::{sum_in_slabs, validate_finite, validate_sum};
use super::table::{Receiver, TableOutput};
use crate::error::Result;
use crate::grid::{Element, Input};
use crate::rules::dilation::{DilationRule, Key};
use crate::runtime::{FrontRule, SolveContext};

/// An element of an image: an integer of up to 64 bits, `f32` or `f64`. Only this crate implements it.
#[expect(private_bounds, reason = "they seal the trait")]
pub trait Pixel: Copy + PartialOrd + Debug + Send + Sync + 'static + Summed<Self::Sum> + Keyed {
    /// The type in which an [`Integral`](crate::Integral) adds it up: `i64` for integers and `f64` for floats.
    type Sum: Copy + PartialOrd + Debug + Send + Sync + 'static;
}

/// A [`Pixel`]'s way to its sums.
pub(crate) trait Summed<Sum>: Pod + Element {
    /// The total, and the whole table if it is kept. Its rows go to `receiver` too.
    fn sum(
        context: &SolveContext<'_>,
        image: Input<'_, Self>,
        keeps_table: bool,
        receiver: Receiver<'_, Sum>,
    ) -> Result<(Sum, Option<Array2<Sum>>)>;
}

macro_rules! pixels {
    ($sum:ty, $validate:ident: $($pixel:ty),*) => {$(
        impl Pixel for $pixel {
            type Sum = $sum;
        }

        impl Summed<$sum> for $pixel {
            fn sum(
                context: &SolveContext<'_>,
                image: Input<'_, Self>,
                keeps_table: bool,
                receiver: Receiver<'_, $sum>,
            ) -> Result<($sum, Option<Array2<$sum>>)> {
                $validate(context, image)?;
                let mut output = TableOutput::new(context, image.dim(), keeps_table, receiver)?;
                Ok((sum_in_slabs(context, image, |pixel| pixel as $sum, &mut output)?, output.into_table()))
            }
        }
    )*};
}
pixels!(i64, validate_sum: u8, u16, u32, u64, i8, i16, i32, i64);
pixels!(f64, validate_finite: f32, f64);

/// A [`Pixel`]'s way to its key and back.
pub(crate) trait Keyed: Pod {
    type Key: Key;
    type Rule: FrontRule<Cell = Self::Key> + From<DilationRule<Self::Key>>;

    fn key(self) -> Self::Key;
    fn from_key(key: Self::Key) -> Self;
}

macro_rules! keyed {
    ($($($type:ty),+ as $key:ty: |$value:ident| $to_key:expr, |$from:ident| $to_value:expr;)*) => {$($(
        impl Keyed for $type {
            type Key = $key;
            type Rule = DilationRule<$key>;

            #[inline]
            fn key(self) -> $key {
                let $value = self;
                $to_key
            }

            #[inline]
            fn from_key($from: $key) -> Self {
                $to_value
            }
        }
    )+)*};
}
keyed! {
    u8, u16, i8, i16, i32 as i32: |value| value as _, |key| key as _;
    i64 as i64: |value| value, |key| key;
    u32 as i32: |value| value.cast_signed() ^ i32::MIN, |key| (key ^ i32::MIN).cast_unsigned();
    u64 as i64: |value| value.cast_signed() ^ i64::MIN, |key| (key ^ i64::MIN).cast_unsigned();
    // A float's bits are a sign and a magnitude, so both zeros get the key 0.
    f32 as i32: |value| value.abs().to_bits().cast_signed() * if value < 0.0 { -1 } else { 1 },
        |key| f32::from_bits(key.unsigned_abs() | (key & i32::MIN).cast_unsigned());
    f64 as i64: |value| value.abs().to_bits().cast_signed() * if value < 0.0 { -1 } else { 1 },
        |key| f64::from_bits(key.unsigned_abs() | (key & i64::MIN).cast_unsigned());
}
