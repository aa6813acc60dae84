//! The most that an alignment can score, by how many letters of the shorter sequence it leaves unpaired.
//!
//! With `excess` more letters in the longer sequence, an alignment that reaches diagonal `-x` or `excess + x` leaves
//! at least `x` letters of the shorter unpaired. From a perfect score, in which each of them gets its best pair, it
//! loses
//!
//! - those letters' pairs,
//! - the extension cost of `x` letters if the mode anchors the shorter, and of `x + excess` if it anchors the longer,
//! - and a `price` for each seed that occurs nowhere, less some `relief` for each of the `x` letters.
//!
//! Such a seed holds a mismatch, or a gap of the longer's letters, and the price is what the cheaper of those costs
//! beyond the first two losses. Or else it touches a run of `n` unpaired letters. An inner run touches at most
//! `1 + ceil((n - 1) / k)` seeds, and the relief is what makes its opening cost pay for all of them. A free run at
//! either end touches one more than it pays for.
//!
//! Two-piece gap costs count as the single piece that is their lower bound, under which no alignment scores less.

use std::ops::Range;

use super::seeds::{Occurrence, Seeds, Sides};
use crate::grid::Band;
use crate::rules::align::Gap;

/// Scores are whole, so this only covers rounding.
const SLACK: f64 = 0.01;

pub(super) struct Ceiling<'a> {
    sides: &'a Sides<'a>,
    /// Each code's best pair, and how many letters of the shorter have it, from the lowest.
    best_pairs: Vec<(i64, usize)>,
    /// The extension cost that is certain for an unpaired letter of the shorter, and of the longer.
    charged: (f64, f64),
    seed_loss: f64,
    relief: f64,
}

impl<'a> Ceiling<'a> {
    pub fn new(seeds: &Seeds<'a>) -> Self {
        let (sides, [in_shorter, in_longer]) = (seeds.sides, &seeds.counts);
        let (scoring, Gap { open, extend }) = (sides.rule.scoring, sides.rule.scoring.gaps().lower_bound());
        let present =
            |counts: &[usize; 256]| Vec::from_iter((0..scoring.codes()).filter(|&code| counts[code] > 0));
        let (own, others) = (present(in_shorter), present(in_longer));
        let pair = |own: usize, other: usize| {
            let (query, target) = sides.turn((own as u8, other as u8));
            i64::from(scoring.pair(query, target))
        };
        let best = Vec::from_iter(
            (0..scoring.codes()).map(|own| others.iter().fold(0, |best, &other| pair(own, other).max(best))),
        );
        let mut best_pairs = Vec::from_iter(own.iter().map(|&code| (best[code], in_shorter[code])));
        best_pairs.sort_unstable();

        let (open, extend) = (f64::from(open), f64::from(extend));
        let (shorter_anchored, longer_anchored) = sides.turn(sides.rule.mode.anchors());
        let charge = |anchored| if anchored { extend } else { 0.0 };
        let charged = (charge(shorter_anchored), charge(longer_anchored));

        let mismatch_with = |other: usize| {
            let mismatched = own.iter().filter(|&&own| seeds.is_usual[own] && own != other);
            mismatched.map(|&own| (best[own] - pair(own, other)) as f64).fold(f64::INFINITY, f64::min)
        };
        let usual = others.iter().filter(|&&other| seeds.is_usual[other]);
        let price = usual.map(|&other| mismatch_with(other)).fold(open + extend - charged.1, f64::min);
        // An unusual letter of the longer sequence may let one seed off more cheaply.
        let discount =
            others.iter().map(|&other| in_longer[other] as f64 * (price - mismatch_with(other)).max(0.0));
        let missing = seeds.occurrences.iter().filter(|&&occurrence| occurrence == Occurrence::Never).count();
        Self {
            sides,
            best_pairs,
            charged,
            seed_loss: price * (missing as f64 - 2.0) - discount.sum::<f64>(),
            relief: (price / seeds.length as f64).max(price - open / 2.0 - (extend - charged.0)),
        }
    }

    /// The diagonals on which an alignment could score `floor`, if there are any.
    pub fn band_that_reaches(&self, floor: i64) -> Option<Band> {
        let (letters, reaches) =
            (self.sides.shorter.len(), |x| self.with_unpaired(x) + SLACK >= floor as f64);
        let summit = first_not(0..letters, |x| self.with_unpaired(x + 1) > self.with_unpaired(x));
        let stray = reaches(summit).then(|| first_not(summit..letters + 1, reaches) - 1)? as i64;
        let band = Band { lowest: -stray, highest: self.excess() as i64 + stray };
        Some(if self.sides.is_transposed { band.transposed() } else { band })
    }

    /// It is concave in `x`.
    fn with_unpaired(&self, x: usize) -> f64 {
        let (mut pairs, mut unpaired) = (0, x);
        for &(best, count) in &self.best_pairs {
            pairs += best * count.saturating_sub(unpaired) as i64;
            unpaired = unpaired.saturating_sub(count);
        }
        let gaps = self.charged.0 * x as f64 + self.charged.1 * (x + self.excess()) as f64;
        pairs as f64 - gaps - (self.seed_loss - self.relief * x as f64).max(0.0)
    }

    fn excess(&self) -> usize {
        self.sides.longer.len() - self.sides.shorter.len()
    }
}

/// `slice::partition_point` for a range.
fn first_not(mut range: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if holds(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}
