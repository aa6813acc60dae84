//! Proofs that scores fit their integers: 32 bits for any cell, and narrower lanes where a fast path has them.
//!
//! Two pieces count as their upper bound here. No gap costs more, and no E or F lies further below its H.

use super::gaps::Gap;
use super::mode::Mode;
use super::scoring::Scoring;
use crate::error::{Error, Result};

/// The cells that one lane may come to hold.
#[derive(Clone, Copy)]
pub(crate) enum LaneScope {
    /// Those of a whole grid, as they are. A local grid's are not bounded: its lanes must notice their own overflow.
    Grid { rows: usize, columns: usize, mode: Mode },
    /// Those at most `ahead` steps south and east of some cell, or `behind` steps west, counted up from a base.
    /// Tilted ones have `extend` added for each step, so they fall less and rise more.
    Tile { ahead: usize, behind: usize, is_tilted: bool },
}

impl Scoring {
    /// Whether lanes that reach `highest` hold the cells of `scope`, with `reserved` left over for the walker's own
    /// arithmetic. If so, it gives how far the lowest cell may lie below 0 in a grid, or below its own cell in a tile.
    ///
    /// Moving k cells east or south, a score falls by at most `open + k * extend`, since a gap leads there. It rises by
    /// at most `open + k * (best pair + extend)`, since a gap in place of the last k pairs leads back. Any cell of a
    /// tile is two such moves away, and stand-ins on its borders may each add an `open`.
    pub(crate) fn fits_lanes(&self, scope: LaneScope, highest: i32, reserved: i64) -> Option<i32> {
        let (depth, needed) = match scope {
            LaneScope::Grid { mode: Mode::Local, .. } => (0, 0),
            LaneScope::Grid { rows, columns, mode } => {
                let [lowest, highest] = self.score_range(rows, columns, mode);
                (-lowest, highest.max(-lowest))
            }
            LaneScope::Tile { ahead, behind, is_tilted } => {
                let [open, extend] = self.dearest_gap();
                let (fall, ahead, behind) =
                    (if is_tilted { 0 } else { extend }, ahead as i128, behind as i128);
                let rise = 2 * extend - fall + i128::from(self.best_pair().max(0));
                let below = 2 * open + ahead * fall + behind * rise;
                (below, below + 4 * open + ahead * rise + behind * fall)
            }
        };
        (needed + i128::from(reserved) <= highest.into()).then_some(depth as i32)
    }

    /// A bound on the size of any cell or stand-in, if a grid of this longer side is swept in a band.
    pub(crate) fn magnitude_in_a_band(&self, longer_side: usize) -> i128 {
        let [open, extend] = self.dearest_gap();
        let slope = i128::from(self.best_pair()).abs() + i128::from(self.worst_pair()).abs() + 2 * extend;
        32 * open + slope * (longer_side as i128 + 2)
    }

    /// Its opening and extension costs.
    fn dearest_gap(&self) -> [i128; 2] {
        let gap = self.gaps().upper_bound();
        [gap.open.into(), gap.extend.into()]
    }

    /// Bounds on the cells of a grid, lowest first. They only widen as either length grows.
    fn score_range(&self, query_len: usize, target_len: usize, mode: Mode) -> [i128; 2] {
        let [open, extend] = self.dearest_gap();
        let (gain, loss) = (i128::from(self.best_pair()).max(0), (-i128::from(self.worst_pair())).max(0));
        let (rows, columns) = (query_len as i128, target_len as i128);
        let (short, long) = (rows.min(columns), rows.max(columns));

        // No cell is below what any one route to it costs: by gaps alone, or by pairs and one gap.
        let deepest = match mode {
            Mode::Local => 0,
            Mode::Infix => open + rows * extend,
            Mode::Overlap => (open + short * extend).min(short * loss),
            Mode::Global => {
                let by_gaps = 2 * open + (short + long) * extend;
                by_gaps.min(open + (long - short) * extend + short * loss.max(extend))
            }
        };
        [-deepest, short * gain]
    }

    /// Refuses negative gap costs, and a grid in which 32 bits might not hold some cell less two gaps of
    /// one letter, plus or minus a pair's score. So the engine's arithmetic needs no checks.
    pub(crate) fn validate_range(&self, query_len: usize, target_len: usize, mode: Mode) -> Result<()> {
        if let Some(Gap { open, extend }) = self.gaps().pieces().find(|piece| piece.is_negative()) {
            return Err(Error::invalid(format!(
                "gap costs are subtracted, so they cannot be negative: open is {open} and extend is {extend}"
            )));
        }
        let [open, extend] = self.dearest_gap();
        let [lowest, highest] = self.score_range(query_len, target_len, mode);
        let pair = i128::from(self.best_pair()).max(-i128::from(self.worst_pair()));
        let extremes = [highest + pair, lowest - 2 * (open + extend) - pair];
        match extremes.into_iter().find(|&extreme| i32::try_from(extreme).is_err()) {
            Some(extreme) => Err(Error::invalid(format!(
                "a {mode} alignment of {query_len} letters with {target_len} could reach a score of {extreme}, \
                 which 32 bits do not hold; use smaller scores and gap costs"
            ))),
            None => Ok(()),
        }
    }
}
