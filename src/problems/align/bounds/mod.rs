//! Finds the band of diagonals that holds every best alignment of a pair, in time linear in its length.
//!
//! 1. `seeds` cuts the shorter sequence into k-mers, and looks each up in the longer.
//! 2. `chain` scores one real alignment, through the seeds that occur once. The best scores at least that.
//! 3. `ceiling` says how much an alignment can score at most if it strays so far from the main diagonals. Seeds that
//!    occur nowhere lower it, as in the seed heuristic of A*PA (Groot Koerkamp and Ivanov, 2024).
//!
//! The band ends where the ceiling falls below the chain's score. All cells of all best alignments lie inside and
//! keep their true scores, and no other cell gets more than its own. So ties break as in the whole grid. A poor
//! chain only widens the band.

mod ceiling;
mod chain;
mod seeds;

use self::ceiling::Ceiling;
use self::seeds::{Seeds, Sides};
use crate::grid::Band;
use crate::rules::align::Affine;

/// In a smaller grid, the strips that overhang a band leave little to gain.
const FEWEST_CELLS: u64 = 1 << 23;
/// A band holds all the diagonals between the two corners, which are most of a more lopsided grid.
const MOST_LOPSIDED: usize = 3;
/// What 32 bits hold, with room for a tile's own arithmetic.
const LARGEST_MAGNITUDE: i128 = 2_000_000_000;

/// What is known of one strand's grid before it is swept.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// The pair scores this or more, if it is wanted. A strand that sweeps to less has lost, and its score may be too low.
    pub floor: i32,
    pub band: Option<Band>,
}

impl Bounds {
    pub const NONE: Self = Self { floor: i32::MIN, band: None };

    /// Whether a grid's size and scoring allow any.
    pub fn are_worth_finding(rule: &Affine<'_>) -> bool {
        let grid = rule.grid();
        grid.cells() >= FEWEST_CELLS
            && grid.longer_side() <= MOST_LOPSIDED * grid.height().min(grid.width())
            && rule.scoring.magnitude_in_a_band(grid.longer_side()) <= LARGEST_MAGNITUDE
    }

    /// Those of each strand of one pair. `None` for a strand that cannot win, or reach the score that is `wanted`.
    pub fn of(strands: &[Affine<'_>], wanted: i32) -> Vec<Option<Self>> {
        let strands = Vec::from_iter(strands.iter().map(Sides::of));
        if wanted == i32::MIN && !strands.iter().any(Sides::seem_related) {
            return vec![Some(Self::NONE); strands.len()];
        }
        let seeds = Vec::from_iter(strands.iter().map(Seeds::find));
        let floor = seeds.iter().map(chain::score).fold(wanted.into(), i64::max);
        let bounds = |seeds: &Seeds<'_>| {
            let (band, grid) = (Ceiling::new(seeds).band_that_reaches(floor)?, seeds.sides.rule.grid());
            // A whole grid has taller strips, and no stand-ins to make.
            let band = (band.cells(&grid) < grid.cells() / 4 * 3).then_some(band);
            Some(Self { floor: floor.try_into().unwrap_or(i32::MIN), band })
        };
        seeds.iter().map(bounds).collect()
    }
}

#[cfg(test)]
mod tests;
