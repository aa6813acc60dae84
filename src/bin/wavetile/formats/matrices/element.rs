//! The types of number that matrix files hold.

use std::fmt::Debug;

use bytemuck::Pod;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Unsigned,
    Signed,
    Float,
}

pub trait Element: Pod + Debug + Default + PartialEq + Send + Sync {
    const TYPE: ElementType;
    const CLASS: Class;

    /// The nearest `f64`.
    fn to_f64(self) -> f64;

    /// The nearest `f32`, rounded once.
    fn to_f32(self) -> f32;

    /// Without its fraction.
    fn to_whole(self) -> i128;

    /// The nearest float to `real`, or the integer that equals both.
    fn from_parts(whole: i128, real: f64) -> Option<Self>;

    /// Appends the fewest digits that read back as this number.
    fn print(self, text: &mut Vec<u8>);
}

/// A precision in which problems are solved.
pub trait Float: Element + wavetile::Real + ndarray::NdFloat {
    fn nearest(value: impl Element) -> Self;
}

impl Float for f32 {
    fn nearest(value: impl Element) -> Self {
        value.to_f32()
    }
}

impl Float for f64 {
    fn nearest(value: impl Element) -> Self {
        value.to_f64()
    }
}

macro_rules! elements {
    ($($name:ident: $type:ty, $class:ident, $printer:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ElementType {
            $($name),*
        }

        impl ElementType {
            /// The type of this class that takes `size` bytes.
            pub fn of(class: Class, size: usize) -> Option<Self> {
                $(if (class, size) == (Class::$class, size_of::<$type>()) {
                    return Some(Self::$name);
                })*
                None
            }
        }

        $(impl Element for $type {
            const TYPE: ElementType = ElementType::$name;
            const CLASS: Class = Class::$class;

            fn to_f64(self) -> f64 {
                self as f64
            }

            fn to_f32(self) -> f32 {
                self as f32
            }

            fn to_whole(self) -> i128 {
                self as i128
            }

            fn from_parts(whole: i128, real: f64) -> Option<Self> {
                match Self::CLASS {
                    Class::Float => Some(real as Self),
                    _ => Some(whole as Self).filter(|value| (value.to_whole(), value.to_f64()) == (whole, real)),
                }
            }

            fn print(self, text: &mut Vec<u8>) {
                text.extend_from_slice($printer::Buffer::new().format(self).as_bytes());
            }
        })*
    };
}

elements! {
    U8: u8, Unsigned, itoa;
    U16: u16, Unsigned, itoa;
    U32: u32, Unsigned, itoa;
    U64: u64, Unsigned, itoa;
    I8: i8, Signed, itoa;
    I16: i16, Signed, itoa;
    I32: i32, Signed, itoa;
    I64: i64, Signed, itoa;
    F32: f32, Float, zmij;
    F64: f64, Float, zmij;
}

/// Evaluates `$body` with `$T` standing for the Rust type of an [`ElementType`].
macro_rules! with_element {
    ($element:expr, $T:ident => $body:expr) => {
        with_element!($element, $T => $body;
            U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64, F32 f32, F64 f64)
    };
    ($element:expr, $T:ident => $body:expr; $($name:ident $type:ty),*) => {
        match $element {
            $(ElementType::$name => {
                type $T = $type;
                $body
            })*
        }
    };
}
pub(crate) use with_element;
