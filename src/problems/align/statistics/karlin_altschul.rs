//! Bit scores and e-values.

use std::f64::consts::LN_2;

use super::finite_size::{Database, LengthAdjustment, LengthDistribution};
use super::published::{DNA, Estimate, PROTEIN};
use crate::error::{Error, Result, Side};
use crate::rules::align::{Alphabet, DNA_LETTERS, Gap, GapCosts, Matrix, PROTEIN_LETTERS, Scoring};

/// Among chance alignments, a gap that costs so many bits has a weight of one in a billion.
const BITS_OF_A_RARE_GAP: f64 = 30.0;
/// blastx and tblastn weigh an alignment that stands alone by this, against chains of several.
const WEIGHT_OF_A_SINGLE_HIT: f64 = 0.9;

/// The Karlin-Altschul parameters of a scoring, which say how surprising a local score is.
///
/// ```
/// use wavetile::{Matrix, Scoring};
///
/// let statistics = Scoring::matrix(Matrix::builtin("BLOSUM62")?).statistics()?;
/// assert_eq!(format!("{:.1}", statistics.bit_score(100)), "43.1");
/// assert_eq!(format!("{:.1e}", statistics.e_value(100, 300, 400)), "3.7e-9");
///
/// let in_search = statistics.in_database(1_000_000, 2500);
/// assert_eq!(format!("{:.1e}", in_search.e_value(100, 300, 400)), "9.3e-6");
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KarlinAltschul {
    lambda: f64,
    k: f64,
    correction: Correction,
    even_scores_only: bool,
    /// Without one, each target stands alone.
    database: Option<Database>,
    /// The side whose lengths count bases, of which three make a letter.
    translated: Option<Side>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Correction {
    Protein(LengthDistribution),
    Dna(LengthAdjustment),
}

impl Scoring {
    /// BLAST's published parameters for this scoring.
    ///
    /// None are published for [two-piece gap costs](Self::two_piece_gap). They get the short piece's, if the long one
    /// only takes over at gaps that cost 30 bits or more, and goes on charging for each letter.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there are none. It lists the scorings that have them.
    pub fn statistics(&self) -> Result<KarlinAltschul> {
        KarlinAltschul::published(self)
    }
}

impl KarlinAltschul {
    /// `(lambda * score - ln K) / ln 2`.
    pub fn bit_score(&self, score: i32) -> f64 {
        (self.lambda * f64::from(score) - self.k.ln()) / LN_2
    }

    /// The statistics of a search in a database that has so many letters in all, in so many records.
    #[must_use]
    pub fn in_database(self, letters: usize, records: usize) -> Self {
        Self { database: Some(Database { letters: letters as f64, records: records as f64 }), ..self }
    }

    /// The statistics of a [translated search](crate::Search::translating), as in blastx and tblastn. The lengths
    /// of this side are still given in bases.
    #[must_use]
    pub fn translating(self, side: Side) -> Self {
        Self { translated: Some(side), ..self }
    }

    /// How many local alignments as good are expected by chance: in this target alone, or in the whole
    /// [database](Self::in_database) that it is part of. Lengths are those of the whole sequences.
    ///
    /// It is corrected for finite lengths as in `blastp -comp_based_stats 0` and `blastn`. As there, both
    /// strands count as one, and an odd score is rounded down when a DNA match scores 2, or 3 against -4.
    pub fn e_value(&self, score: i32, query_len: usize, target_len: usize) -> f64 {
        let score = f64::from(if self.even_scores_only { score & !1 } else { score });
        let letters =
            |side, length: f64| if self.translated == Some(side) { (length / 3.0).floor() } else { length };
        let (query, target) =
            (letters(Side::Query, query_len as f64), letters(Side::Target, target_len as f64).max(1.0));
        let database = self.database.map_or(Database { letters: target, records: 1.0 }, |database| {
            Database { letters: letters(Side::Target, database.letters), ..database }
        });
        let area = match self.correction {
            Correction::Protein(lengths) => {
                lengths.area(self.lambda, score, [query, target]) * database.letters / target
            }
            Correction::Dna(adjustment) => adjustment.area(self.lambda, self.k, query, database),
        };
        self.k * area * (-self.lambda * score).exp() / self.translated.map_or(1.0, |_| WEIGHT_OF_A_SINGLE_HIT)
    }

    pub(super) fn published(scoring: &Scoring) -> Result<Self> {
        let found = match scoring.alphabet() {
            Alphabet::Protein => Self::of_protein(scoring),
            Alphabet::Dna => Self::of_dna(scoring),
            Alphabet::Text => None,
        };
        found.filter(|found| found.can_ignore_long_piece(scoring.gaps())).ok_or_else(|| {
            let protein = PROTEIN.map(|(name, _, estimates)| format!("\n  {name}: {}", list_gaps(estimates)));
            let dna = DNA.map(|([matched, mismatched], estimates)| {
                format!("\n  DNA with match {matched}, mismatch {mismatched}: {}", list_gaps(estimates))
            });
            Error::invalid(format!(
                "e-values need Karlin-Altschul parameters, and none are published for {} with {scoring}. \
                 These scorings have them, at the gap costs listed (open/extend):{}{}",
                scoring.alphabet(),
                protein.concat(),
                dna.concat()
            ))
        })
    }

    /// Whether the gaps that it makes cheaper are all too rare by chance to move the parameters.
    fn can_ignore_long_piece(&self, GapCosts { short, long }: GapCosts) -> bool {
        long.is_none_or(|long| {
            let crossover = (f64::from(long.open) - f64::from(short.open))
                / (f64::from(short.extend) - f64::from(long.extend));
            let cost = f64::from(short.open) + crossover * f64::from(short.extend);
            long.extend > 0 && self.lambda * cost / LN_2 >= BITS_OF_A_RARE_GAP
        })
    }

    fn of_protein(scoring: &Scoring) -> Option<Self> {
        let &(_, ungapped, estimates) = PROTEIN.iter().find(|(name, ..)| {
            Matrix::builtin(name)
                .is_ok_and(|matrix| agree_on(&PROTEIN_LETTERS[..20], &Scoring::matrix(matrix), scoring))
        })?;
        let (lambda, k, gapped) = for_gap(estimates, scoring.gap_costs())?;
        let correction = Correction::Protein(LengthDistribution::new(ungapped, gapped, scoring.gap_costs()));
        Some(Self { lambda, k, correction, even_scores_only: false, database: None, translated: None })
    }

    fn of_dna(scoring: &Scoring) -> Option<Self> {
        let &(scores, estimates) = DNA.iter().find(|&&([matched, mismatched], _)| {
            agree_on(&DNA_LETTERS[..4], &Scoring::dna(matched, mismatched), scoring)
        })?;
        let (lambda, k, [alpha, beta]) = for_gap(estimates, scoring.gap_costs())?;
        let correction = Correction::Dna(LengthAdjustment { alpha, beta });
        let even_scores_only = matches!(scores, [2, _] | [3, -4]);
        Some(Self { lambda, k, correction, even_scores_only, database: None, translated: None })
    }
}

/// The estimates rest on the unambiguous letters' scores alone, so a matrix's name does not matter.
fn agree_on(letters: &[u8], one: &Scoring, other: &Scoring) -> bool {
    letters.iter().all(|&a| letters.iter().all(|&b| one.score(a, b) == other.score(a, b)))
}

fn for_gap<const N: usize>(estimates: &[Estimate<N>], gap: Gap) -> Option<(f64, f64, [f64; N])> {
    let &(_, _, lambda, k, rest) = estimates.iter().find(|row| (row.0, row.1) == (gap.open, gap.extend))?;
    Some((lambda, k, rest))
}

fn list_gaps<const N: usize>(estimates: &[Estimate<N>]) -> String {
    estimates.iter().map(|(open, extend, ..)| format!("{open}/{extend}")).collect::<Vec<_>>().join(" ")
}
