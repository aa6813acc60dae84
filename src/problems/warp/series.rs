//! Series, and the checks that they pass.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, CowArray, Ix2, aview1};

use crate::grid::try_collect;
use crate::problems::input::refuse_values;
use crate::{Error, Real, Result};

/// A borrowed series: a slice or a 1-D view of samples, or a 2-D view with a row for each time step and a column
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

/// `samples` in standard layout, if all are finite.
pub(super) fn checked<'a, T: Real>(
    input: &'static str,
    samples: ArrayView2<'a, T>,
) -> Result<CowArray<'a, T, Ix2>> {
    let samples = if samples.is_standard_layout() {
        CowArray::from(samples)
    } else {
        let copy = Array2::from_shape_vec(samples.dim(), try_collect(samples.iter().copied())?);
        copy.expect("the shape gave the length").into()
    };
    refuse_values(input, samples.view(), T::is_finite)?;
    Ok(samples)
}

/// Two series always have a path between them, so an infinite distance can only be an overflow.
pub(super) fn overflow<T>(between: &str) -> Error {
    let remedy = if size_of::<T>() == 4 { "use f64, or scale them down" } else { "scale them down" };
    Error::Invalid(format!(
        "the distance between {between} overflows {}: {remedy}",
        std::any::type_name::<T>()
    ))
}
