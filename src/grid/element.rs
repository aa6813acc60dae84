//! The types of an array's elements, and what the checks learn about them.

use bytemuck::{NoUninit, Pod};

/// As `kernels/elements.cu` numbers them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ElementType {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

/// What a GPU can read from a caller's array.
pub(crate) trait Element: NoUninit + Send + Sync {
    const TYPE: ElementType;
}

macro_rules! elements {
    ($($type:ty: $name:ident),+) => {$(
        impl Element for $type {
            const TYPE: ElementType = ElementType::$name;
        }
    )+};
}
elements!(bool: U8, u8: U8, u16: U16, u32: U32, u64: U64, i8: I8, i16: I16, i32: I32, i64: I64, f32: F32, f64: F64);

/// An element's bytes, as the low ones of a word.
pub(crate) fn bits_of<T: Pod>(element: T) -> i64 {
    let mut word = [0; 8];
    word[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&element));
    i64::from_le_bytes(word)
}

/// The numbers that a problem takes: from `least` to `most`, but for those that are closer to 0 than `gap` and not 0.
/// NaN is never one of them.
#[derive(Clone, Copy)]
pub(crate) struct Allowed {
    pub least: f64,
    pub most: f64,
    pub gap: f64,
}

impl Allowed {
    pub const NUMBERS: Self = Self::up_to(f64::INFINITY);
    pub const FINITE: Self = Self::up_to(f64::MAX);

    /// On either side of 0.
    pub const fn up_to(size: f64) -> Self {
        Self { least: -size, most: size, gap: 0.0 }
    }
}

/// The least and the greatest of some numbers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Span(pub f64, pub f64);

impl Span {
    pub const EMPTY: Self = Self(f64::INFINITY, f64::NEG_INFINITY);

    pub fn join(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    pub fn range(self) -> f64 {
        self.1 - self.0
    }
}
