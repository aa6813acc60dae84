//! Distances between series: dynamic time warping, and the discrete Fréchet distance.

mod all_pairs;
mod pair;
mod series;

pub use self::all_pairs::{AllPairs, Nearest, Neighbours};
pub use self::pair::{Cost, Dtw, Frechet};
pub use self::series::Series;
