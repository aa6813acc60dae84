//! Substitution matrices, built in or read from text in NCBI's layout.

use super::alphabet::{Alphabet, DNA_LETTERS, PROTEIN_LETTERS, UNKNOWN_BASE_SCORE, bases_of};
use crate::error::{Error, Result};

macro_rules! builtin {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../data/matrices/", $name, ".txt")))),*]
    };
}

const BUILTIN: [(&str, &str); 9] = builtin![
    "BLOSUM45", "BLOSUM50", "BLOSUM62", "BLOSUM80", "BLOSUM90", "PAM30", "PAM70", "PAM250", "EDNAFULL"
];

/// A score for each pair of a query letter and a target letter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    name: String,
    alphabet: Alphabet,
    /// Upper case, unless the alphabet is text.
    letters: Vec<u8>,
    /// Row-major, with a row for each query letter.
    scores: Vec<i32>,
}

impl Matrix {
    /// One of [`builtin_names`](Self::builtin_names), in any case.
    ///
    /// The protein matrices are the classic 24-letter tables, as in Biopython and parasail. Those of
    /// BLAST+ differ in `B`, `Z` and `X`, and its BLOSUM80 is in half bits where this one is in thirds.
    ///
    /// ```
    /// let blosum = wavetile::Matrix::builtin("blosum62")?;
    /// assert_eq!(blosum.score(b'W', b'w'), Some(11));
    /// # Ok::<(), wavetile::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Invalid`] for any other name.
    pub fn builtin(name: &str) -> Result<Self> {
        match BUILTIN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((name, text)) => Self::parse(name, text),
            None => Err(Error::invalid(format!(
                "no built-in matrix is called {name:?}; there are {}",
                Self::builtin_names().join(", ")
            ))),
        }
    }

    /// The names that [`builtin`](Self::builtin) knows.
    pub fn builtin_names() -> Vec<&'static str> {
        BUILTIN.iter().map(|&(name, _)| name).collect()
    }

    /// Reads NCBI's layout: `#` comments, a line of target letters, then for each query letter a line
    /// with that letter and its whole-number scores. The matrix need not be symmetric.
    ///
    /// The alphabet is DNA when the letters are the four bases and perhaps ambiguity codes, protein when
    /// they are any other of `A` to `Z` and `*`, and otherwise text. A sequence may hold only the letters
    /// listed, and those that its [`Alphabet`] reads as one of them. But DNA may hold any ambiguity code: one
    /// that is not listed scores as the best of its bases, and an `N` that is not listed scores -1.
    ///
    /// ```
    /// use wavetile::{Alphabet, Matrix};
    ///
    /// let matrix = Matrix::parse("bits", "  0  1\n0  1 -2\n1 -5  1")?;
    /// assert_eq!(matrix.alphabet(), Alphabet::Text);
    /// assert_eq!(matrix.score(b'1', b'0'), Some(-5));
    /// # Ok::<(), wavetile::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Invalid`], which names the line and the field.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Self::read(name, text).map_err(|fault| Error::invalid(format!("matrix {name}: {fault}")))
    }

    /// The built-in name, or the one given to [`parse`](Self::parse).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The alphabet that its letters imply.
    pub fn alphabet(&self) -> Alphabet {
        self.alphabet
    }

    /// The score of two letters, or `None` if either is invalid under this matrix.
    pub fn score(&self, query: u8, target: u8) -> Option<i32> {
        let listed =
            |query, target| Some(self.scores[self.index(query)? * self.letters.len() + self.index(target)?]);
        let [query, target] = [query, target].map(|letter| self.alphabet.fold(letter));
        if self.alphabet != Alphabet::Dna || !DNA_LETTERS.contains(&query) || !DNA_LETTERS.contains(&target) {
            return listed(query, target);
        }
        let meanings = |letter| if self.lists(letter) { vec![letter] } else { bases_of(letter).to_vec() };
        let (rows, columns) = (meanings(query), meanings(target));
        let scores =
            rows.iter().flat_map(|&row| columns.iter().filter_map(move |&column| listed(row, column)));
        Some(scores.max().unwrap_or(UNKNOWN_BASE_SCORE))
    }

    /// Whether a folded letter has a row and a column.
    pub(crate) fn lists(&self, letter: u8) -> bool {
        self.index(letter).is_some()
    }

    fn index(&self, folded: u8) -> Option<usize> {
        // An RNA matrix lists U where others list T.
        let other = if self.alphabet == Alphabet::Dna && folded == b'T' {
            b'U'
        } else {
            self.alphabet.stand_in(folded)
        };
        position(&self.letters, folded).or_else(|| position(&self.letters, other))
    }

    fn read(name: &str, text: &str) -> Result<Self, String> {
        let mut lines = (1..)
            .zip(text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')).map(str::trim))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let (number, header) = lines.next().ok_or("there is no line of letters")?;
        let mut letters = read_header(header).map_err(|fault| format!("line {number}, {fault}"))?;
        let alphabet = infer_alphabet(&letters);
        let spell =
            |letter: u8| if alphabet == Alphabet::Text { letter } else { letter.to_ascii_uppercase() };
        letters.iter_mut().for_each(|letter| *letter = spell(*letter));

        let mut rows = vec![None; letters.len()];
        for (number, line) in lines {
            let place = |fault| format!("line {number}, {fault}");
            let (letter, scores) = read_row(line, letters.len()).map_err(place)?;
            let row = position(&letters, spell(letter))
                .ok_or_else(|| place(format!("field 1: no column is headed '{}'", char::from(letter))))?;
            if rows[row].replace(scores).is_some() {
                return Err(place(format!("field 1: a second row for '{}'", char::from(letter))));
            }
        }

        let mut scores = Vec::new();
        for (row, &letter) in rows.into_iter().zip(&letters) {
            scores.extend(row.ok_or_else(|| format!("there is no row for '{}'", char::from(letter)))?);
        }
        Ok(Self { name: name.to_owned(), alphabet, letters, scores })
    }
}

fn position(letters: &[u8], letter: u8) -> Option<usize> {
    letters.iter().position(|&listed| listed == letter)
}

/// The start of a field, for a message.
fn quoted(field: &str) -> String {
    format!("{:?}", &field[..field.floor_char_boundary(40)])
}

fn read_letter(number: usize, field: &str) -> Result<u8, String> {
    match field.as_bytes() {
        &[letter] => Ok(letter),
        _ => Err(format!("field {number}: expected one ASCII letter, found {}", quoted(field))),
    }
}

fn read_header(line: &str) -> Result<Vec<u8>, String> {
    let mut letters = Vec::new();
    for (number, field) in (1..).zip(line.split_whitespace()) {
        let letter = read_letter(number, field)?;
        if letters.contains(&letter) {
            return Err(format!("field {number}: a second column for '{field}'"));
        }
        letters.push(letter);
    }
    Ok(letters)
}

fn read_row(line: &str, columns: usize) -> Result<(u8, Vec<i32>), String> {
    let mut fields = line.split_whitespace();
    let letter = read_letter(1, fields.next().unwrap_or_default())?;
    let read_score = |(number, field): (usize, &str)| {
        field
            .parse()
            .map_err(|_| format!("field {number}: expected a 32-bit whole number, found {}", quoted(field)))
    };
    let scores: Vec<i32> = (2..).zip(fields).map(read_score).collect::<Result<_, _>>()?;
    if scores.len() != columns {
        let number = scores.len().min(columns) + 2;
        return Err(format!(
            "field {number}: expected a letter and {columns} scores, found {}",
            scores.len()
        ));
    }
    Ok((letter, scores))
}

fn infer_alphabet(letters: &[u8]) -> Alphabet {
    let upper = letters.to_ascii_uppercase();
    let case_matters =
        letters.iter().any(|l| l.is_ascii_lowercase() && letters.contains(&l.to_ascii_uppercase()));
    let as_dna: Vec<u8> = letters.iter().map(|&letter| Alphabet::Dna.fold(letter)).collect();
    // Published matrices often have a column for a mask, a stop or a gap beside their letters.
    let all_among =
        |listed: &[u8], known: &[u8]| listed.iter().all(|l| known.contains(l) || b"X*-".contains(l));
    if case_matters {
        Alphabet::Text
    } else if b"ACGT".iter().all(|base| as_dna.contains(base)) && all_among(&as_dna, DNA_LETTERS) {
        Alphabet::Dna
    } else if all_among(&upper, PROTEIN_LETTERS) {
        Alphabet::Protein
    } else {
        Alphabet::Text
    }
}
