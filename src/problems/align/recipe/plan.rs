//! A recipe with nothing left open.

use super::detect::Interpretation;
use super::options::{Recipe, Task};
use super::wording::{Wording, require};
use crate::error::{Error, Result, Side};
use crate::problems::align::aligner::{Aligner, Strands};
use crate::problems::align::genetic_code::GeneticCode;
use crate::problems::align::search::Thresholds;
use crate::problems::align::statistics::KarlinAltschul;
use crate::rules::align::{Alphabet, Gap, Matrix, Mode, Scoring};

/// What a [`Recipe`] comes to, for sequences of one [`Interpretation`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The mode, the scoring and the strands.
    pub aligner: Aligner,
    /// The arguments of [`Search::translating`](crate::Search::translating), if it is needed.
    pub translation: Option<(Side, GeneticCode)>,
    /// Present if every hit that passes them is wanted, and not just the best in each target.
    pub criteria: Option<Criteria>,
    /// For local scores, if the scoring has any. Each target stands alone.
    pub statistics: Option<KarlinAltschul>,
    /// Whether scores are minus edit distances.
    pub has_distances: bool,
}

impl Plan {
    /// A scoring that accepts just the letters which this side may hold.
    pub fn reader_of(&self, side: Side) -> Scoring {
        match self.translation {
            Some((translated, _)) if translated == side => Scoring::dna(0, 0),
            _ => self.aligner.scoring().clone(),
        }
    }
}

/// [`Thresholds`], but for an e-value that waits for the size of the database.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Criteria {
    thresholds: Thresholds,
    /// The highest e-value.
    pub evalue: Option<f64>,
}

impl Criteria {
    /// The thresholds, with the e-value counted under these `statistics`.
    pub fn with(self, statistics: Option<KarlinAltschul>) -> Thresholds {
        self.evalue
            .zip(statistics)
            .map_or(self.thresholds, |(highest, statistics)| self.thresholds.evalue(highest, statistics))
    }
}

impl Recipe {
    /// Fills in the defaults for sequences that are read in this way.
    ///
    /// # Errors
    /// As [`validate`](Self::validate), and [`Error::Invalid`] for an option that does not suit the alphabet.
    pub fn plan(&self, interpretation: Interpretation, words: &dyn Wording) -> Result<Plan> {
        let Interpretation { alphabet, translated, .. } = interpretation;
        self.validate(words)?;
        require!(
            self.alphabet.is_none_or(|wanted| wanted == alphabet),
            "the letters of {} make it {alphabet}, which {} contradicts",
            words.option("matrix"),
            words.option("alphabet")
        );
        require!(
            self.preset.is_none() || alphabet == Alphabet::Dna,
            "{} is for DNA, and the sequences are scored as {alphabet}; leave it out",
            words.option("preset")
        );
        let (mode, strands) = (self.settled_mode(), self.strands(interpretation, words)?);
        let scoring = self.with_gap_costs(self.pair_scores(alphabet)?, words)?;
        let statistics = match (mode == Mode::Local).then(|| scoring.statistics()) {
            Some(Err(why)) if self.evalue.is_some() => {
                let [score, evalue] = ["min_score", "evalue"].map(|name| words.option(name));
                return Err(Error::invalid(format!(
                    "use {score} in place of {evalue}, or another scoring: {why}"
                )));
            }
            found => found.and_then(Result::ok),
        };
        let aligner = Aligner::new(mode, scoring).strands(strands);
        Ok(Plan {
            aligner: if self.every_cell { aligner.every_cell() } else { aligner },
            translation: translated.map(|side| (side, self.genetic_code.unwrap_or(GeneticCode::STANDARD))),
            criteria: self.has_threshold().then(|| self.criteria()),
            statistics: statistics
                .map(|found| translated.into_iter().fold(found, KarlinAltschul::translating)),
            has_distances: self.has_unit_costs(),
        })
    }

    fn strands(&self, interpretation: Interpretation, words: &dyn Wording) -> Result<Strands> {
        let Interpretation { alphabet, translated, .. } = interpretation;
        let is_dna = alphabet == Alphabet::Dna;
        let tries_both = is_dna && (self.task == Task::Search || self.preset.is_some());
        let strands = self.strand.unwrap_or(if tries_both { Strands::Both } else { Strands::Forward });
        require!(
            self.strand.is_none() || translated.is_none(),
            "a translated search tries all six frames; leave out {}",
            words.option("strand")
        );
        require!(
            strands == Strands::Forward || is_dna,
            "{} needs DNA, and the sequences are read as {alphabet}; see {}",
            words.option("strand"),
            words.option("alphabet")
        );
        Ok(strands)
    }

    fn pair_scores(&self, alphabet: Alphabet) -> Result<Scoring> {
        let (matched, mismatched) = self.preset.map_or((2, -3), |preset| (preset.matched, preset.mismatched));
        Ok(match (&self.matrix, alphabet) {
            (Some(matrix), _) => Scoring::matrix(matrix.clone()),
            (_, Alphabet::Dna) if self.max_edits.is_some() => Scoring::primer(),
            _ if self.has_unit_costs() => Scoring::edit(alphabet),
            (_, Alphabet::Protein) if self.matched.or(self.mismatched).is_none() => {
                Scoring::matrix(Matrix::builtin("BLOSUM62")?)
            }
            _ => Scoring::uniform(
                alphabet,
                self.matched.unwrap_or(matched),
                self.mismatched.unwrap_or(mismatched),
            ),
        })
    }

    fn with_gap_costs(&self, scoring: Scoring, words: &dyn Wording) -> Result<Scoring> {
        let (short, long) = match self.preset.map(|preset| preset.gaps) {
            Some([short, long]) => (short, Some(long)),
            None => (scoring.gap_costs(), None),
        };
        let (open, long_open) = self.gap_open.unwrap_or((short.open, long.map(|gap| gap.open)));
        let (extend, long_extend) = self.gap_extend.unwrap_or((short.extend, long.map(|gap| gap.extend)));
        match (Gap { open, extend }, long_open, long_extend) {
            (gap, None, None) => Ok(scoring.gap(gap)),
            (gap, Some(open), Some(extend)) => Ok(scoring.two_piece_gap(gap, Gap { open, extend })),
            _ => Err(Error::invalid(format!(
                "{} and {} need one cost each or two each, as in {} with {}",
                words.option("gap_open"),
                words.option("gap_extend"),
                words.setting("gap_open", "4,24"),
                words.setting("gap_extend", "2,1")
            ))),
        }
    }

    fn criteria(&self) -> Criteria {
        let thresholds = Thresholds::default()
            .min_identity(self.min_identity.unwrap_or(0.0))
            .min_coverage(self.min_coverage.unwrap_or(0.0));
        let thresholds = self.min_score.into_iter().fold(thresholds, Thresholds::min_score);
        let thresholds = self.max_edits.into_iter().fold(thresholds, Thresholds::max_edits);
        let thresholds = self.per_target.into_iter().fold(thresholds, Thresholds::per_target);
        Criteria { thresholds, evalue: self.evalue }
    }
}
