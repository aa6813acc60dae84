//! What pairs of letters earn and gaps cost, and the dense codes in which the engine sees letters.

use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;

use super::alphabet::{Alphabet, COMPLEMENTS, UNKNOWN_BASE_SCORE, base_bits};
use super::cigar::Operation;
use super::gaps::{Gap, GapCosts};
use super::lookup::look_up;
use super::matrix::Matrix;
use super::mode::Mode;
use crate::error::{Error, Result, Side};

/// The scores of pairs of letters and the costs of gaps. It is cheap to clone.
///
/// Gaps cost 11 and 1 for protein and otherwise 5 and 2, until [`gap`](Self::gap) says otherwise.
///
/// ```
/// use wavetile::{Gap, Matrix, Scoring};
///
/// let edit_distance = Scoring::dna(0, -1).gap(Gap { open: 0, extend: 1 });
/// assert_eq!(edit_distance.first_invalid(b"GATT-ACA"), Some(4));
///
/// let protein = Scoring::matrix(Matrix::builtin("BLOSUM62")?);
/// assert_eq!(protein.gap_costs(), Gap { open: 11, extend: 1 });
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct Scoring {
    name: Arc<str>,
    alphabet: Alphabet,
    gaps: GapCosts,
    /// The folded letter that each code stands for.
    letters: Arc<[u8]>,
    /// The code of each byte, or `u8::MAX`, which is a code only when every byte has one.
    code_of: Arc<[u8; 256]>,
    /// By code, a bit for each base through which it matches other letters: in a query, and in a target. Only DNA has any.
    bases: Arc<[[u8; 2]]>,
    table: Arc<[i32]>,
    worst_pair: i32,
    best_pair: i32,
}

impl Scoring {
    /// [`uniform`](Self::uniform) scores for DNA.
    pub fn dna(matched: i32, mismatched: i32) -> Self {
        Self::uniform(Alphabet::Dna, matched, mismatched)
    }

    /// One score for equal letters and one, usually negative, for unequal letters.
    ///
    /// In DNA, a code for two or three bases is equal to any letter with which it shares a base. `N` and `X`
    /// score -1 against everything, themselves included.
    pub fn uniform(alphabet: Alphabet, matched: i32, mismatched: i32) -> Self {
        let score = |query, target| {
            let is_match = if alphabet == Alphabet::Dna {
                match [query, target].map(base_bits) {
                    [0, _] | [_, 0] => return Some(UNKNOWN_BASE_SCORE),
                    [query, target] => query & target != 0,
                }
            } else {
                alphabet.stand_in(query) == alphabet.stand_in(target)
            };
            Some(if is_match { matched } else { mismatched })
        };
        Self::tabulate(&format!("match {matched}, mismatch {mismatched}"), alphabet, score, base_bits)
    }

    /// Unit costs, so that a global score is minus the edit distance. A pair is free if its CIGAR says `=`.
    pub fn edit(alphabet: Alphabet) -> Self {
        let bases = |letter| if alphabet == Alphabet::Dna { base_bits(letter) } else { 0 };
        let score = |query, target| Some(-i32::from(query != target && bases(query) & bases(target) == 0));
        Self::tabulate("unit costs", alphabet, score, base_bits).gap(Gap { open: 0, extend: 1 })
    }

    /// Unit costs for a primer, a guide or a barcode in DNA. An `N` or `X` in the query matches any base, and one
    /// in the target matches nothing, so that a gap in an assembly is not a site of every primer.
    pub fn primer() -> Self {
        const ANY_BASE: u8 = 0xf;
        let in_query = |bases| if bases == 0 { ANY_BASE } else { bases };
        let score = |query, target| Some(-i32::from(in_query(base_bits(query)) & base_bits(target) == 0));
        let scoring = Self::tabulate("unit costs", Alphabet::Dna, score, base_bits);
        let bases = scoring.bases.iter().map(|&[bases, _]| [in_query(bases), bases]).collect();
        Self { bases, ..scoring }.gap(Gap { open: 0, extend: 1 })
    }

    /// The scores and the alphabet of a substitution matrix. An ambiguity code that it lists is a letter like
    /// any other, equal only to itself.
    pub fn matrix(matrix: Matrix) -> Self {
        let bases = |letter| match base_bits(letter) {
            code if code.count_ones() > 1 && matrix.lists(letter) => 0,
            bases => bases,
        };
        Self::tabulate(matrix.name(), matrix.alphabet(), |query, target| matrix.score(query, target), bases)
    }

    /// Sets the gap costs. Negative ones are refused on solving.
    pub fn gap(self, gap: Gap) -> Self {
        Self { gaps: GapCosts::one_piece(gap), ..self }
    }

    /// Makes each gap cost the less of what two pieces charge, so that one long gap can beat many short ones. They
    /// may come in either order, and one that is never the cheaper is dropped. Negative costs are refused on solving.
    ///
    /// ```
    /// use wavetile::{Gap, Scoring};
    ///
    /// // minimap2's -O4,24 -E2,1
    /// let (short, long) = (Gap { open: 4, extend: 2 }, Gap { open: 24, extend: 1 });
    /// let scoring = Scoring::dna(2, -4).two_piece_gap(long, short);
    /// assert_eq!((scoring.gap_costs(), scoring.long_gap_costs()), (short, Some(long)));
    /// ```
    pub fn two_piece_gap(self, first: Gap, second: Gap) -> Self {
        Self { gaps: GapCosts::two_piece([first, second]), ..self }
    }

    /// How sequences are read.
    pub fn alphabet(&self) -> Alphabet {
        self.alphabet
    }

    /// What gaps cost or, if there are [two pieces](Self::two_piece_gap), what short ones do.
    pub fn gap_costs(&self) -> Gap {
        self.gaps.short
    }

    /// What long gaps cost, if there are [two pieces](Self::two_piece_gap).
    pub fn long_gap_costs(&self) -> Option<Gap> {
        self.gaps.long
    }

    /// The offset, from 0, of the first byte that this scoring has no scores for.
    pub fn first_invalid(&self, letters: &[u8]) -> Option<usize> {
        // Valid input is the rule, and a loop with no early exit is quicker.
        if letters.iter().fold(0, |bits, &letter| bits | self.code(letter)) != u8::MAX {
            return None;
        }
        letters.iter().position(|&letter| !self.is_code(self.code(letter)))
    }

    /// Gives a code to each letter of the alphabet that `score` knows.
    fn tabulate(
        name: &str,
        alphabet: Alphabet,
        score: impl Fn(u8, u8) -> Option<i32>,
        bases: impl Fn(u8) -> u8,
    ) -> Self {
        let mut letters = alphabet.letters();
        letters.retain(|&letter| score(letter, letter).is_some());
        let code_of = std::array::from_fn(|byte| {
            let folded = alphabet.fold(byte as u8);
            letters.iter().position(|&letter| letter == folded).map_or(u8::MAX, |code| code as u8)
        });
        let pairs = letters.iter().flat_map(|&query| letters.iter().map(move |&target| (query, target)));
        let table: Arc<[i32]> = pairs.filter_map(|(query, target)| score(query, target)).collect();
        Self {
            name: name.into(),
            alphabet,
            gaps: GapCosts::one_piece(match alphabet {
                Alphabet::Protein => Gap { open: 11, extend: 1 },
                Alphabet::Dna | Alphabet::Text => Gap { open: 5, extend: 2 },
            }),
            bases: letters
                .iter()
                .map(|&letter| [if alphabet == Alphabet::Dna { bases(letter) } else { 0 }; 2])
                .collect(),
            letters: letters.into(),
            code_of: Arc::new(code_of),
            worst_pair: table.iter().copied().min().unwrap_or(0),
            best_pair: table.iter().copied().max().unwrap_or(0),
            table,
        }
    }

    fn code(&self, letter: u8) -> u8 {
        self.code_of[usize::from(letter)]
    }

    fn is_code(&self, code: u8) -> bool {
        usize::from(code) < self.codes()
    }

    /// The score of two letters, if both are valid.
    pub(crate) fn score(&self, query: u8, target: u8) -> Option<i32> {
        let (query, target) = (self.code(query), self.code(target));
        (self.is_code(query) && self.is_code(target)).then(|| self.pair(query, target))
    }

    #[inline]
    pub(crate) fn gaps(&self) -> GapCosts {
        self.gaps
    }

    /// The number of codes, at most 256. In DNA, 0 to 3 are `ACGT`.
    #[inline]
    pub(crate) fn codes(&self) -> usize {
        self.letters.len()
    }

    /// The score of two codes.
    #[inline]
    pub(crate) fn pair(&self, query_code: u8, target_code: u8) -> i32 {
        self.table()[usize::from(query_code) * self.codes() + usize::from(target_code)]
    }

    /// A bit for each base through which a code matches others: in a query, and in a target.
    #[inline]
    pub(crate) fn bases(&self, code: u8) -> [u8; 2] {
        self.bases[usize::from(code)]
    }

    /// What a CIGAR calls two codes.
    #[inline]
    pub(crate) fn operation(&self, query_code: u8, target_code: u8) -> Operation {
        let ([query, _], [_, target]) = (self.bases(query_code), self.bases(target_code));
        if (query_code == target_code && query == target) || query & target != 0 {
            Operation::Equal
        } else {
            Operation::Unequal
        }
    }

    /// Whether some code means more in a query than in a target, and so is unequal to itself.
    pub(crate) fn has_wildcards(&self) -> bool {
        self.bases.iter().any(|[in_query, in_target]| in_query != in_target)
    }

    /// Whether a score in this mode is minus the query's fewest edits anywhere in the target, which bits can count.
    pub(crate) fn counts_infix_edits(&self, mode: Mode) -> bool {
        mode == Mode::Infix
            && self.gaps() == GapCosts::one_piece(Gap { open: 0, extend: 1 })
            && self.worst_pair >= -1
            && self.best_pair <= 0
    }

    /// The highest score of any pair.
    pub(crate) fn best_pair(&self) -> i32 {
        self.best_pair
    }

    /// The lowest score of any pair.
    pub(crate) fn worst_pair(&self) -> i32 {
        self.worst_pair
    }

    /// The scores of all pairs of codes, with a row for each query code.
    #[inline]
    pub(crate) fn table(&self) -> &[i32] {
        &self.table
    }

    /// By code.
    pub(crate) fn letters(&self) -> &[u8] {
        &self.letters
    }

    /// Writes the codes of `letters` into a slice of the same length.
    pub(crate) fn encode_into(&self, letters: &[u8], side: Side, codes: &mut [u8]) -> Result<()> {
        if self.is_code(look_up(&self.code_of, letters, codes)) {
            return Ok(());
        }
        let stranger = codes.iter().position(|&code| !self.is_code(code));
        stranger.map_or(Ok(()), |position| Err(Error::Letter { side, position, letter: letters[position] }))
    }

    /// The codes of the other strand.
    pub(crate) fn reverse_complement_codes(&self, codes: &[u8]) -> Result<Vec<u8>> {
        if self.alphabet != Alphabet::Dna {
            return Err(Error::invalid(format!(
                "only DNA has a reverse strand, and this is {}",
                self.alphabet
            )));
        }
        let complement = |code: u8| self.code(COMPLEMENTS[usize::from(self.letters[usize::from(code)])]);
        Ok(codes.iter().rev().map(|&code| complement(code)).collect())
    }
}

/// Which codes occur among `codes`.
pub(crate) fn codes_in(codes: &[u8]) -> [bool; 256] {
    let in_part = |part: &[u8]| {
        let mut present = [false; 256];
        part.iter().for_each(|&code| present[usize::from(code)] = true);
        present
    };
    let join = |a: [bool; 256], b: [bool; 256]| std::array::from_fn(|code| a[code] | b[code]);
    codes.par_chunks(1 << 18).map(in_part).reduce(|| [false; 256], join)
}

/// Such as `BLOSUM62, gap open 11, extend 1`, or with two pieces `gap open 4,24, extend 2,1`.
impl fmt::Display for Scoring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, gap {}", self.name, self.gaps)
    }
}

impl fmt::Debug for Scoring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Scoring({}: {self})", self.alphabet)
    }
}
