//! The cost of matching two samples. `kernels/rules/costs.cuh` has the same operations, in the same order.

use super::float::{Float, nearest};
use crate::grid::Input;

/// What it costs to match two samples.
// Numbered as in `kernels/rules/costs.cuh`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cost {
    /// The squared differences, summed over the channels.
    #[default]
    Squared,
    /// The root of that sum. With one channel it is the absolute difference.
    Euclidean,
    /// 1 less the cosine of the angle between the samples. A zero vector costs 1 against anything.
    Cosine,
    /// The absolute differences, summed over the channels.
    Manhattan,
    /// The metres along a great circle, on a sphere of radius 6371 km. The two channels are latitude and longitude, in
    /// degrees.
    Haversine,
}

display_names!(Cost: Squared "squared", Euclidean "euclidean", Cosine "cosine", Manhattan "manhattan", Haversine "haversine");

/// The cost of each sample of `x`, down the rows, against each of `y`. Both are samples by channels, and on the host
/// lie channel by channel. Under `Cosine` and `Haversine` they have been made unit vectors.
#[derive(Clone, Copy)]
pub(crate) struct Costs<'a, T> {
    pub x: Input<'a, T>,
    pub y: Input<'a, T>,
    pub cost: Cost,
}

impl<T: Float> Costs<'_, T> {
    /// Channels are added from the first to the last, and only the cosine's products are fused. No cost is NaN or -0.
    #[inline]
    pub fn at(&self, i: usize, j: usize) -> T {
        let (x, y) = (self.x.host(), self.y.host());
        let sum =
            (0..x.ncols()).map(|k| (x[[i, k]], y[[j, k]])).fold(T::zero(), |sum, (x, y)| match self.cost {
                Cost::Cosine => x.mul_add(y, sum),
                Cost::Manhattan => sum + (x - y).abs(),
                _ => sum + (x - y) * (x - y),
            });
        match self.cost {
            Cost::Squared | Cost::Manhattan => sum,
            Cost::Euclidean => sum.sqrt(),
            Cost::Cosine => (T::one() - sum).max(T::zero()),
            Cost::Haversine => metres_of(sum),
        }
    }

    /// Roughly, in additions.
    pub fn work(&self) -> usize {
        let channels = self.x.ncols();
        match self.cost {
            Cost::Cosine => channels + 2,
            Cost::Squared | Cost::Manhattan => 3 * channels,
            Cost::Euclidean => 3 * channels + 15,
            Cost::Haversine => 80,
        }
    }
}

/// Of the Earth, in metres.
const DIAMETER: f64 = 2.0 * 6371e3;
/// `asin(s) / s - 1` in powers of `s * s` up to a quarter, from the 13th down to the first: a Chebyshev fit, good to
/// 4e-18. A platform's own `asin` would round in its own way.
const ARCSINE: [f64; 13] = [
    0.028757851367421566,
    -0.014851887071247204,
    0.01740087944269402,
    0.005457506718640358,
    0.01032281435018578,
    0.011479177415184906,
    0.013971212973552933,
    0.017352392720869973,
    0.02237217294214989,
    0.030381944138531247,
    0.04464285714635543,
    0.07499999999998433,
    0.16666666666666669,
];

/// The arc over a chord of the unit sphere, on the Earth. It has no branch, so a loop over it can use vectors.
#[inline(always)]
pub(crate) fn metres_of<T: Float>(squared_chord: T) -> T {
    let half = nearest::<T>(0.5);
    let sine = (squared_chord.sqrt() * half).min(T::one());
    let is_far = sine > half;
    let z = if is_far { (T::one() - sine) * half } else { sine * sine };
    let s = if is_far { z.sqrt() } else { sine };
    let mut sum = T::zero();
    for term in ARCSINE {
        sum = (sum + nearest(term)) * z;
    }
    let angle = s + s * sum;
    nearest::<T>(DIAMETER)
        * if is_far { nearest::<T>(std::f64::consts::FRAC_PI_2) - (angle + angle) } else { angle }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arc_is_as_good_as_the_platforms() {
        for chord in (0..=2000).map(|k| f64::from(k) / 1000.0).chain([1e-9, 1e-150]) {
            let expected = DIAMETER * ((chord * chord).sqrt() / 2.0).asin();
            assert!((metres_of(chord * chord) - expected).abs() <= 1e-15 * expected, "{chord}");
        }
    }
}
