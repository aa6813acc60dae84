//! How far a grid is from the solution of its Poisson equation.
//!
//! The error is the potential of the residuals, taken as charges. The largest residual alone says little: the error
//! lies anywhere from an eighth of it, if the residuals alternate, to `side² / 8` times it, if they are smooth. So the
//! residuals are summed over blocks that double in size, until one reaches a fixed side. A block's net charge raises the
//! potential at its own scale by a fraction of itself, and the estimate adds up the strongest block of each size.

use std::array::from_fn;
use std::f64::consts::SQRT_2;

use ndarray::{Array2, ArrayView2};

use super::domain::Domain;
use crate::error::Result;
use crate::grid::try_array;

/// The potential for each unit of a square block's charge. Uniform residuals on a long strip need 0.1.
const POTENTIAL: f64 = 0.25;

/// Takes in the residuals of a grid's interior, slice by slice. Those are a volume's planes, or a matrix's rows.
pub(super) struct ErrorEstimate {
    levels: Vec<Level>,
    slices_done: usize,
    slices: usize,
}

/// The blocks of one size.
struct Level {
    /// The slices, and the rows and the columns of a slice.
    size: [usize; 3],
    /// For each unit of a block's charge.
    potential: f64,
    /// The blocks that are being summed.
    sums: Array2<f64>,
    strongest: f64,
}

impl ErrorEstimate {
    pub fn new(domain: &Domain, interior: [usize; 3]) -> Result<Self> {
        let order = if domain.lattice.axes == 3 { [0, 1, 2] } else { [1, 0, 2] };
        let (shape, spacings) = (order.map(|axis| interior[axis]), order.map(|axis| domain.spacings()[axis]));
        let is_bounded =
            order.map(|axis| domain.weights()[axis] > 0.0 && domain.is_insulated[axis] != [true; 2]);
        // An insulated side mirrors the charge beside it.
        let mirrors = if domain.is_insulated.as_flattened().contains(&true) { 2.0 } else { 1.0 };
        let (mut levels, mut size) = (Vec::new(), [1; 3]);
        loop {
            let (is_open, extent) =
                (|axis: usize| size[axis] < shape[axis], |axis: usize| size[axis] as f64 * spacings[axis]);
            let reach = (0..3)
                .filter(|&axis| is_open(axis) || is_bounded[axis])
                .map(extent)
                .fold(f64::INFINITY, f64::min);
            let cells = (0..3)
                .map(|axis| if is_bounded[axis] { size[axis] } else { size[axis].min(shape[axis]) } as f64);
            let rise = if reach.is_finite() { mirrors * POTENTIAL * reach * reach } else { domain.torsion() };
            let sums = try_array((shape[1].div_ceil(size[1]), shape[2].div_ceil(size[2])))?;
            levels.push(Level { size, potential: rise / cells.product::<f64>(), sums, strongest: 0.0 });
            let grows = |axis: usize| extent(axis) <= SQRT_2 * reach;
            if reach.is_infinite() || (0..3).any(|axis| is_bounded[axis] && !is_open(axis) && grows(axis)) {
                return Ok(Self { levels, slices_done: 0, slices: shape[0] });
            }
            size = from_fn(|axis| size[axis] << usize::from(is_open(axis) && grows(axis)));
        }
    }

    /// `residuals` have their signs, and are in the units of the loads.
    pub fn add_slice(&mut self, residuals: ArrayView2<'_, f64>) {
        self.levels[0].sums.assign(&residuals);
        self.slices_done += 1;
        let is_whole = |level: &&Level| {
            self.slices_done == self.slices || self.slices_done.is_multiple_of(level.size[0])
        };
        for index in 0..self.levels.iter().take_while(is_whole).count() {
            let (level, coarser) = self.levels[index..].split_first_mut().expect("the index is in range");
            // `min` turns NaN, which only an overflow gives, into infinity.
            level.strongest =
                level.sums.fold(level.strongest, |most, sum| most.max(sum.abs().min(f64::INFINITY)));
            if let Some(coarser) = coarser.first_mut() {
                let [down, across] = [1, 2].map(|axis| (coarser.size[axis] / level.size[axis]).ilog2());
                for (i, row) in level.sums.outer_iter().enumerate() {
                    let mut sums = coarser.sums.row_mut(i >> down);
                    row.iter().enumerate().for_each(|(j, sum)| sums[j >> across] += sum);
                }
            }
            level.sums.fill(0.0);
        }
    }

    /// The largest error of any cell, or a few times more.
    pub fn finish(self) -> f64 {
        self.levels.iter().map(|level| level.potential * level.strongest).sum()
    }
}
