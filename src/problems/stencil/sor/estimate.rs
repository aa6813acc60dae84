//! How far a grid is from the solution of its Poisson equation.
//!
//! The error is the potential of the residuals, taken as charges. The largest residual alone says little: the error
//! lies anywhere from an eighth of it, if the residuals alternate, to `side² / 8` times it, if they are smooth. So the
//! residuals are summed over square blocks of side 1, 2, 4 and so on. A block's net charge raises the potential at its
//! own scale by a fraction of itself, and the estimate adds up the strongest block of each size.

use crate::error::Result;
use crate::grid::try_zeros;

/// The potential for each unit of a block's charge. Uniform residuals on a long strip need 0.1.
const POTENTIAL: f64 = 0.25;

/// Takes in the residuals of a grid's interior, row by row.
pub(super) struct ErrorEstimate {
    levels: Vec<Level>,
    rows_done: usize,
    height: usize,
}

/// The blocks of one size.
struct Level {
    /// The row of blocks that is being summed.
    sums: Vec<f64>,
    strongest: f64,
}

impl ErrorEstimate {
    pub fn new(height: usize, width: usize) -> Result<Self> {
        let levels = (0..=height.min(width).next_power_of_two().ilog2())
            .map(|level| Ok(Level { sums: try_zeros(width.div_ceil(1 << level))?, strongest: 0.0 }));
        Ok(Self { levels: levels.collect::<Result<_>>()?, rows_done: 0, height })
    }

    /// `residuals` have their signs, and are times `h²`.
    pub fn add_row(&mut self, residuals: impl Iterator<Item = f64>) {
        self.levels[0].sums.iter_mut().zip(residuals).for_each(|(sum, residual)| *sum = residual);
        self.rows_done += 1;
        let whole_levels = match self.rows_done {
            rows if rows == self.height => self.levels.len(),
            rows => self.levels.len().min(rows.trailing_zeros() as usize + 1),
        };
        for index in 0..whole_levels {
            let (level, coarser) = self.levels[index..].split_first_mut().expect("the index is in range");
            // `min` turns NaN, which only an overflow gives, into infinity.
            level.strongest =
                level.sums.iter().fold(level.strongest, |most, sum| most.max(sum.abs().min(f64::INFINITY)));
            if let Some(coarser) = coarser.first_mut() {
                for (sum, pair) in coarser.sums.iter_mut().zip(level.sums.chunks(2)) {
                    *sum += pair.iter().sum::<f64>();
                }
            }
            level.sums.fill(0.0);
        }
    }

    /// The largest error of any cell, or a few times more.
    pub fn finish(self) -> f64 {
        POTENTIAL * self.levels.iter().map(|level| level.strongest).sum::<f64>()
    }
}
