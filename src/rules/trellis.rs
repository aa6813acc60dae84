//! The cells of soft-DTW (Cuturi and Blondel, 2017), monotonic alignment, CTC (Graves et al., 2006) and forced alignment.
//!
//! Forward, a cell takes the soft or hard maximum of its neighbours' scores, and records how that was shared among
//! them. In reverse, a unit of *flow* leaves the last cell and splits in those shares. The flow through a cell is the
//! gradient of the last score with respect to that cell's own.
//!
//! A choice between two is recorded as the loser's *odds* against the winner, from 0 to 1, with the sign set if the
//! second has won. A tie goes to the first, and NaN passes through. No cell branches, so a loop over many uses vectors.

use std::ops::Range;

use super::cost::Costs;
use super::transcendental::{exp_below_zero, ln_1p_up_to};
use crate::grid::{Around, Band, Cell, Recurrence};

const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moves {
    /// From the north-west, the west or the north, softly.
    Warp,
    /// From the better of the north and the north-west.
    Monotonic,
    /// Rows are tokens and columns frames, with one more of each to end in. A cell holds the blank before its token
    /// and the token itself.
    Tokens { is_soft: bool },
}

/// Forward: two records, the score that a cell passes on, and its blank's. In reverse: the flows through the cell and
/// through its blank, and then those that go north (for tokens, to the blank in the west), west and north-west.
pub(crate) type States = [f64; 5];
/// Forward: the cell's score and its blank's. In reverse: its two records. Then [`REPEATS`], [`IS_END`] or 0.
pub(crate) type Inputs = [f64; 3];

/// The token is the same as the one above, so a blank must come between.
pub(crate) const REPEATS: f64 = 1.0;
/// The column is after the last frame, where a tie goes to the token.
pub(crate) const IS_END: f64 = 2.0;

/// A score of `+inf` spoils its item, as NaN does.
#[inline(always)]
fn no_infinite_gain(score: f64) -> f64 {
    if score == f64::INFINITY { f64::NAN } else { score }
}

/// The winner, the loser, and the sign of their record.
#[inline(always)]
fn rank(first: f64, second: f64) -> (f64, f64, f64) {
    if second > first { (second, first, -1.0) } else { (first, second, 1.0) }
}

/// If the `best` is impossible, so is the `loser`.
#[inline(always)]
fn odds(is_soft: bool, loser: f64, best: f64) -> f64 {
    let gap = loser - if best == IMPOSSIBLE { 0.0 } else { best };
    match is_soft {
        true => exp_below_zero(gap),
        false if gap.is_nan() => gap,
        false => 0.0,
    }
}

/// The maximum of two, and its record.
#[inline(always)]
fn maximum(is_soft: bool, first: f64, second: f64) -> (f64, f64) {
    let (winner, loser, sign) = rank(first, second);
    let odds = odds(is_soft, loser, winner);
    (winner + if is_soft { ln_1p_up_to::<1, _>(odds) } else { odds }, odds.copysign(sign))
}

/// The first's flow and the second's.
#[inline(always)]
fn in_order(record: f64, winner: f64, loser: f64) -> (f64, f64) {
    if record.is_sign_negative() { (loser, winner) } else { (winner, loser) }
}

/// The winner gets what is left, so that rounding loses no flow.
#[inline(always)]
fn split(flow: f64, record: f64) -> (f64, f64) {
    let loser = flow * (record.abs() / (1.0 + record.abs()));
    in_order(record, flow - loser, loser)
}

impl Moves {
    pub fn is_soft(self) -> bool {
        matches!(self, Self::Warp | Self::Tokens { is_soft: true })
    }

    pub fn has_tokens(self) -> bool {
        matches!(self, Self::Tokens { .. })
    }

    /// A NaN spreads from every neighbour, so that each reaches the last cell.
    #[inline(always)]
    pub fn advance(self, [score, blank_score, flag]: Inputs, around: Around<States>) -> States {
        let [score, blank_score] = [no_infinite_gain(score), no_infinite_gain(blank_score)];
        let (north_west, west, north) = (around.north_west[2], around.west[2], around.north[2]);
        match self {
            Self::Warp => {
                let (early, first, first_sign) = rank(north_west, west);
                let (best, second, second_sign) = rank(early, north);
                let (first, second) = (odds(true, first, best), odds(true, second, best));
                let score = best + score + ln_1p_up_to::<2, _>(first + second);
                [first.copysign(first_sign), second.copysign(second_sign), score, 0.0, 0.0]
            }
            Self::Monotonic => {
                let (best, record) = maximum(false, north, north_west);
                [record, 0.0, if west.is_nan() { west } else { best + score }, 0.0, 0.0]
            }
            Self::Tokens { is_soft } => {
                let blank = around.west[3];
                let (before, first) = maximum(is_soft, blank, north_west);
                let first = if (flag == IS_END) & (blank == north_west) { -first } else { first };
                let before = if north.is_nan() { north } else { before };
                let (best, second) =
                    maximum(is_soft, west, if (flag == REPEATS) & !before.is_nan() { blank } else { before });
                [first, second, best + score, before + blank_score, 0.0]
            }
        }
    }

    /// The grid is turned half round, so flows come from the north and the west.
    #[inline(always)]
    pub fn retreat(self, [first, second, flag]: Inputs, around: Around<States>) -> States {
        let flow = around.west[3] + around.north_west[4];
        match self {
            Self::Warp => {
                let flow = flow + around.north[2];
                let share = flow / (1.0 + first.abs() + second.abs());
                let (early, late) = (share * first.abs(), share * second.abs());
                let (rest, north) = in_order(second, flow - early - late, late);
                let (north_west, west) = in_order(first, rest, early);
                [flow, 0.0, north, west, north_west]
            }
            Self::Monotonic => {
                let flow = flow + around.north[2];
                let (north, north_west) = split(flow, first);
                [flow, 0.0, north, 0.0, north_west]
            }
            Self::Tokens { .. } => {
                let (blank, (stayed, entered)) = (around.west[2], split(flow, second));
                let (from_blank, from_before) = if flag == REPEATS { (entered, 0.0) } else { (0.0, entered) };
                let (waited, north_west) = split(blank + from_before, first);
                [flow, blank, waited + from_blank, stayed, north_west]
            }
        }
    }
}

/// Gives the inputs of some columns of a row.
pub(crate) type RowFeed<'a> = &'a (dyn Fn(usize, Range<usize>, &mut [Inputs]) + Sync);

/// One pass over one trellis, on the host.
pub(crate) struct TrellisRule<'a> {
    pub moves: Moves,
    pub is_reverse: bool,
    pub feed: RowFeed<'a>,
    /// If there are any, what the feed gives as a cell's score is the factor for its cost.
    pub costs: Option<Costs<'a, f64>>,
    pub band: Option<Band>,
}

impl Recurrence for TrellisRule<'_> {
    type Edge = States;
    type Entry = [f64; 2];

    fn cell(&self, i: usize, j: usize, around: Around<States>) -> Cell<States> {
        if !self.allows(i, j) {
            return Cell::plain(self.wall());
        }
        let mut inputs = [[0.0; 3]];
        (self.feed)(i, j..j + 1, &mut inputs);
        inputs[0][0] *= self.costs.map_or(1.0, |costs| costs.at(i, j));
        Cell::plain(if self.is_reverse {
            self.moves.retreat(inputs[0], around)
        } else {
            self.moves.advance(inputs[0], around)
        })
    }

    fn band(&self) -> Option<Band> {
        self.band
    }

    fn wall(&self) -> States {
        if self.is_reverse { [0.0; 5] } else { [0.0, 0.0, IMPOSSIBLE, IMPOSSIBLE, 0.0] }
    }
}
