//! An array on a GPU, borrowed through DLPack.

use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDeviceType};
use dlpark::python::{ImportedDlpack, from_dlpack};
use numpy::{Element, PyArrayDescrMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use wavetile::ndarray::{Dimension, IxDyn};
use wavetile::{GpuStream, GpuView, GpuViewMut};

/// DLPack's number for the stream that the driver calls 0.
const LEGACY_STREAM: u64 = 1;

/// Keeps the array's memory alive, and knows the stream on which it is ready.
#[pyclass(frozen, module = "wavetile._native")]
pub struct GpuArray {
    #[pyo3(get)]
    pub shape: Vec<usize>,
    /// NumPy's letter for the kind of its elements, or `E` for bfloat16, and their size in bytes.
    pub element: (u8, usize),
    address: u64,
    strides: Vec<isize>,
    stream: GpuStream,
    _owner: ImportedDlpack,
}

#[pymethods]
impl GpuArray {
    #[new]
    fn new(capsule: &Bound<'_, PyAny>, stream: u64) -> PyResult<Self> {
        let malformed = |error| PyValueError::new_err(format!("its DLPack tensor is malformed: {error}"));
        let owner = from_dlpack(capsule.as_borrowed(), None, None)?;
        let tensor = owner.validate().map_err(malformed)?;
        let (device, element) = (tensor.device(), tensor.dtype());
        if ![DLDeviceType::CUDA, DLDeviceType::CUDAMANAGED].contains(&device.device_type) {
            return Err(PyTypeError::new_err("the array's GPU is no CUDA device"));
        }
        let size = element.element_size().max(1) as isize;
        let address = tensor.data_ptr().addr() as u64 + tensor.byte_offset();
        if !address.is_multiple_of(size as u64) {
            return Err(PyValueError::new_err(format!(
                "an array on a GPU must be aligned, and {address:#x} is not"
            )));
        }
        // Older CuPy divides a negative stride in bytes as if it had no sign. Multiplying brings that back.
        let signed = |&stride: &i64| (stride as isize).wrapping_mul(size) / size;
        Ok(Self {
            shape: tensor.shape().iter().map(|&length| length as usize).collect(),
            element: (kind_of(element)?, size as usize),
            address,
            strides: tensor.strides_or_compact().map_err(malformed)?.iter().map(signed).collect(),
            stream: GpuStream::new(
                device.device_id as usize,
                if stream == LEGACY_STREAM { 0 } else { stream },
            ),
            _owner: owner,
        })
    }

    /// The kind and the size of its elements, as in `f4`.
    #[getter]
    fn dtype(&self) -> String {
        format!("{}{}", char::from(self.element.0), self.element.1)
    }
}

impl GpuArray {
    /// `swapped` are two axes that change places.
    pub fn view<T: Element, D: Dimension>(
        &self,
        py: Python<'_>,
        swapped: Option<[usize; 2]>,
    ) -> PyResult<GpuView<'_, T, D>> {
        self.validate_element::<T>(py)?;
        let shape = D::from_dimension(&IxDyn(&self.shape));
        let mut shape =
            shape.ok_or_else(|| PyValueError::new_err("the array has the wrong number of axes"))?;
        let mut strides = self.strides.clone();
        if let Some([one, other]) = swapped {
            shape.slice_mut().swap(one, other);
            strides.swap(one, other);
        }
        // SAFETY: the producer vouches for these elements while the tensor is held, and has made them ready on the
        // stream. As on the host, the caller must not write to them meanwhile.
        Ok(unsafe { GpuView::from_raw_parts(self.address, shape, &strides, self.stream) })
    }

    /// The array as room for a table of this `shape`, with all axes but the last taken as its rows.
    ///
    /// # Safety
    /// The array is newly allocated, and nothing else uses it while the view lasts.
    pub unsafe fn as_table<T: Element>(
        &self,
        py: Python<'_>,
        shape: &[usize],
    ) -> PyResult<GpuViewMut<'_, T>> {
        self.validate_element::<T>(py)?;
        let mut cells = 1;
        let mut is_dense = self.shape == shape;
        for (&length, &stride) in shape.iter().zip(&self.strides).rev() {
            is_dense &= length == 1 || stride == cells as isize;
            cells *= length;
        }
        match shape.split_last() {
            Some((&columns, others)) if is_dense || cells == 0 => {
                // SAFETY: these are just the array's own elements, and the caller promises the rest.
                Ok(unsafe {
                    GpuViewMut::from_raw_parts(self.address, (others.iter().product(), columns), self.stream)
                })
            }
            _ => Err(PyTypeError::new_err("the array library made a table that is not dense, row by row")),
        }
    }

    fn validate_element<T: Element>(&self, py: Python<'_>) -> PyResult<()> {
        let wanted = T::get_dtype(py);
        if self.element != (wanted.kind(), wanted.itemsize()) {
            let advice = "JAX has 64-bit types only under jax_enable_x64";
            return Err(PyTypeError::new_err(format!(
                "the array library gave no array of {wanted}; {advice}"
            )));
        }
        Ok(())
    }
}

fn kind_of(element: DLDataType) -> PyResult<u8> {
    Ok(match (element.code, element.bits, element.lanes) {
        (DLDataTypeCode::BOOL, 8, 1) => b'b',
        (DLDataTypeCode::INT, 8.., 1) => b'i',
        (DLDataTypeCode::UINT, 8.., 1) => b'u',
        (DLDataTypeCode::FLOAT, 16.., 1) => b'f',
        (DLDataTypeCode::BFLOAT, 16, 1) => b'E',
        _ => return Err(PyTypeError::new_err(format!("its type is DLPack's {element:?}"))),
    })
}
