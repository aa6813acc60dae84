//! Series, and the checks that they pass.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, Ix1, aview1};

use crate::error::{Error, Result};
use crate::grid::{Allowed, GpuView, Input, Rect, try_collect};
use crate::problems::input::{first_refused, validate_not_empty, validate_values};
use crate::problems::number::Real;
use crate::runtime::{Held, SolveContext};

/// A borrowed series: a slice, vector or 1-D view of samples, or a 2-D view with a row for each time step and a column
/// for each channel. Views may have any layout, and lie on a GPU.
#[derive(Clone, Copy, Debug)]
pub struct Series<'a, T>(pub(super) Input<'a, T>);

macro_rules! series_from {
    ($($source:ty: |$samples:ident| $input:expr;)+) => {$(
        impl<'a, T> From<$source> for Series<'a, T> {
            fn from($samples: $source) -> Self {
                Self($input.into())
            }
        }
    )+};
}
series_from! {
    Input<'a, T>: |samples| samples;
    Input<'a, T, Ix1>: |samples| samples.insert_axis(Axis(1));
    ArrayView2<'a, T>: |samples| samples;
    ArrayView1<'a, T>: |samples| samples.insert_axis(Axis(1));
    GpuView<'a, T>: |samples| samples;
    GpuView<'a, T, Ix1>: |samples| samples.insert_axis(Axis(1));
    &'a [T]: |samples| aview1(samples).insert_axis(Axis(1));
    &'a Vec<T>: |samples| aview1(samples).insert_axis(Axis(1));
}

/// `samples` as a rule takes them, if all are finite. A traceback runs on the host, and reads them there.
pub(super) fn checked<'a, T: Real>(
    context: &SolveContext<'_>,
    input: &'static str,
    samples: Input<'a, T>,
    is_traced: bool,
) -> Result<Held<'a, T>> {
    validate_values(context, input, samples, Allowed::FINITE)?;
    match samples {
        Input::Gpu(_) if is_traced => context.to_host(samples).map(Held::Host),
        _ => as_rules_take(samples),
    }
}

fn as_rules_take<T: Copy>(samples: Input<'_, T>) -> Result<Held<'_, T>> {
    match samples {
        Input::Host(samples) if !samples.is_standard_layout() => {
            let copy = Array2::from_shape_vec(samples.dim(), try_collect(samples.iter().copied())?);
            Ok(Held::Host(copy.expect("the shape gave the length").into()))
        }
        _ => Ok(samples.into()),
    }
}

/// Series of one channel, one to a row, with at least one sample each and none that is not finite.
pub(super) struct Set<'a, T: 'static> {
    rows: Held<'a, T>,
    /// What is left of each row without its padding.
    lengths: Vec<usize>,
}

impl<'a, T: Real> Set<'a, T> {
    pub fn new(
        context: &SolveContext<'_>,
        input: &'static str,
        rows: Input<'a, T>,
        padded: bool,
    ) -> Result<Self> {
        validate_not_empty(input, rows.dim())?;
        let lengths = match validate_values(context, input, rows, Allowed::FINITE) {
            Err(Error::Value { .. }) if padded => {
                lengths_without_padding(input, context.to_host(rows)?.view())?
            }
            checked => checked.map(|()| vec![rows.ncols(); rows.nrows()])?,
        };
        Ok(Self { rows: as_rules_take(rows)?, lengths })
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
    pub fn series(&self, row: usize) -> Input<'_, T> {
        self.rows.view().part(&Rect { rows: row..row + 1, columns: 0..self.lengths[row] }).t()
    }

    /// These rows without their padding, if they all have the same.
    pub fn of_one_length(&self, rows: Range<usize>) -> Option<Input<'_, T>> {
        let length = self.lengths[rows.start];
        self.lengths[rows.clone()]
            .iter()
            .all(|&other| other == length)
            .then(|| self.rows.view().part(&Rect { rows, columns: 0..length }))
    }
}

fn lengths_without_padding<T: Real>(input: &'static str, rows: ArrayView2<'_, T>) -> Result<Vec<usize>> {
    let length_of = |(row, samples): (usize, ArrayView1<'_, T>)| {
        let length =
            samples.len() - samples.iter().skip(1).rev().take_while(|sample| sample.is_nan()).count();
        match samples.iter().take(length).position(|sample| !sample.is_finite()) {
            Some(column) => Err(Error::Value { input, row, column, value: samples[column].into() }),
            None => Ok(length),
        }
    };
    rows.outer_iter().enumerate().map(length_of).collect()
}

/// Whether any sample is so close to 0 that the square of its difference from another could round to 0. Padding
/// counts as one.
pub(super) fn has_tiny_samples<T: Real>(context: &SolveContext<'_>, samples: Input<'_, T>) -> Result<bool> {
    let gap = (T::min_positive_value().sqrt() / T::epsilon()).into();
    Ok(first_refused(context, samples, Allowed { gap, ..Allowed::NUMBERS })?.is_some())
}

/// Each sample's rank among those of both series. Ranks are equal where samples are, and otherwise far apart.
pub(super) fn ranks<T: Real>(series: [ArrayView2<'_, T>; 2]) -> [Array2<T>; 2] {
    let mut sorted = Vec::from_iter(series.iter().flatten().copied());
    sorted.sort_unstable_by(|a, b| a.partial_cmp(b).expect("samples are finite"));
    let rank =
        |sample| T::from(sorted.partition_point(|&other| other < sample)).expect("floats hold any count");
    series.map(|samples| samples.mapv(rank))
}
