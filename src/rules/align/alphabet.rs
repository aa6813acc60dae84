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
        Composition::of(letters).settled()
    }

    /// Whether a byte helps to tell DNA from protein: `*`, or any letter but `N` and `X`, which mask long runs.
    pub const fn is_informative(letter: u8) -> bool {
        matches!(letter.to_ascii_uppercase(), b'A'..=b'M' | b'O'..=b'W' | b'Y' | b'Z' | b'*')
    }

    /// The one spelling of all the bytes that count as the same letter.
    pub(crate) const fn fold(self, letter: u8) -> u8 {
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

/// The first [informative](Alphabet::is_informative) letters of some sequences, counted by what they would be in DNA.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Composition {
    /// Of `A`, `C`, `G` and `T`, of ambiguity codes, and of other letters.
    counts: [usize; 6],
}

impl Composition {
    /// Fewer than 1 in 100 peptides this long lack all of `EFILPQ`, the amino acids that are no IUPAC code.
    const LONG_PEPTIDE: usize = 12;

    /// Each byte's place among the counts. One that is not informative has a place beyond them.
    const PLACES: [u8; 256] = {
        let (mut places, mut byte) = ([0; 256], 0);
        while byte < places.len() {
            places[byte] = match bases_of(Alphabet::Dna.fold(byte as u8)) {
                _ if !Alphabet::is_informative(byte as u8) => u8::MAX,
                b"A" => 0,
                b"C" => 1,
                b"G" => 2,
                b"T" => 3,
                [_, ..] => 4,
                [] => 5,
            };
            byte += 1;
        }
        places
    };

    /// Counts these letters too, until it [is full](Self::is_full).
    pub fn add(&mut self, letters: &[u8]) {
        let places = letters.iter().map(|&letter| Self::PLACES[usize::from(letter)]);
        for place in places.filter(|&place| place != u8::MAX).take(Alphabet::SAMPLE_LETTERS - self.letters())
        {
            self.counts[usize::from(place)] += 1;
        }
    }

    /// Whether it has counted [all that it will](Alphabet::SAMPLE_LETTERS).
    pub fn is_full(&self) -> bool {
        self.letters() == Alphabet::SAMPLE_LETTERS
    }

    fn of(letters: &[u8]) -> Self {
        let mut composition = Self::default();
        composition.add(letters);
        composition
    }

    pub(crate) fn letters(&self) -> usize {
        self.counts.iter().sum()
    }

    pub(crate) fn bases(&self) -> usize {
        self.counts[..4].iter().sum()
    }

    pub(crate) fn has_every_base(&self) -> bool {
        !self.counts[..4].contains(&0)
    }

    /// The likelier alphabet, unless the letters could well be either.
    pub(crate) fn settled(&self) -> Option<Alphabet> {
        self.is_conclusive().then(|| self.likelier())
    }

    fn likelier(&self) -> Alphabet {
        let (bases, [.., codes, others]) = (self.bases(), self.counts);
        // Among so many bases, other letters are faults in DNA, and worth an error.
        let is_dna = bases >= 9 * (codes + others) || (others == 0 && bases >= codes);
        if is_dna { Alphabet::Dna } else { Alphabet::Protein }
    }

    fn is_conclusive(&self) -> bool {
        let (bases, [.., codes, others]) = (self.bases(), self.counts);
        let by_length = if bases + codes < Self::LONG_PEPTIDE { Alphabet::Protein } else { Alphabet::Dna };
        others > 0 || (bases > 0 && bases >= 3 * codes) || by_length == self.likelier()
    }
}

/// The bases that a folded letter of DNA may be. `N` and `X` say nothing of their base, and have none.
pub(crate) const fn bases_of(letter: u8) -> &'static [u8] {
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
