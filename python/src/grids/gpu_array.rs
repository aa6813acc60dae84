//! An array on a GPU, borrowed through DLPack.

use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDeviceType};
use dlpark::python::{ImportedDlpack, from_dlpack};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

/// DLPack's number for the stream that the driver calls 0.
const LEGACY_STREAM: u64 = 1;

/// Keeps the array's memory alive, and knows the stream on which it is ready.
#[pyclass(frozen, module = "wavetile._native")]
pub struct GpuArray {
    #[pyo3(get)]
    pub shape: Vec<usize>,
    element: DLDataType,
    address: u64,
    strides: Vec<isize>,
    stream: (usize, u64),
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
            element,
            address,
            strides: tensor.strides_or_compact().map_err(malformed)?.iter().map(signed).collect(),
            stream: (device.device_id as usize, if stream == LEGACY_STREAM { 0 } else { stream }),
            _owner: owner,
        })
    }

    /// NumPy's name for the type of its elements.
    #[getter]
    pub fn dtype(&self) -> PyResult<String> {
        let DLDataType { code, bits, lanes } = self.element;
        let kind = match (code, lanes) {
            (DLDataTypeCode::BOOL, 1) if bits == 8 => return Ok("bool".into()),
            (DLDataTypeCode::INT, 1) => "int",
            (DLDataTypeCode::UINT, 1) => "uint",
            (DLDataTypeCode::FLOAT, 1) => "float",
            (DLDataTypeCode::BFLOAT, 1) => "bfloat",
            (DLDataTypeCode::COMPLEX, 1) => "complex",
            _ => return Err(PyTypeError::new_err(format!("NumPy has no type like {:?}", self.element))),
        };
        Ok(format!("{kind}{bits}"))
    }
}
