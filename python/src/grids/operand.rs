//! An array that a call borrows, and the choice of code by its type.

use numpy::{Element, PyArray, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use wavetile::Input;
use wavetile::ndarray::Dimension;

use super::gpu_array::GpuArray;

pub enum Operand<'py> {
    Host(Bound<'py, PyUntypedArray>),
    Gpu(Bound<'py, GpuArray>),
}

impl<'py> FromPyObject<'_, 'py> for Operand<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.cast::<GpuArray>() {
            Ok(array) => Ok(Self::Gpu(array.to_owned())),
            Err(_) => Ok(Self::Host(object.cast::<PyUntypedArray>()?.to_owned())),
        }
    }
}

impl Operand<'_> {
    /// NumPy's letter for the kind of its elements, and their size in bytes.
    pub fn dtype(&self) -> (u8, usize) {
        match self {
            Self::Host(array) => (array.dtype().kind(), array.dtype().itemsize()),
            Self::Gpu(array) => array.get().element,
        }
    }

    pub fn shape(&self) -> &[usize] {
        match self {
            Self::Host(array) => array.shape(),
            Self::Gpu(array) => &array.get().shape,
        }
    }

    pub fn input<T: Element, D: Dimension + 'static>(&self) -> PyResult<Input<'_, T, D>> {
        self.input_swapping(None)
    }

    /// The same, with two axes in each other's places.
    pub fn input_swapping<T: Element, D: Dimension + 'static>(
        &self,
        swapped: Option<[usize; 2]>,
    ) -> PyResult<Input<'_, T, D>> {
        match self {
            Self::Host(array) if !array.is_aligned() => Err(PyTypeError::new_err("the array is not aligned")),
            Self::Host(array) => {
                // SAFETY: `self` keeps the array alive. As in NumPy's own loops, the caller must not write to it meanwhile.
                let mut view = unsafe { array.cast::<PyArray<T, D>>()?.as_array() };
                if let Some([one, other]) = swapped {
                    view.swap_axes(one, other);
                }
                Ok(view.into())
            }
            Self::Gpu(array) => Ok(array.get().view(array.py(), swapped)?.into()),
        }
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
