//! Gotoh's alignment with full tables in 64 bits, and the documented rule for ties.

use std::cmp::Reverse;
use std::ops::Range;

use ndarray::Array2;
use wavetile::{Alignment, Mode, Operation, Strand, Strands};

use super::scheme::Scheme;

const IMPOSSIBLE: i64 = i64::MIN / 2;

/// An alignment in a form that tests can build and compare.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub score: i64,
    pub strand: Strand,
    pub query: Range<usize>,
    pub target: Range<usize>,
    pub cigar: String,
}

impl From<&Alignment> for Answer {
    fn from(found: &Alignment) -> Self {
        let (query, target) = (found.query.clone(), found.target.clone());
        Self {
            score: found.score.into(),
            strand: found.strand,
            query,
            target,
            cigar: found.cigar.to_string(),
        }
    }
}

pub fn align(scheme: &Scheme, mode: Mode, strands: Strands, query: &[u8], target: &[u8]) -> Answer {
    let forward = || Tables::fill(scheme, mode, query, target).trace();
    let reverse = || {
        let mut answer = Tables::fill(scheme, mode, &other_strand(query), target).trace();
        if !answer.cigar.is_empty() {
            answer.query = query.len() - answer.query.end..query.len() - answer.query.start;
        }
        Answer { strand: Strand::Reverse, ..answer }
    };
    match strands {
        Strands::Forward => forward(),
        Strands::Reverse => reverse(),
        Strands::Both => std::cmp::min_by_key(forward(), reverse(), |answer| Reverse(answer.score)),
        _ => unimplemented!("{strands:?}"),
    }
}

/// What the CIGAR scores, after asserting that it covers the ranges and tells `=` from `X` rightly.
pub fn rescore(scheme: &Scheme, found: &Alignment, query: &[u8], target: &[u8]) -> i64 {
    let query = &query[found.query.clone()];
    let query = if found.strand == Strand::Reverse { other_strand(query) } else { query.to_vec() };
    let (mut query, mut target) = (query.iter().copied(), target[found.target.clone()].iter().copied());
    let mut score = 0;
    for run in found.cigar.runs() {
        match run.operation {
            Operation::Insertion => score -= scheme.gap_cost(skip(&mut query, run.length)),
            Operation::Deletion => score -= scheme.gap_cost(skip(&mut target, run.length)),
            Operation::Equal | Operation::Unequal => {
                for _ in 0..run.length {
                    let (a, b) = query.next().zip(target.next()).expect("the CIGAR overruns its ranges");
                    assert_eq!(scheme.equal(a, b), run.operation == Operation::Equal, "bytes {a} and {b}");
                    score += scheme.pair(a, b);
                }
            }
        }
    }
    assert_eq!((query.len(), target.len()), (0, 0), "the CIGAR falls short of its ranges");
    score
}

fn skip(letters: &mut impl Iterator, count: usize) -> usize {
    assert_eq!(letters.take(count).count(), count, "a gap overruns its range");
    count
}

fn other_strand(letters: &[u8]) -> Vec<u8> {
    let complement = |letter: &u8| {
        let index = b"ACGTURYKMBVDHSWNX".iter().position(|known| known.eq_ignore_ascii_case(letter));
        b"TGCAAYRMKVBHDSWNX"[index.unwrap()]
    };
    letters.iter().rev().map(complement).collect()
}

/// Cell `(i, j)` is the best score of an alignment that ends after `i` query and `j` target letters.
struct Tables<'a> {
    scheme: &'a Scheme,
    mode: Mode,
    query: &'a [u8],
    target: &'a [u8],
    best: Array2<i64>,
    ending_in_deletion: Array2<i64>,
    ending_in_insertion: Array2<i64>,
}

impl<'a> Tables<'a> {
    fn fill(scheme: &'a Scheme, mode: Mode, query: &'a [u8], target: &'a [u8]) -> Self {
        let shape = (query.len() + 1, target.len() + 1);
        let [mut deletion, mut insertion] = [(); 2].map(|()| Array2::from_elem(shape, IMPOSSIBLE));
        // Each piece has gaps of its own.
        let mut insertions = vec![[IMPOSSIBLE; 2]; shape.1];
        let mut best = Array2::from_shape_fn(shape, |cell| match (cell, mode) {
            ((0, j), Mode::Global) => -scheme.gap_cost(j),
            ((i, 0), Mode::Global | Mode::Infix) => -scheme.gap_cost(i),
            _ => 0,
        });
        let floor = if mode == Mode::Local { 0 } else { IMPOSSIBLE };
        for i in 1..shape.0 {
            let mut deletions = [IMPOSSIBLE; 2];
            for (j, insertions) in insertions.iter_mut().enumerate().skip(1) {
                for (piece, [open, extend]) in scheme.pieces.iter().enumerate() {
                    deletions[piece] = deletions[piece].max(best[(i, j - 1)] - open) - extend;
                    insertions[piece] = insertions[piece].max(best[(i - 1, j)] - open) - extend;
                }
                deletion[(i, j)] = deletions[0].max(deletions[1]);
                insertion[(i, j)] = insertions[0].max(insertions[1]);
                let paired = best[(i - 1, j - 1)] + scheme.pair(query[i - 1], target[j - 1]);
                best[(i, j)] = paired.max(deletion[(i, j)]).max(insertion[(i, j)]).max(floor);
            }
        }
        Self {
            scheme,
            mode,
            query,
            target,
            best,
            ending_in_deletion: deletion,
            ending_in_insertion: insertion,
        }
    }

    fn end(&self) -> (usize, usize) {
        let (rows, columns) = (self.query.len(), self.target.len());
        let may_end = |&((i, j), _): &((usize, usize), &i64)| match self.mode {
            Mode::Global => i == rows && j == columns,
            Mode::Infix => i == rows,
            Mode::Overlap => i == rows || j == columns,
            Mode::Local => true,
            mode => unimplemented!("{mode}"),
        };
        let ends = self.best.indexed_iter().filter(may_end);
        ends.min_by_key(|&((i, j), &score)| (Reverse(score), j, i)).unwrap().0
    }

    fn is_start(&self, i: usize, j: usize) -> bool {
        match self.mode {
            Mode::Global => i == 0 && j == 0,
            Mode::Infix => i == 0,
            Mode::Overlap => i == 0 || j == 0,
            Mode::Local => self.best[(i, j)] == 0,
            mode => unimplemented!("{mode}"),
        }
    }

    /// The last columns of the alignment that ends at a cell: one pair, or one whole gap.
    fn last_step(&self, i: usize, j: usize) -> (char, usize) {
        let Self { scheme, best, .. } = self;
        if i == 0 || j == 0 {
            return if i == 0 { ('D', j) } else { ('I', i) };
        }
        let (a, b, score) = (self.query[i - 1], self.target[j - 1], best[(i, j)]);
        // A gap is the shortest that gives the score.
        if score == best[(i - 1, j - 1)] + scheme.pair(a, b) {
            (if scheme.equal(a, b) { '=' } else { 'X' }, 1)
        } else if score == self.ending_in_deletion[(i, j)] {
            ('D', (1..=j).find(|&k| score == best[(i, j - k)] - scheme.gap_cost(k)).unwrap())
        } else {
            assert_eq!(score, self.ending_in_insertion[(i, j)]);
            ('I', (1..=i).find(|&k| score == best[(i - k, j)] - scheme.gap_cost(k)).unwrap())
        }
    }

    fn trace(&self) -> Answer {
        let end = self.end();
        let (mut i, mut j) = end;
        let mut columns = Vec::new();
        while !self.is_start(i, j) {
            let (operation, length) = self.last_step(i, j);
            columns.extend(std::iter::repeat_n(operation, length));
            i -= if operation == 'D' { 0 } else { length };
            j -= if operation == 'I' { 0 } else { length };
        }
        let runs = columns.chunk_by(|a, b| a == b).rev();
        let cigar = runs.map(|run| format!("{}{}", run.len(), run[0])).collect();
        let (query, target) = if columns.is_empty() { (0..0, 0..0) } else { (i..end.0, j..end.1) };
        Answer { score: self.best[end], strand: Strand::Forward, query, target, cigar }
    }
}
