//! What kind of alignment is wanted.

use super::alignment::Strand;
use crate::error::Result;
use crate::rules::align::{Mode, Scoring};
use crate::runtime::Key;

/// Which strands of the query to try. Any but `Forward` needs DNA.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strands {
    /// The query as given.
    #[default]
    Forward,
    /// Its reverse complement.
    Reverse,
    /// The better of the two, forward on a tie.
    Both,
}

impl Strands {
    /// The strands to try, forward first.
    pub(super) fn each(self) -> &'static [Strand] {
        match self {
            Self::Forward => &[Strand::Forward],
            Self::Reverse => &[Strand::Reverse],
            Self::Both => &[Strand::Forward, Strand::Reverse],
        }
    }
}

/// A mode, a scoring and the strands to try: all that defines an alignment except the sequences.
///
/// ```
/// use wavetile::{Aligner, Mode, Scoring, Strands};
///
/// let aligner = Aligner::new(Mode::Infix, Scoring::dna(2, -3)).strands(Strands::Both);
/// assert_eq!(aligner.scoring().gap_costs().open, 5);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Aligner {
    pub(crate) mode: Mode,
    pub(crate) scoring: Scoring,
    pub(crate) strands: Strands,
    pub(crate) skips_cells: bool,
    /// A score below this is of no use, and may come out lower still.
    pub(crate) floor: i32,
}

impl Aligner {
    /// An aligner of the forward strand.
    pub fn new(mode: Mode, scoring: Scoring) -> Self {
        Self { mode, scoring, strands: Strands::Forward, skips_cells: true, floor: i32::MIN }
    }

    /// Sets the strands of the query to try. Any but the forward one is refused on solving, unless the scoring is for DNA.
    pub fn strands(self, strands: Strands) -> Self {
        Self { strands, ..self }
    }

    /// Computes every cell, even those that cannot lie on a best alignment. The answer is the same.
    pub fn every_cell(self) -> Self {
        Self { skips_cells: false, ..self }
    }

    /// Which end gaps are free.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// What pairs earn and gaps cost.
    pub fn scoring(&self) -> &Scoring {
        &self.scoring
    }

    /// The strands of the query that are tried.
    pub fn tried_strands(&self) -> Strands {
        self.strands
    }

    /// Of all that decides an answer.
    pub(super) fn key(&self) -> Key {
        let Self { mode, scoring, strands, floor, .. } = self;
        let gaps = Vec::from_iter(scoring.gaps().pieces().map(|gap| (gap.open, gap.extend)));
        let letters = (scoring.alphabet().to_string(), scoring.letters(), scoring.table());
        Key::of(&(mode.to_string(), strands.each(), floor, gaps, letters))
    }

    /// Refuses what is wrong whatever the sequences are.
    pub(super) fn check(&self) -> Result<()> {
        if self.strands != Strands::Forward {
            self.scoring.reverse_complement_codes(&[])?;
        }
        self.scoring.validate_range(0, 0, self.mode)
    }
}
