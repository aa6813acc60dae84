//! Which bytes are letters, and which letters are the same.

use std::fmt;

/// The bases first, so that their codes are 0 to 3, then the IUPAC ambiguity codes, then the mask.
pub(crate) const DNA_LETTERS: &[u8] = b"ACGTNRYSWKMBDHVX";
const DNA_COMPLEMENTS: &[u8] = b"TGCANYRSWMKVHDBX";

/// What `N` and `X` score against any letter of DNA, unless a matrix lists them.
pub(crate) const UNKNOWN_BASE_SCORE: i32 = -1;

/// The 20 standard amino acids first, then the rest of the classic tables, then those that they lack.
pub(crate) const PROTEIN_LETTERS: &[u8] = b"ARNDCQEGHILKMFPSTWYVBZX*UJO";

/// How the bytes of a sequence are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Alphabet {
    /// `ACGT`, the IUPAC ambiguity codes and `X`, in either case. `U` is `T`.
    /// `X` scores as `N` unless a matrix lists it.
    Dna,
    /// `A` to `Z` in either case, and `*`. `U`, `J` and `O` score as `X` unless a matrix lists them.
    Protein,
    /// Any bytes, case kept.
    Text,
}

impl Alphabet {
    /// How many [informative](Self::is_informative) letters detection looks at.
    pub const SAMPLE_LETTERS: usize = 10_000;

    /// The likelier of DNA and protein.
    ///
    /// It is DNA if at least 90% of the informative letters are `ACGTU`, or if at least half are and the rest
    /// are ambiguity codes.
    ///
    /// ```
    /// use wavetile::Alphabet;
    ///
    /// assert_eq!(Alphabet::detect(b"gauuacaN"), Alphabet::Dna);
    /// assert_eq!(Alphabet::detect(b"MKVLAAGT"), Alphabet::Protein);
    /// ```
    pub fn detect(letters: &[u8]) -> Self {
        Composition::of(letters).likelier()
    }

    /// As [`detect`](Self::detect), but `None` if the letters could well be either.
    ///
    /// All ambiguity codes are amino acids too. So where they are over a quarter of the informative letters, and
    /// bases the rest, the length must agree: 12 letters or more for DNA, and fewer for protein.
    ///
    /// ```
    /// use wavetile::Alphabet;
    ///
    /// assert_eq!(Alphabet::settled_by(b"GGWACWGGWTGAACWGTWTAYCCYCC"), Some(Alphabet::Dna));
    /// assert_eq!(Alphabet::settled_by(b"GRGDS"), Some(Alphabet::Protein));
    /// assert_eq!(Alphabet::settled_by(b"GAVSTA"), None);
    /// ```
    pub fn settled_by(letters: &[u8]) -> Option<Self> {
        let composition = Composition::of(letters);
        composition.is_conclusive().then(|| composition.likelier())
    }

    /// Whether a byte helps to tell DNA from protein: `*`, or any letter but `N` and `X`, which mask long runs.
    pub fn is_informative(letter: u8) -> bool {
        matches!(letter.to_ascii_uppercase(), b'A'..=b'M' | b'O'..=b'W' | b'Y' | b'Z' | b'*')
    }

    /// The one spelling of all the bytes that count as the same letter.
    pub(crate) fn fold(self, letter: u8) -> u8 {
        match (self, letter.to_ascii_uppercase()) {
            (Self::Text, _) => letter,
            (Self::Dna, b'U') => b'T',
            (_, upper) => upper,
        }
    }

    /// Every folded letter, in the order of their codes.
    pub(crate) fn letters(self) -> Vec<u8> {
        match self {
            Self::Dna => DNA_LETTERS.to_vec(),
            Self::Protein => PROTEIN_LETTERS.to_vec(),
            Self::Text => (0..=u8::MAX).collect(),
        }
    }

    /// The letter whose scores a folded letter takes when it has none of its own.
    pub(crate) fn stand_in(self, letter: u8) -> u8 {
        match (self, letter) {
            (Self::Dna, b'X') => b'N',
            (Self::Protein, b'U' | b'J' | b'O') => b'X',
            _ => letter,
        }
    }
}

impl fmt::Display for Alphabet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Dna => "DNA",
            Self::Protein => "protein",
            Self::Text => "text",
        })
    }
}

/// The first informative letters of a sequence, counted by what they would be in DNA.
#[derive(Default)]
struct Composition {
    bases: usize,
    codes: usize,
    others: usize,
}

impl Composition {
    /// Fewer than 1 in 100 peptides this long lack all of `EFILPQ`, the amino acids that are no IUPAC code.
    const LONG_PEPTIDE: usize = 12;

    fn of(letters: &[u8]) -> Self {
        let mut counts = Self::default();
        let informative = letters.iter().filter(|&&letter| Alphabet::is_informative(letter));
        for &letter in informative.take(Alphabet::SAMPLE_LETTERS) {
            match bases_of(Alphabet::Dna.fold(letter)).len() {
                0 => counts.others += 1,
                1 => counts.bases += 1,
                _ => counts.codes += 1,
            }
        }
        counts
    }

    fn likelier(&self) -> Alphabet {
        let Self { bases, codes, others } = *self;
        // Among so many bases, other letters are faults in DNA, and worth an error.
        let is_dna = bases >= 9 * (codes + others) || (others == 0 && bases >= codes);
        if is_dna { Alphabet::Dna } else { Alphabet::Protein }
    }

    fn is_conclusive(&self) -> bool {
        let Self { bases, codes, others } = *self;
        let by_length = if bases + codes < Self::LONG_PEPTIDE { Alphabet::Protein } else { Alphabet::Dna };
        others > 0 || (bases > 0 && bases >= 3 * codes) || by_length == self.likelier()
    }
}

/// The bases that a folded letter of DNA may be. `N` and `X` say nothing of their base, and have none.
pub(crate) fn bases_of(letter: u8) -> &'static [u8] {
    match letter {
        b'A' => b"A",
        b'C' => b"C",
        b'G' => b"G",
        b'T' => b"T",
        b'R' => b"AG",
        b'Y' => b"CT",
        b'S' => b"CG",
        b'W' => b"AT",
        b'K' => b"GT",
        b'M' => b"AC",
        b'B' => b"CGT",
        b'D' => b"AGT",
        b'H' => b"ACT",
        b'V' => b"ACG",
        _ => b"",
    }
}

/// The same as a bit for each base.
pub(crate) fn base_bits(letter: u8) -> u8 {
    let bases = bases_of(letter);
    (0..4).filter(|&bit| bases.contains(&DNA_LETTERS[bit])).map(|bit| 1 << bit).sum()
}

/// The complement of every byte; one that is no nucleotide is its own.
pub(crate) static COMPLEMENTS: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = byte as u8;
        byte += 1;
    }
    let mut index = 0;
    while index < DNA_LETTERS.len() {
        let (letter, complement) = (DNA_LETTERS[index], DNA_COMPLEMENTS[index]);
        table[letter as usize] = complement;
        table[letter.to_ascii_lowercase() as usize] = complement.to_ascii_lowercase();
        index += 1;
    }
    table[b'U' as usize] = b'A';
    table[b'u' as usize] = b'a';
    table
};

/// The other strand of a DNA sequence. Case is kept, and so is any byte that is no IUPAC code.
///
/// ```
/// assert_eq!(wavetile::reverse_complement(b"GAuuacaRN"), b"NYtgtaaTC");
/// ```
#[must_use]
pub fn reverse_complement(letters: &[u8]) -> Vec<u8> {
    letters.iter().rev().map(|&letter| COMPLEMENTS[usize::from(letter)]).collect()
}
