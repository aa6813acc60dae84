//! The grid with its boundaries, and how fast sweeps converge on it.

use std::array::from_fn;
use std::f64::consts::PI;

use super::problem::Face;
use crate::error::{Error, Result};
use crate::grid::Slab;
use crate::grid::stencil::Ringed;
use crate::problems::stencil::lattice::Lattice;

#[derive(Clone, Copy)]
pub(super) struct Domain {
    pub lattice: Lattice,
    /// The first and the last side of each axis.
    pub is_insulated: [[bool; 2]; 3],
    /// The cells of the mask that are fixed.
    pub fixed: usize,
}

impl Domain {
    pub fn new(lattice: Lattice, insulated: &[Face]) -> Result<Self> {
        let mut is_insulated = [[false; 2]; 3];
        for &face in insulated {
            let (axis, end) = (face as usize / 2, face as usize % 2);
            if axis == 0 && lattice.axes == 2 {
                return Err(Error::invalid(format!("a matrix has no {face} side: only a volume has planes")));
            }
            is_insulated[axis][end] = true;
        }
        if let Some(axis) = (0..3).find(|&axis| lattice.shape[axis] == 1 && is_insulated[axis] == [true; 2]) {
            let name = ["plane", "row", "column"][axis];
            return Err(Error::invalid(format!(
                "a single {name} cannot be insulated on both sides: give it two"
            )));
        }
        Ok(Self { lattice, is_insulated, fixed: 0 })
    }

    fn axes(&self) -> impl Iterator<Item = usize> + use<> {
        3 - self.lattice.axes..3
    }

    /// Whether no side is fixed.
    pub fn is_closed(&self) -> bool {
        self.axes().all(|axis| self.is_insulated[axis] == [true; 2])
    }

    /// Where the caller's cells lie in the grid that is swept. An insulated side is swept too, and has the ring outside it.
    pub fn given(&self) -> Slab {
        Slab { first: self.is_insulated.map(|[first, _]| usize::from(first)), shape: self.lattice.shape }
    }

    /// The grid that is swept, unless it has no interior.
    pub fn ringed(&self) -> Option<Ringed> {
        let Slab { first, shape } = self.given();
        let shape: [usize; 3] =
            from_fn(|axis| first[axis] + shape[axis] + usize::from(self.is_insulated[axis][1]));
        self.axes().all(|axis| shape[axis] > 2).then_some(Ringed(shape))
    }

    /// Between neighbours, where those in a row are 1 apart.
    pub fn spacings(&self) -> [f64; 3] {
        self.lattice.spacings.map(|spacing| spacing / self.lattice.spacings[2])
    }

    /// Of a neighbour along each axis.
    pub fn weights(&self) -> [f64; 3] {
        from_fn(|axis| if axis < 3 - self.lattice.axes { 0.0 } else { self.spacings()[axis].powi(-2) })
    }

    /// The spectral radius of Jacobi's iteration, or a bound on it. Fixed cells inside only lower it.
    pub fn jacobi_radius(&self) -> f64 {
        let (weights, total) = (self.weights(), self.weights().iter().sum::<f64>());
        if self.is_closed() {
            return (1.0 - 0.5 / total / self.torsion()).max(0.0);
        }
        let cosine =
            |axis: usize| match (self.is_insulated[axis], (self.lattice.shape[axis].max(2) - 1) as f64) {
                ([true, true], _) => 1.0,
                ([false, false], steps) => (PI / steps.max(2.0)).cos(),
                (_, steps) => (PI / 2.0 / steps).cos(),
            };
        self.axes().map(|axis| weights[axis] * cosine(axis)).sum::<f64>() / total
    }

    /// In a closed domain, about the highest that a load of 1 in every cell can raise the solution. That is also a bound on
    /// one over the least eigenvalue.
    ///
    /// The fixed cells do least if they huddle in a corner. The load then drains through the smallest surface that
    /// encloses each volume, which is part of a sphere, part of a cylinder or a plane (Talenti, 1976).
    pub fn torsion(&self) -> f64 {
        const GROWTH: f64 = 1.1;
        const OF_ORTHANT: [f64; 3] = [1.0, 1.772, 2.418];
        let spacings = self.spacings();
        let mut sides =
            Vec::from_iter(self.axes().map(|axis| (self.lattice.shape[axis] - 1) as f64 * spacings[axis]));
        sides.sort_by(f64::total_cmp);
        let surface = |volume: f64| {
            let curved = (1..=sides.len()).map(|axes| {
                let section: f64 = sides[..sides.len() - axes].iter().product();
                OF_ORTHANT[axes - 1] * volume * (section / volume).powf(1.0 / axes as f64)
            });
            curved.fold(f64::INFINITY, f64::min)
        };
        let whole: f64 = sides.iter().product();
        let corner: f64 = self.axes().map(|axis| spacings[axis] / 2.0).product();
        let volumes = std::iter::successors(Some(corner / 2.0), |volume| Some(volume * GROWTH));
        // A surface cuts off this volume at either end. It drains the rest too, unless that is where the fixed cells are.
        let drop = |volume: f64| {
            let drained = if volume * GROWTH > self.fixed as f64 * corner { whole } else { volume };
            drained / surface(volume).powi(2) * volume * (GROWTH - 1.0)
        };
        // The last step, on to the fixed cells, is steeper on a lattice than in a continuum.
        let last_step = whole / (self.fixed as f64 * corner * 2.0 * self.weights().iter().sum::<f64>());
        last_step + volumes.take_while(|&volume| volume < whole / 2.0).map(drop).sum::<f64>()
    }

    /// Young's optimum.
    pub fn best_omega(&self) -> f64 {
        2.0 / (1.0 + (1.0 - self.jacobi_radius().powi(2)).sqrt())
    }

    /// The sweeps that cut the error by ten, from the spectral radius of the iteration (Young, 1950).
    pub fn sweeps_per_decade(&self, omega: f64) -> f64 {
        let jacobi = self.jacobi_radius();
        let discriminant = (omega * jacobi).powi(2) - 4.0 * (omega - 1.0);
        let radius = if discriminant > 0.0 {
            ((omega * jacobi + discriminant.sqrt()) / 2.0).powi(2)
        } else {
            omega - 1.0
        };
        1.0 / radius.min(1.0).log10().abs()
    }
}
