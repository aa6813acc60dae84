//! Distances between series: dynamic time warping, and the discrete Fréchet distance.

mod matches;
mod measure;
mod pair;
mod samples;

pub(super) use self::measure::{Measure, with_warping};
pub use self::pair::{Dtw, Frechet};
pub(super) use self::samples::has_tiny_samples;
