//! What a job's scores and positions mean.

use wavetile::{GeneticCode, KarlinAltschul, Side};

use super::hit::Hit;
use crate::formats::sequences::Record;

#[derive(Clone, Copy)]
pub struct Meaning {
    /// Whether scores are minus edit distances.
    pub has_distances: bool,
    /// For local scores, if the scoring has any.
    pub statistics: Option<KarlinAltschul>,
    pub translation: Option<(Side, GeneticCode)>,
}

impl Meaning {
    /// The e-value and the bit score.
    pub fn significance(&self, query: &Record, Hit { target, answer, .. }: &Hit) -> Option<(f64, f64)> {
        let statistics = self.statistics?;
        Some((
            statistics.e_value(answer.score, query.letters.len(), target.length),
            statistics.bit_score(answer.score),
        ))
    }

    pub fn translates(&self, side: Side) -> bool {
        self.translation.is_some_and(|(translated, _)| translated == side)
    }
}
