//! Series, and the checks that they pass.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, CowArray, Ix2, NewAxis, aview1, s};

use crate::error::{Error, Result};
use crate::grid::try_collect;
use crate::problems::input::{validate_not_empty, validate_values};
use crate::problems::number::Real;

/// A borrowed series: a slice, vector or 1-D view of samples, or a 2-D view with a row for each time step and a column
/// for each channel. Views may have any layout.
#[derive(Clone, Copy, Debug)]
pub struct Series<'a, T>(pub(super) ArrayView2<'a, T>);

impl<'a, T> From<ArrayView2<'a, T>> for Series<'a, T> {
    fn from(samples: ArrayView2<'a, T>) -> Self {
        Self(samples)
    }
}

impl<'a, T> From<ArrayView1<'a, T>> for Series<'a, T> {
    fn from(samples: ArrayView1<'a, T>) -> Self {
        Self(samples.insert_axis(Axis(1)))
    }
}

impl<'a, T> From<&'a [T]> for Series<'a, T> {
    fn from(samples: &'a [T]) -> Self {
        aview1(samples).into()
    }
}

impl<'a, T> From<&'a Vec<T>> for Series<'a, T> {
    fn from(samples: &'a Vec<T>) -> Self {
        samples.as_slice().into()
    }
}

/// `samples` in standard layout, if all are finite.
pub(super) fn checked<'a, T: Real>(
    input: &'static str,
    samples: ArrayView2<'a, T>,
) -> Result<CowArray<'a, T, Ix2>> {
    let samples = in_standard_layout(samples)?;
    validate_values(input, samples.view(), T::is_finite)?;
    Ok(samples)
}

fn in_standard_layout<T: Copy>(samples: ArrayView2<'_, T>) -> Result<CowArray<'_, T, Ix2>> {
    if samples.is_standard_layout() {
        return Ok(samples.into());
    }
    let copy = Array2::from_shape_vec(samples.dim(), try_collect(samples.iter().copied())?);
    Ok(copy.expect("the shape gave the length").into())
}

/// Series of one channel, one to a row, with at least one sample each and none that is not finite.
pub(super) struct Set<'a, T> {
    rows: CowArray<'a, T, Ix2>,
    /// What is left of each row without its padding.
    lengths: Vec<usize>,
}

impl<'a, T: Real> Set<'a, T> {
    pub fn new(input: &'static str, rows: ArrayView2<'a, T>, padded: bool) -> Result<Self> {
        validate_not_empty(input, rows)?;
        let rows = in_standard_layout(rows)?;
        let mut lengths = Vec::new();
        for (row, samples) in rows.outer_iter().enumerate() {
            let padding = samples.iter().skip(1).rev().take_while(|sample| padded && sample.is_nan()).count();
            let length = samples.len() - padding;
            if let Some(column) = samples.iter().take(length).position(|sample| !sample.is_finite()) {
                return Err(Error::Value { input, row, column, value: samples[column].into() });
            }
            lengths.push(length);
        }
        Ok(Self { rows, lengths })
    }

    pub fn count(&self) -> usize {
        self.lengths.len()
    }

    pub fn count_by_length(&self) -> BTreeMap<usize, usize> {
        let mut counts = BTreeMap::new();
        self.lengths.iter().for_each(|&length| *counts.entry(length).or_default() += 1);
        counts
    }

    /// One series, as samples by channels.
    pub fn series(&self, row: usize) -> ArrayView2<'_, T> {
        self.rows.slice(s![row, ..self.lengths[row], NewAxis])
    }

    /// These rows without their padding, if they all have the same.
    pub fn of_one_length(&self, rows: Range<usize>) -> Option<ArrayView2<'_, T>> {
        let length = self.lengths[rows.start];
        self.lengths[rows.clone()]
            .iter()
            .all(|&other| other == length)
            .then(|| self.rows.slice(s![rows, ..length]))
    }
}

/// Whether any sample is so close to 0 that the square of its difference from another could round to 0.
pub(super) fn has_tiny_samples<T: Real>(samples: ArrayView2<'_, T>) -> bool {
    let tiny = T::min_positive_value().sqrt() / T::epsilon();
    samples.iter().any(|&sample| sample != T::zero() && sample.abs() < tiny)
}

/// Each sample's rank among those of both series. Ranks are equal where samples are, and otherwise far apart.
pub(super) fn ranks<T: Real>(series: [ArrayView2<'_, T>; 2]) -> [Array2<T>; 2] {
    let mut sorted = Vec::from_iter(series.iter().flatten().copied());
    sorted.sort_unstable_by(|a, b| a.partial_cmp(b).expect("samples are finite"));
    let rank =
        |sample| T::from(sorted.partition_point(|&other| other < sample)).expect("floats hold any count");
    series.map(|samples| samples.mapv(rank))
}
