//! The options of an alignment or a search as a user gives them, and which of them go together.

use super::preset::Preset;
use super::wording::{Wording, require};
use crate::error::{Error, Result};
use crate::problems::align::aligner::Strands;
use crate::problems::align::genetic_code::GeneticCode;
use crate::rules::align::{Alphabet, Matrix, Mode};

/// What a [`Recipe`] is for, which decides its defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Task {
    /// Global, on the forward strand. DNA against protein is refused.
    #[default]
    Align,
    /// Local, on both strands of DNA. DNA against protein is translated.
    Search,
}

/// A cost of gaps, and that of long ones if there are [two pieces](crate::Scoring::two_piece_gap).
pub type GapCost = (i32, Option<i32>);

/// The options of the commands `align` and `search`, for a front end that wants their defaults.
///
/// What is left open is settled in two steps: [`interpret`](Self::interpret) looks at the sequences and is quick, and
/// [`plan`](Self::plan) builds the scoring, and is worth keeping.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    /// The command.
    pub task: Task,
    /// Which end gaps are free.
    pub mode: Option<Mode>,
    /// Other defaults for the mode, the strands and the scores.
    pub preset: Option<Preset>,
    /// The option `match`: the score of two equal letters.
    pub matched: Option<i32>,
    /// The option `mismatch`: the score of two unequal letters.
    pub mismatched: Option<i32>,
    /// The scores of pairs, in place of those two.
    pub matrix: Option<Matrix>,
    /// What a gap costs beside its letters.
    pub gap_open: Option<GapCost>,
    /// What each letter of a gap costs.
    pub gap_extend: Option<GapCost>,
    /// Unit costs.
    pub edit: bool,
    /// How letters are read.
    pub alphabet: Option<Alphabet>,
    /// The strands of the query to try.
    pub strand: Option<Strands>,
    /// Demands a translated search, by this code.
    pub genetic_code: Option<GeneticCode>,
    /// As [`Aligner::every_cell`](crate::Aligner::every_cell).
    pub every_cell: bool,
    /// A threshold that implies unit costs, and by default infix mode.
    pub max_edits: Option<u32>,
    /// A threshold on the score.
    pub min_score: Option<i32>,
    /// A threshold on the e-value.
    pub evalue: Option<f64>,
    /// A threshold on the share of equal columns, from 0 to 1.
    pub min_identity: Option<f64>,
    /// A threshold on the share of the query that is aligned, from 0 to 1.
    pub min_coverage: Option<f64>,
    /// Under a threshold, the most hits of a query in one target.
    pub per_target: Option<usize>,
}

impl Recipe {
    /// The hits of each query in a search that has no threshold, unless the user says otherwise.
    pub const DEFAULT_TOP: usize = 10;

    /// Reads an identity or a coverage, written as `0.9`, `90` or `90%`.
    ///
    /// # Errors
    /// [`Error::Invalid`] for anything else.
    pub fn parse_share(text: &str) -> Result<f64> {
        // Tools differ on fractions and percentages, but nobody asks for 1% or less without the sign.
        let (digits, is_percentage) = text.strip_suffix('%').map_or((text, false), |digits| (digits, true));
        let share = match digits.parse() {
            Ok(fraction @ 0.0..=1.0) if !is_percentage => Ok(fraction),
            // Dividing by 100 would round twice, and 57.1 would not be 0.571.
            Ok(0.0..=100.0) => {
                format!("{digits}e-2").parse().or(Err("expected a percentage without an exponent"))
            }
            _ => Err("expected a fraction up to 1, or a percentage up to 100"),
        };
        share.map_err(Error::invalid)
    }

    /// The alphabet of the matrix or of the option. Without one, the sequences must be DNA or protein.
    pub fn named_alphabet(&self) -> Option<Alphabet> {
        self.matrix.as_ref().map(Matrix::alphabet).or(self.alphabet)
    }

    /// Refuses options that make no sense together, whatever the sequences are.
    ///
    /// # Errors
    /// [`Error::Invalid`], in the front end's `words`.
    pub fn validate(&self, words: &dyn Wording) -> Result<()> {
        if let Some((one, other)) = self.conflict() {
            let [one, other] = [one, other].map(|name| words.option(name));
            return Err(Error::invalid(format!("{one} cannot be used with {other}")));
        }
        let mode = self.settled_mode();
        require!(
            !self.has_unit_costs() || matches!(mode, Mode::Global | Mode::Infix),
            "in {mode} mode the empty alignment has no edits, so {} needs {} or {}",
            words.option(if self.edit { "edit" } else { "max_edits" }),
            words.setting("mode", "global"),
            words.value("infix")
        );
        require!(
            self.evalue.is_none() || mode == Mode::Local,
            "{mode} alignments have no e-value; use {}, or {} in place of {}",
            words.setting("mode", "local"),
            words.option("min_score"),
            words.option("evalue")
        );
        require!(
            self.per_target.is_none() || self.has_threshold(),
            "{} needs a threshold, such as {}",
            words.option("per_target"),
            words.option("min_score")
        );
        Ok(())
    }

    /// Two options that are given, of which the first leaves no room for the second.
    fn conflict(&self) -> Option<(&'static str, &'static str)> {
        let pairs = [("match", self.matched.is_some()), ("mismatch", self.mismatched.is_some())];
        let gaps = [("gap_open", self.gap_open.is_some()), ("gap_extend", self.gap_extend.is_some())];
        let scores = [("min_score", self.min_score.is_some()), ("evalue", self.evalue.is_some())];
        let (matrix, preset) = (("matrix", self.matrix.is_some()), ("preset", self.preset.is_some()));
        let scoring = [&pairs[..], &gaps, &[matrix, preset]].concat();
        let exclusions = [
            (matrix, [&pairs[..], &[preset]].concat()),
            (("max_edits", self.max_edits.is_some()), [&scoring[..], &scores].concat()),
            (("edit", self.edit), scoring),
        ];
        exclusions.into_iter().find_map(|((name, is_given), others)| {
            let (other, _) = others.into_iter().find(|&(_, is_given_too)| is_given && is_given_too)?;
            Some((name, other))
        })
    }

    pub(super) fn settled_mode(&self) -> Mode {
        self.mode.or(self.preset.map(|preset| preset.mode)).unwrap_or(match self.task {
            _ if self.max_edits.is_some() => Mode::Infix,
            Task::Align => Mode::Global,
            Task::Search if self.edit => Mode::Infix,
            Task::Search => Mode::Local,
        })
    }

    pub(super) fn has_unit_costs(&self) -> bool {
        self.edit || self.max_edits.is_some()
    }

    pub(super) fn has_threshold(&self) -> bool {
        self.min_score.is_some()
            || self.max_edits.is_some()
            || self.evalue.or(self.min_identity).or(self.min_coverage).is_some()
    }
}
