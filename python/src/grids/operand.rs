//! An array that a call borrows, and the choice of code by its type.

use numpy::{Element, PyArray, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use wavetile::ndarray::{ArrayView, Dimension};

/// A type of element, by NumPy's letter for its kind and its size in bytes.
pub type Dtype = (u8, usize);

#[derive(FromPyObject)]
pub struct Operand<'py>(Bound<'py, PyUntypedArray>);

impl Operand<'_> {
    pub fn dtype(&self) -> Dtype {
        let dtype = self.0.dtype();
        (dtype.kind(), dtype.itemsize())
    }

    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    pub fn input<T: Element, D: Dimension + 'static>(&self) -> PyResult<ArrayView<'_, T, D>> {
        let array = self.0.cast::<PyArray<T, D>>()?;
        if !array.is_aligned() {
            return Err(PyTypeError::new_err("the array is not aligned"));
        }
        // SAFETY: `self` keeps the array alive. As in NumPy's own loops, the caller must not write to it meanwhile.
        Ok(unsafe { array.as_array() })
    }
}

/// Evaluates `body` with `T` as the floating-point type that `dtype` stands for.
macro_rules! with_real {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::grids::operand::with_type!($dtype, $T => $body; b'f' 4 f32, b'f' 8 f64)
    };
}

/// The same for any type of pixel.
macro_rules! with_pixel {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::grids::operand::with_type!(
            $dtype, $T => $body;
            b'f' 4 f32, b'f' 8 f64, b'i' 1 i8, b'i' 2 i16, b'i' 4 i32, b'i' 8 i64,
            b'u' 1 u8, b'u' 2 u16, b'u' 4 u32, b'u' 8 u64
        )
    };
}

macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr; $($kind:literal $bytes:literal $type:ty),+) => {
        match $dtype {
            $(($kind, $bytes) => {
                type $T = $type;
                $body
            })+
            _ => Err(pyo3::exceptions::PyTypeError::new_err("the problem does not take this type of element")),
        }
    };
}

pub(super) use {with_pixel, with_real, with_type};
