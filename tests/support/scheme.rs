//! Scorings as the documentation states them, sharing no code with the library.

use std::collections::HashMap;
use std::fmt::Write;

use wavetile::{Alphabet, Gap, Matrix, Scoring};

/// One scoring in two forms: the library's, and a plain table for the oracle.
#[derive(Clone)]
pub struct Scheme {
    pub scoring: Scoring,
    /// Each piece's opening and extension costs. A gap pays the cheapest.
    pub pieces: Vec<[i64; 2]>,
    alphabet: Alphabet,
    /// The letters that a matrix lists.
    listed: Vec<u8>,
    /// By query byte and target byte.
    pairs: Vec<[i32; 256]>,
}

impl Scheme {
    pub fn dna(matched: i32, mismatched: i32) -> Self {
        Self::uniform(Alphabet::Dna, matched, mismatched)
    }

    pub fn uniform(alphabet: Alphabet, matched: i32, mismatched: i32) -> Self {
        Self::new(Scoring::uniform(alphabet, matched, mismatched), alphabet, |a, b| {
            if alphabet == Alphabet::Dna && (b"NX".contains(&a) || b"NX".contains(&b)) {
                -1
            } else if a == b || (alphabet == Alphabet::Dna && share_a_base(a, b)) {
                matched
            } else {
                mismatched
            }
        })
    }

    pub fn builtin(name: &str) -> Self {
        let path = format!("data/matrices/{name}.txt");
        let alphabet = if name == "EDNAFULL" { Alphabet::Dna } else { Alphabet::Protein };
        Self::tabled(Matrix::builtin(name).unwrap(), alphabet, &std::fs::read_to_string(path).unwrap())
    }

    /// A matrix file of `letters` with the scores that `next` gives.
    pub fn custom(alphabet: Alphabet, letters: &[u8], mut next: impl FnMut(bool) -> i32) -> Self {
        let mut text: String = letters.iter().map(|&letter| format!(" {}", char::from(letter))).collect();
        for &query in letters {
            write!(text, "\n{}", char::from(query)).unwrap();
            letters.iter().for_each(|&target| write!(text, " {}", next(query == target)).unwrap());
        }
        Self::tabled(Matrix::parse("custom", &text).unwrap(), alphabet, &text)
    }

    pub fn gap(self, open: i32, extend: i32) -> Self {
        let scoring = self.scoring.gap(Gap { open, extend });
        Self { scoring, pieces: vec![[open.into(), extend.into()]], ..self }
    }

    /// Each of the `pieces` is an opening and an extension cost.
    pub fn two_piece_gap(self, pieces: [[i32; 2]; 2]) -> Self {
        let [first, second] = pieces.map(|[open, extend]| Gap { open, extend });
        let pieces = pieces.map(|piece| piece.map(i64::from)).to_vec();
        Self { scoring: self.scoring.two_piece_gap(first, second), pieces, ..self }
    }

    pub fn pair(&self, query: u8, target: u8) -> i64 {
        self.pairs[usize::from(query)][usize::from(target)].into()
    }

    pub fn gap_cost(&self, length: usize) -> i64 {
        let costs = self.pieces.iter().map(|[open, extend]| open + length as i64 * extend);
        if length == 0 { 0 } else { costs.min().unwrap() }
    }

    pub fn equal(&self, a: u8, b: u8) -> bool {
        let [a, b] = [a, b].map(|letter| folded(self.alphabet, letter));
        let is_listed_code = |letter| bases(letter).len() > 1 && self.listed.contains(&letter);
        a == b
            || (self.alphabet == Alphabet::Dna
                && share_a_base(a, b)
                && !is_listed_code(a)
                && !is_listed_code(b))
    }

    fn tabled(matrix: Matrix, alphabet: Alphabet, text: &str) -> Self {
        let mut lines = text.lines().filter(|line| !line.starts_with('#'));
        let columns = lines.next().unwrap().replace(' ', "");
        let mut scores = HashMap::new();
        for line in lines {
            for (target, score) in columns.bytes().zip(line[1..].split_whitespace()) {
                scores.insert((line.as_bytes()[0], target), score.parse().unwrap());
            }
        }
        let listed = columns.into_bytes();
        let meanings = |letter| match letter {
            _ if alphabet != Alphabet::Dna || listed.contains(&letter) => vec![letter],
            b'X' if listed.contains(&b'N') => vec![b'N'],
            _ => bases(letter).to_vec(),
        };
        let score = |a, b| {
            let pairs = meanings(a).into_iter().flat_map(|a| meanings(b).into_iter().map(move |b| (a, b)));
            pairs.filter_map(|pair| scores.get(&pair).copied()).max().unwrap_or(-1)
        };
        let scheme = Self::new(Scoring::matrix(matrix), alphabet, score);
        Self { listed, ..scheme }
    }

    fn new(scoring: Scoring, alphabet: Alphabet, score: impl Fn(u8, u8) -> i32) -> Self {
        let scored_as = |byte: usize| match folded(alphabet, byte as u8) {
            b'U' | b'J' | b'O' if alphabet == Alphabet::Protein => b'X',
            letter => letter,
        };
        let pairs = (0..256).map(|a| std::array::from_fn(|b| score(scored_as(a), scored_as(b)))).collect();
        let pieces = vec![if alphabet == Alphabet::Protein { [11, 1] } else { [5, 2] }];
        Self { scoring, pieces, alphabet, listed: Vec::new(), pairs }
    }
}

fn bases(letter: u8) -> &'static [u8] {
    let codes = "AA CC GG TT RAG YCT SGC WAT KGT MAC BCGT DAGT HACT VACG";
    codes.split(' ').find_map(|code| code.as_bytes().strip_prefix(&[letter])).unwrap_or_default()
}

fn share_a_base(a: u8, b: u8) -> bool {
    bases(a).iter().any(|base| bases(b).contains(base))
}

fn folded(alphabet: Alphabet, letter: u8) -> u8 {
    match alphabet {
        Alphabet::Text => letter,
        Alphabet::Dna if letter.eq_ignore_ascii_case(&b'U') => b'T',
        _ => letter.to_ascii_uppercase(),
    }
}
