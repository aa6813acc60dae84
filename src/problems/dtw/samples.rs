//! Samples as the costs take them. The arithmetic is in `f64`, with functions that every platform rounds alike.

use ndarray::{Array2, ArrayView2, ArrayViewMut1, ArrayViewMut2, ShapeBuilder};

use crate::error::Result;
use crate::grid::{Allowed, Input};
use crate::problems::input::first_refused;
use crate::problems::number::Real;
use crate::rules::float::nearest;
use crate::runtime::SolveContext;

/// A power of two near the largest of `values`. Dividing by it is exact, and keeps their squares in range.
fn scale_of<T: Real>(values: &ArrayViewMut1<'_, T>) -> f64 {
    let largest = values.fold(f64::MIN_POSITIVE, |largest, &value| largest.max(value.abs().into()));
    libm::scalbn(1.0, libm::ilogb(largest))
}

fn update<T: Real>(values: &mut ArrayViewMut1<'_, T>, new: impl Fn(f64) -> f64) {
    values.mapv_inplace(|value| nearest(new(value.into())));
}

fn sum_of<T: Real>(values: &ArrayViewMut1<'_, T>, term: impl Fn(f64) -> f64) -> f64 {
    values.iter().map(|&value| term(value.into())).sum()
}

/// Gives each channel a mean of 0 and a standard deviation of 1. A constant one becomes 0.
pub(super) fn z_normalize<T: Real>(samples: &mut ArrayViewMut2<'_, T>) {
    for mut channel in samples.columns_mut() {
        let (scale, count) = (scale_of(&channel), channel.len() as f64);
        // Measured from the first sample, a constant channel has a deviation of exactly 0.
        let first = channel[0].into() / scale;
        let mean = sum_of(&channel, |value| value / scale - first) / count;
        let centred = |value: f64| value / scale - first - mean;
        let deviation = (sum_of(&channel, |value| centred(value) * centred(value)) / count).sqrt();
        update(&mut channel, |value| if deviation > 0.0 { centred(value) / deviation } else { 0.0 });
    }
}

/// Gives each sample a length of 1, unless it has none.
pub(super) fn make_unit<T: Real>(samples: &mut ArrayViewMut2<'_, T>) {
    for mut sample in samples.rows_mut() {
        let shrink = scale_of(&sample).recip();
        let length = sum_of(&sample, |value| (value * shrink) * (value * shrink)).sqrt();
        update(&mut sample, |value| if length > 0.0 { value * shrink / length } else { 0.0 });
    }
}

/// Turns latitudes and longitudes into points of the unit sphere.
pub(super) fn put_on_the_sphere<T: Real>(degrees: ArrayView2<'_, T>, points: &mut ArrayViewMut2<'_, T>) {
    for (degrees, mut point) in degrees.rows().into_iter().zip(points.rows_mut()) {
        let [(up, out), (east, ahead)] = [0, 1].map(|k| libm::sincos(f64::to_radians(degrees[k].into())));
        point.iter_mut().zip([out * ahead, out * east, up]).for_each(|(to, along)| *to = nearest(along));
    }
}

/// Whether any sample is so close to 0 that the square of its difference from another could round to 0.
pub(in crate::problems) fn has_tiny_samples<T: Real>(
    context: &SolveContext<'_>,
    samples: Input<'_, T>,
) -> Result<bool> {
    let gap = (T::min_positive_value().sqrt() / T::epsilon()).into();
    Ok(first_refused(context, samples, Allowed { gap, ..Allowed::NUMBERS })?.is_some())
}

/// Each sample's rank among those of both series. Ranks are equal where samples are, and otherwise far apart.
pub(super) fn ranks<T: Real>(series: [ArrayView2<'_, T>; 2]) -> [Array2<T>; 2] {
    let mut sorted = Vec::from_iter(series.iter().flatten().copied());
    sorted.sort_unstable_by(|a, b| a.partial_cmp(b).expect("samples are finite"));
    let rank =
        |sample| T::from(sorted.partition_point(|&other| other < sample)).expect("floats hold any count");
    series.map(|samples| Array2::from_shape_fn(samples.raw_dim().f(), |at| rank(samples[at])))
}
