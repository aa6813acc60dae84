//! Arrays as series, and as sets of them.

use numpy::Element;
use pyo3::prelude::*;
use pyo3::types::PyList;
use wavetile::ndarray::{Ix1, Ix2, Ix3};
use wavetile::{Series, SeriesSet};

use super::operand::Operand;
use crate::keywords::Keywords;

/// Several series.
pub enum Set<'py> {
    /// Along the first axis of an array.
    Stacked(Operand<'py>),
    Listed(Vec<Operand<'py>>),
}

impl<'py> FromPyObject<'_, 'py> for Set<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyList>() {
            object.extract().map(Self::Listed)
        } else {
            object.extract().map(Self::Stacked)
        }
    }
}

impl Set<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Stacked(array) => array.shape()[0],
            Self::Listed(series) => series.len(),
        }
    }

    /// The numbers in a series, on average.
    pub fn mean_size(&self) -> f64 {
        let size = |shape: &[usize]| shape.iter().map(|&length| length as f64).product::<f64>();
        match self {
            Self::Stacked(array) => size(&array.shape()[1..]),
            Self::Listed(series) => {
                series.iter().map(|one| size(one.shape())).sum::<f64>() / series.len() as f64
            }
        }
    }
}

/// The order of a series' axes, if it has two.
#[derive(Clone, Copy)]
pub struct Layout {
    is_time_last: bool,
}

impl Layout {
    pub fn read(keywords: &Keywords<'_>) -> PyResult<Self> {
        let is_time_last = keywords.choice("time_axis", &[("0", false), ("1", true)])?;
        Ok(Self { is_time_last: is_time_last.unwrap_or_default() })
    }

    pub fn steps_and_channels(self, shape: &[usize]) -> [usize; 2] {
        match *shape {
            [channels, steps] if self.is_time_last => [steps, channels],
            [steps, channels] => [steps, channels],
            _ => [shape.iter().product(), 1],
        }
    }

    pub fn series<'a, T: Element>(self, samples: &'a Operand<'_>) -> PyResult<Series<'a, T>> {
        Ok(match samples.shape() {
            [_] => samples.input::<T, Ix1>()?.into(),
            _ => samples.input_swapping::<T, Ix2>(self.is_time_last.then_some([0, 1]))?.into(),
        })
    }

    pub fn set<'a, T: Element>(self, set: &'a Set<'_>) -> PyResult<SeriesSet<'a, T>> {
        match set {
            Set::Stacked(array) if array.shape().len() == 2 => Ok(array.input::<T, Ix2>()?.into()),
            Set::Stacked(array) => {
                Ok(array.input_swapping::<T, Ix3>(self.is_time_last.then_some([1, 2]))?.into())
            }
            Set::Listed(series) => series.iter().map(|one| self.series(one)).collect(),
        }
    }
}
