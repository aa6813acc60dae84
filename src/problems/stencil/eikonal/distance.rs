//! The distance from each node to the nearest of some points.
//!
//! A box keeps only the points that are nearest to some part of it, and is halved until few are left (Kanungo and others,
//! 2002). So a whole coast of sources costs little more than one.

use std::array::from_fn;

use ndarray::ArrayViewMut3;

use crate::grid::Slab;
use crate::rules::float::{Float, nearest};

/// A box with no more points, or no more nodes, is not halved.
const FEW_POINTS: usize = 3;
const FEW_NODES: usize = 64;
/// Keeps the points that rounding might make the nearest, so that the answer does not depend on the boxes.
const MARGIN: f64 = 1e-12;

/// `points` are in the units of the `spacings`, from the first node.
pub(super) fn write_distances<T: Float>(
    points: &[[f64; 3]],
    spacings: [f64; 3],
    slab: Slab,
    mut distances: ArrayViewMut3<'_, T>,
) {
    let low: [f64; 3] = from_fn(|axis| slab.first[axis] as f64 * spacings[axis]);
    let high: [f64; 3] = from_fn(|axis| (slab.first[axis] + slab.shape[axis] - 1) as f64 * spacings[axis]);
    let centre = from_fn(|axis| low[axis].midpoint(high[axis]));
    let best = *points
        .iter()
        .min_by(|&&a, &&b| square(a, centre).total_cmp(&square(b, centre)))
        .expect("there is a point");
    let margin = MARGIN * (square(best, centre) + square(low, high));
    let kept = Vec::from_iter(points.iter().copied().filter(|&point| {
        let corner = from_fn(|axis| if point[axis] > best[axis] { high[axis] } else { low[axis] });
        square(point, corner) <= square(best, corner) + margin
    }));
    if kept.len() > FEW_POINTS && slab.cells() > FEW_NODES {
        let axis = (0..3)
            .max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b])))
            .expect("there are axes");
        let (mut near, mut far) = (slab, slab);
        near.shape[axis] /= 2;
        (far.first[axis], far.shape[axis]) =
            (slab.first[axis] + near.shape[axis], slab.shape[axis] - near.shape[axis]);
        for half in [near, far] {
            write_distances(&kept, spacings, half, half.seen_from(&slab).of_mut(distances.view_mut()));
        }
        return;
    }
    distances.fill(T::INFINITY);
    for point in kept {
        let part = |axis: usize, step: usize| {
            ((slab.first[axis] + step) as f64 * spacings[axis] - point[axis]).powi(2)
        };
        let across = Vec::from_iter((0..slab.shape[2]).map(|column| part(2, column)));
        for (index, mut row) in distances.rows_mut().into_iter().enumerate() {
            let to_row = part(0, index / slab.shape[1]) + part(1, index % slab.shape[1]);
            for (distance, across) in row.as_slice_mut().expect("a row is contiguous").iter_mut().zip(&across)
            {
                let own = nearest::<T>((to_row + across).sqrt());
                *distance = if own < *distance { own } else { *distance };
            }
        }
    }
}

fn square(a: [f64; 3], b: [f64; 3]) -> f64 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) + (a[2] - b[2]).powi(2)
}
