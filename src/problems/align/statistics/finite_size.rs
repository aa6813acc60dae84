//! The area in which an alignment has room to start, by the two methods that BLAST uses.

use std::f64::consts::{SQRT_2, TAU};

use crate::rules::align::Gap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Database {
    pub letters: f64,
    pub records: f64,
}

/// For protein: the letters that a chance alignment takes from the two sequences are jointly normal, with moments
/// that grow linearly with its score (Park, Sheetlin, Ma, Madden and Spouge, 2012).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LengthDistribution {
    mean: Line,
    variance: Line,
    covariance: Line,
}

impl LengthDistribution {
    /// From the slopes of the moments. Without gaps the two lengths are equal, so their covariance is the variance.
    pub fn new([ungapped_a, ungapped_alpha]: [f64; 2], [a, alpha, sigma]: [f64; 3], gap: Gap) -> Self {
        // Each line meets its ungapped one at the cost of two gaps of one letter.
        let meeting = 2.0 * f64::from(gap.open + gap.extend);
        let line = |slope, ungapped: f64| Line { slope, intercept: meeting * (ungapped - slope) };
        Self {
            mean: line(a, ungapped_a),
            variance: line(alpha, ungapped_alpha),
            covariance: line(sigma, ungapped_alpha),
        }
    }

    /// The expected product of what such an alignment leaves of the two sequences, where it fits in both.
    pub fn area(&self, lambda: f64, score: f64, lengths: [f64; 2]) -> f64 {
        // The lines fall below 0 at low scores.
        let floored = |line: Line| line.at(score).max(2.0 * line.slope / lambda);
        let deviation = floored(self.variance).sqrt();
        let [(query_room, query_fits), (target_room, target_fits)] = lengths.map(|length| {
            let z = (length - self.mean.at(score)) / deviation;
            let (fits, density) = (libm::erfc(-z / SQRT_2) / 2.0, (-z * z / 2.0).exp() / TAU.sqrt());
            ((deviation * (z * fits + density)).max(0.0), fits)
        });
        query_room * target_room + floored(self.covariance) * query_fits * target_fits
    }
}

/// A function of the score.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Line {
    slope: f64,
    intercept: f64,
}

impl Line {
    fn at(self, score: f64) -> f64 {
        self.slope * score + self.intercept
    }
}

/// For DNA: every sequence is shortened by the length, `alpha * score + beta`, of an alignment with an e-value of 1
/// (Altschul, Bundschuh, Olsen and Hwa, 2001).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LengthAdjustment {
    pub alpha: f64,
    pub beta: f64,
}

impl LengthAdjustment {
    pub fn area(&self, lambda: f64, k: f64, query: f64, Database { letters, records }: Database) -> f64 {
        let area = |cut: f64| (query - cut) * (letters - records * cut);
        // That length depends on the area in turn, so take the longest cut that is within it. BLAST also keeps
        // `K * area` above the longer side.
        let is_allowed = |&cut: &f64| {
            let trials = k * area(cut);
            trials >= query.max(letters) && cut <= self.alpha * trials.ln() / lambda + self.beta
        };
        area((1..).map(f64::from).take_while(is_allowed).last().unwrap_or(0.0))
    }
}
