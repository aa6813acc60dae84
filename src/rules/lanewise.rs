//! Arithmetic that a float and a vector of floats share, so that a stencil is written once for both.

use std::ops::{Add, Div, Mul, Sub};

use super::float::Float;

/// One `T` or a vector of them. `Level` names a vector's instruction set, and only keeps the implementations apart.
pub(crate) trait Lanewise<T, Level>:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Mul<T, Output = Self>
{
    /// `value`, in as many lanes.
    fn all(self, value: T) -> Self;
    fn root(self) -> Self;
    fn size(self) -> Self;
    /// NaN is below nothing, and nothing is below it.
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self;
    fn if_nan(self, then: Self, otherwise: Self) -> Self;
    fn is_any_below(self, bound: Self) -> bool;

    /// Gives `other` if either is NaN, as x86's instructions do.
    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        self.if_below(other, self, other)
    }

    /// The same.
    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        other.if_below(self, self, other)
    }
}

pub(crate) enum Scalar {}

impl<T: Float> Lanewise<T, Scalar> for T {
    #[inline(always)]
    fn all(self, value: T) -> T {
        value
    }

    #[inline(always)]
    fn root(self) -> T {
        self.sqrt()
    }

    #[inline(always)]
    fn size(self) -> T {
        self.abs()
    }

    #[inline(always)]
    fn if_below(self, bound: T, then: T, otherwise: T) -> T {
        if self < bound { then } else { otherwise }
    }

    #[inline(always)]
    fn is_any_below(self, bound: T) -> bool {
        self < bound
    }

    #[inline(always)]
    fn if_nan(self, then: T, otherwise: T) -> T {
        if self.is_nan() { then } else { otherwise }
    }
}
