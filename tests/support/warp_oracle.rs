//! Costs and step patterns as their papers state them, with no states and no prepared samples.

use ndarray::{Array2, ArrayView1, ArrayView2};
use wavetile::{Cost, Steps};

use super::path_oracle::Limit;

pub const COSTS: [Cost; 5] = [Cost::Squared, Cost::Euclidean, Cost::Cosine, Cost::Manhattan, Cost::Haversine];
pub const STEPS: [Steps; 5] =
    [Steps::Symmetric1, Steps::Symmetric2, Steps::Asymmetric, Steps::SymmetricP1, Steps::Monotonic];

pub fn costs(x: ArrayView2<f64>, y: ArrayView2<f64>, cost: Cost) -> Array2<f64> {
    let between = |a: ArrayView1<f64>, b: ArrayView1<f64>| match cost {
        Cost::Squared => (&a - &b).pow2().sum(),
        Cost::Euclidean => (&a - &b).pow2().sum().sqrt(),
        Cost::Manhattan => (&a - &b).abs().sum(),
        Cost::Cosine if a.dot(&a) * b.dot(&b) == 0.0 => 1.0,
        Cost::Cosine => 1.0 - a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt(),
        _ => {
            let (a, b, haversine) =
                (a.to_radians(), b.to_radians(), |angle: f64| (angle / 2.0).sin().powi(2));
            2.0 * 6371e3
                * (haversine(a[0] - b[0]) + a[0].cos() * b[0].cos() * haversine(a[1] - b[1])).sqrt().asin()
        }
    };
    Array2::from_shape_fn((x.nrows(), y.nrows()), |(i, j)| between(x.row(i), y.row(j)))
}

/// Each move of a pattern is a row of hops: so many rows down and columns across, and the weight of the cell reached.
fn moves(steps: Steps) -> &'static [&'static [(usize, usize, f64)]] {
    match steps {
        Steps::Symmetric1 => &[&[(1, 1, 1.0)], &[(0, 1, 1.0)], &[(1, 0, 1.0)]],
        Steps::Symmetric2 => &[&[(1, 1, 2.0)], &[(0, 1, 1.0)], &[(1, 0, 1.0)]],
        Steps::Asymmetric => &[&[(1, 0, 1.0)], &[(1, 1, 1.0)], &[(1, 2, 1.0)]],
        Steps::SymmetricP1 => &[&[(1, 1, 2.0), (0, 1, 1.0)], &[(1, 1, 2.0), (1, 0, 1.0)], &[(1, 1, 2.0)]],
        _ => &[&[(1, 0, 1.0)], &[(1, 1, 1.0)]],
    }
}

pub fn table(costs: ArrayView2<f64>, steps: Steps, limit: Limit) -> Array2<f64> {
    let mut table = Array2::from_elem(costs.dim(), f64::INFINITY);
    for (i, j) in ndarray::indices(costs.dim()).into_iter().filter(|&cell| limit.allows(costs.dim(), cell)) {
        let by = |hops: &&[(usize, usize, f64)]| {
            let back = |(i, j): (usize, usize), hop: &(usize, usize, f64)| {
                i.checked_sub(hop.0).zip(j.checked_sub(hop.1))
            };
            let mut at = hops.iter().try_fold((i, j), back)?;
            Some(hops.iter().fold(table[at], |sum, &(down, across, weight)| {
                at = (at.0 + down, at.1 + across);
                sum + weight * costs[at]
            }))
        };
        let is_start = i == 0 && (j == 0 || limit == Limit::Subsequence);
        table[[i, j]] = if is_start {
            costs[[i, j]]
        } else {
            moves(steps).iter().filter_map(by).fold(f64::INFINITY, f64::min)
        };
    }
    table
}

/// It panics unless the path is made of the pattern's moves.
pub fn cost_of_path(costs: ArrayView2<f64>, steps: Steps, mut path: &[(usize, usize)]) -> f64 {
    let mut sum = costs[path[0]];
    while path.len() > 1 {
        let fits = |hops: &&&[(usize, usize, f64)]| {
            path.len() > hops.len()
                && path
                    .windows(2)
                    .zip(**hops)
                    .all(|(two, hop)| two[1] == (two[0].0 + hop.0, two[0].1 + hop.1))
        };
        let hops = moves(steps)
            .iter()
            .find(fits)
            .unwrap_or_else(|| panic!("{steps} has no move from {:?}", &path[..2]));
        sum = hops.iter().zip(&path[1..]).fold(sum, |sum, (hop, &cell)| sum + hop.2 * costs[cell]);
        path = &path[hops.len()..];
    }
    sum
}
