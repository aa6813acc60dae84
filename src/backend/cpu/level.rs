//! Vector levels, and the types that fill their lanes.

use bytemuck::Pod;
use fearless_simd::{Level, Select, Simd, SimdBase, SimdFloat, SimdFloatElement, SimdMask};

use crate::rules::lanewise::Lanewise;

/// A set of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VectorLevel {
    /// 512-bit vectors, with the features of Ice Lake and Zen 4.
    Avx512,
    /// 256-bit vectors.
    Avx2,
    /// Arm's 128-bit vectors.
    Neon,
    /// What every processor of the target has.
    Portable,
}

impl VectorLevel {
    /// The levels that this processor has, best first.
    pub fn available() -> Vec<Self> {
        let all = [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable];
        all.into_iter().filter(|level| level.token().is_some()).collect()
    }

    pub(crate) fn token(self) -> Option<Token> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => Level::new().as_avx512().map(Token::Avx512),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => Level::new().as_avx2().map(Token::Avx2),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => Level::new().as_neon().map(Token::Neon),
            #[cfg(target_arch = "x86_64")]
            Self::Portable => Level::new().as_sse2().map(Token::Portable),
            #[cfg(not(target_arch = "x86_64"))]
            Self::Portable => Some(Token::Portable(fearless_simd::Fallback::new())),
            _ => None,
        }
    }

    pub(crate) fn vector_bytes(self) -> usize {
        match self {
            Self::Avx512 => 64,
            Self::Avx2 => 32,
            Self::Neon | Self::Portable => 16,
        }
    }
}

display_names!(VectorLevel: Avx512 "avx512", Avx2 "avx2", Neon "neon", Portable "portable");

/// Proof that the processor has a level. Walkers are compiled for these alone.
#[derive(Clone, Copy)]
pub(crate) enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    #[cfg(target_arch = "x86_64")]
    Portable(fearless_simd::Sse2),
    #[cfg(not(target_arch = "x86_64"))]
    Portable(fearless_simd::Fallback),
}

/// Evaluates `$body` with `$simd` bound to the level's own type.
///
/// That only chooses types. Vector code must also be inlined, all of it, into a call of [`Simd::vectorize`]:
/// whatever is not becomes a function call for each instruction, with no warning.
macro_rules! with_simd {
    ($token:expr, $simd:ident => $body:expr) => {
        match $token {
            #[cfg(target_arch = "x86_64")]
            $crate::backend::cpu::level::Token::Avx512($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::backend::cpu::level::Token::Avx2($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::backend::cpu::level::Token::Neon($simd) => $body,
            $crate::backend::cpu::level::Token::Portable($simd) => $body,
        }
    };
}
pub(crate) use with_simd;

/// A number that vectors hold.
pub(crate) trait Lane: Pod + Send + Sync {
    /// A full register of them.
    type Vector<S: Simd>: SimdBase<S, Element = Self>;
    const LOWEST: Self;

    /// `value as Self`, which wraps if it must.
    fn of(value: i32) -> Self;
}

macro_rules! lanes {
    ($($lane:ty => $vector:ident),*) => {$(
        impl Lane for $lane {
            type Vector<S: Simd> = S::$vector;
            const LOWEST: Self = Self::MIN;

            #[inline(always)]
            fn of(value: i32) -> Self {
                value as Self
            }
        }
    )*};
}
lanes!(i8 => i8s, i16 => i16s, i32 => i32s, i64 => i64s, f32 => f32s, f64 => f64s);

/// A floating-point [`Lane`].
pub(crate) trait FloatLane: Lane + SimdFloatElement {
    /// [`Lane::Vector`], with the operations that only floats have.
    type Floats<S: Simd>: SimdFloat<S, Element = Self>;
    /// Infinity.
    const WALL: Self;
}

macro_rules! float_lanes {
    ($($lane:ty => $vector:ident),*) => {$(
        impl FloatLane for $lane {
            type Floats<S: Simd> = S::$vector;
            const WALL: Self = Self::INFINITY;
        }
    )*};
}
float_lanes!(f32 => f32s, f64 => f64s);

impl<S: Simd, T, V: SimdFloat<S, Element = T>> Lanewise<T, S> for V {
    #[inline(always)]
    fn all(self, value: T) -> Self {
        Self::splat(self.token(), value)
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn size(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        self.simd_lt(bound).select(then, otherwise)
    }

    #[inline(always)]
    fn is_any_below(self, bound: Self) -> bool {
        self.simd_lt(bound).any_true()
    }

    #[inline(always)]
    fn if_nan(self, then: Self, otherwise: Self) -> Self {
        self.is_nan().select(then, otherwise)
    }
}
