//! Successive over-relaxation. `kernels/sor.cu` does the same operations in the same order.
//!
//! A cell's **load** is `f` times the square of the spacing between columns. A load of NaN marks a **fixed** cell, which
//! keeps its value. NaN in the ring marks an insulated side, where the neighbour opposite stands in.

use super::float::{Float, nearest};
use super::lanewise::Lanewise;
use crate::grid::stencil::Neighbours;

#[derive(Clone, Copy)]
pub(crate) struct SorRule<T> {
    /// Omega, over the sum of the neighbours' weights.
    pub gain: T,
    /// The weight of a neighbour in another plane. One in the same row has 1.
    pub deep: T,
    /// That of one in another row.
    pub down: T,
    /// Whether there are fixed cells, insulated sides, or unequal spacings within a plane. Without them a shorter formula serves.
    pub is_general: bool,
}

impl<T: Float> SorRule<T> {
    /// `weights` are those along each axis, and 0 between planes in a matrix.
    pub fn new(omega: T, weights: [f64; 3], has_marks: bool) -> Self {
        let [deep, down, across] = weights.map(nearest::<T>);
        let gain = omega / ((deep + down + across) * nearest(2.0));
        Self { gain, deep, down, is_general: has_marks || down != across }
    }

    /// Adds the planes before and after to a cell's load, which leaves the problem of one plane.
    #[inline(always)]
    pub fn load_in_plane<V: Lanewise<T, L>, L>(&self, [before, centre, after]: [V; 3], load: V) -> V {
        load + pull(before, centre, after) * self.deep
    }

    /// `GENERAL` must be `is_general`. The neighbours that were just updated are added last.
    #[inline(always)]
    pub fn update<const GENERAL: bool, V: Lanewise<T, L>, L>(&self, u: Neighbours<V>, load: V) -> V {
        if GENERAL {
            load.if_nan(u.centre, u.centre + self.imbalance(u, load) * self.gain)
        } else {
            let keep = T::one() - self.gain * nearest(4.0);
            u.centre * keep + (u.east + u.south + load + u.west + u.north) * self.gain
        }
    }

    /// By how much a cell misses its equation, in the units of its load. It is infinite after an overflow, and never NaN.
    #[inline(always)]
    pub fn residual<V: Lanewise<T, L>, L>(&self, u: Neighbours<V>, load: V) -> V {
        let miss = load.if_nan(u.centre * T::zero(), self.imbalance(u, load));
        miss.size().at_most(miss.all(T::infinity()))
    }

    #[inline(always)]
    pub fn imbalance<V: Lanewise<T, L>, L>(&self, u: Neighbours<V>, load: V) -> V {
        pull(u.north, u.centre, u.south) * self.down + pull(u.west, u.centre, u.east) + load
    }
}

/// The second difference along one axis. Neighbours differ little, so subtracting first loses least.
#[inline(always)]
fn pull<T, V: Lanewise<T, L>, L>(first: V, centre: V, last: V) -> V {
    (first.if_nan(last, first) - centre) + (last.if_nan(first, last) - centre)
}
