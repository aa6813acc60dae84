//! What a hit must reach to be reported.

use super::hit::Hit;
use crate::error::{Error, Result, Side};
use crate::problems::align::aligner::Aligner;
use crate::problems::align::statistics::KarlinAltschul;
use crate::rules::align::{Gap, Mode, Operation};
use crate::runtime::Key;

/// What a hit must reach, for a [`Search`](crate::Search) to report it. The default lets every hit pass.
///
/// On each strand of each target, the first hit is the best alignment. Its target letters are then taken out, and the
/// stretches on either side are searched in the same way, as if each were a target. This goes on until the best in a
/// stretch misses the score or the e-value, or covers no target letter. A hit that misses only the identity or the
/// coverage is taken out too, but not reported. In global and overlap mode, a strand has one hit at most.
///
/// ```
/// use wavetile::{Aligner, Backend, Mode, Scoring, Solver, Thresholds};
///
/// let (solver, aligner) = (Solver::new(Backend::Auto)?, Aligner::new(Mode::Infix, Scoring::primer()));
/// let mut search = solver.start_search(&aligner, &["GATNACA"], usize::MAX).thresholds(Thresholds::default().max_edits(1));
/// search.feed(&["CCGATTCCACCGATGACACCGATTACA"])?;
/// let sites: Vec<_> = search.hits()?[0].iter().map(|hit| (hit.alignment.target.start, hit.score)).collect();
/// assert_eq!(sites, [(11, 0), (20, 0), (2, -1)]);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Thresholds {
    pub(super) min_score: i32,
    evalue: Option<(f64, KarlinAltschul)>,
    min_identity: f64,
    min_coverage: f64,
    pub(super) per_target: Option<usize>,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { min_score: i32::MIN, evalue: None, min_identity: 0.0, min_coverage: 0.0, per_target: None }
    }
}

impl Thresholds {
    /// One e-value stands for the statistics. It is rounded, since machines differ in their last bits.
    pub(super) fn key(&self) -> Key {
        let evalue =
            self.evalue.map(|(highest, statistics)| (highest, statistics.e_value(40, 300, 400) as f32));
        Key::of(&(self.min_score, evalue, self.min_identity, self.min_coverage, self.per_target))
    }

    /// Sets the lowest score.
    pub fn min_score(self, min_score: i32) -> Self {
        Self { min_score, ..self }
    }

    /// The same, for a scoring with unit costs.
    pub fn max_edits(self, edits: u32) -> Self {
        self.min_score(0_i32.saturating_sub_unsigned(edits))
    }

    /// Sets the highest e-value, for local mode. It counts for the whole database if the `statistics` have been
    /// [told its size](KarlinAltschul::in_database), and otherwise for each target alone.
    pub fn evalue(self, highest: f64, statistics: KarlinAltschul) -> Self {
        Self { evalue: Some((highest, statistics)), ..self }
    }

    /// Sets the lowest [identity](crate::Alignment::identity), from 0 to 1.
    pub fn min_identity(self, min_identity: f64) -> Self {
        Self { min_identity, ..self }
    }

    /// Sets the lowest share of the query's letters that a hit aligns, from 0 to 1.
    pub fn min_coverage(self, min_coverage: f64) -> Self {
        Self { min_coverage, ..self }
    }

    /// Keeps only so many of a query's best hits in each target, over all strands and frames.
    pub fn per_target(self, hits: usize) -> Self {
        Self { per_target: Some(hits), ..self }
    }

    pub(super) fn translating(self, side: Side) -> Self {
        Self {
            evalue: self.evalue.map(|(highest, statistics)| (highest, statistics.translating(side))),
            ..self
        }
    }

    pub(super) fn validate(&self, mode: Mode) -> Result<()> {
        let fault = match self.evalue {
            Some(_) if mode != Mode::Local => {
                format!("{mode} alignments have no e-value; only local ones do")
            }
            Some((highest, _)) if highest.is_nan() || highest < 0.0 => {
                format!("an e-value cannot be {highest}")
            }
            _ => match [self.min_identity, self.min_coverage]
                .iter()
                .find(|share| !(0.0..=1.0).contains(*share))
            {
                Some(share) => format!("identity and coverage run from 0 to 1, and cannot be {share}"),
                None => return Ok(()),
            },
        };
        Err(Error::invalid(fault))
    }

    /// Whether a score is high enough, between a query and a target of these `lengths`.
    pub(super) fn allows_score(&self, score: i32, [query, target]: [usize; 2]) -> bool {
        score >= self.min_score
            && self
                .evalue
                .is_none_or(|(highest, statistics)| statistics.e_value(score, query, target) <= highest)
    }

    pub(super) fn allows_shape(&self, Hit { alignment, .. }: &Hit, query_len: usize) -> bool {
        let coverage = if query_len == 0 { 1.0 } else { alignment.query.len() as f64 / query_len as f64 };
        alignment.identity() >= self.min_identity && coverage >= self.min_coverage
    }

    /// No hit of this `query` scores less. `lengths` are the caller's, of the query and of the shortest target.
    pub(super) fn floor(&self, aligner: &Aligner, query: &[u8], lengths: [usize; 2]) -> i32 {
        let lowest = if aligner.mode == Mode::Local { self.min_score.max(1) } else { self.min_score };
        let mut scores = lowest.max(self.floor_of_shape(aligner, query))..i32::MAX;
        // The shortest target has the smallest e-values.
        while self.evalue.is_some() && !scores.is_empty() {
            let middle = scores.start + (scores.end - scores.start) / 2;
            scores = if self.allows_score(middle, lengths) {
                scores.start..middle
            } else {
                middle + 1..scores.end
            };
        }
        scores.start
    }

    /// Each equal column earns at least the query's poorest match, and each other costs at most the dearest mistake.
    fn floor_of_shape(&self, aligner: &Aligner, query: &[u8]) -> i32 {
        let (scoring, identity) = (&aligner.scoring, self.min_identity);
        let mut codes = vec![0; if identity > 0.0 { query.len() } else { 0 }];
        if codes.is_empty() || scoring.encode_into(query, Side::Query, &mut codes).is_err() {
            return i32::MIN;
        }
        codes.sort_unstable();
        codes.dedup();
        let Gap { open, extend } = scoring.gap_costs();
        let mistake = scoring.worst_pair().min(-open - extend);
        let pairs = codes.iter().flat_map(|&own| (0..scoring.codes()).map(move |other| (own, other as u8)));
        let matches = pairs.filter(|&(own, other)| scoring.operation(own, other) == Operation::Equal);
        let poorest = matches.map(|(own, other)| scoring.pair(own, other)).min().unwrap_or(mistake);

        let by_column = identity * f64::from(poorest) + (1.0 - identity) * f64::from(mistake);
        let coverage = if aligner.mode.anchors().0 { 1.0 } else { self.min_coverage };
        let columns = query.len() as f64 * if by_column > 0.0 { coverage } else { 1.0 / identity };
        // The half covers rounding.
        (columns * by_column - 0.5).ceil() as i32
    }
}
