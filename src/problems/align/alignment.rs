//! The answers to an alignment problem.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::rules::align::{Cigar, Operation, Traced, reverse_complement};

/// The strand of the query that was aligned. It displays as `+` or `-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Strand {
    /// The query as given.
    Forward,
    /// Its reverse complement.
    Reverse,
}

impl fmt::Display for Strand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Forward => "+",
            Self::Reverse => "-",
        })
    }
}

/// The score of a best alignment, without its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// The pairs' scores less the gaps' costs.
    pub score: i32,
    /// The strand that attains it.
    pub strand: Strand,
}

/// A best alignment, the same one on every back end.
///
/// Among equal scores the smallest target end wins, then the smallest end in the aligned strand of the
/// query. Tracing back from there prefers to stop (local, at a score of 0), then a pair of letters, then
/// a deletion, then an insertion, and inside a gap its opening to a further extension. So gaps stand
/// leftmost. An empty alignment has score 0 and ranges `0..0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alignment {
    /// The pairs' scores less the gaps' costs.
    pub score: i32,
    /// The strand that attains it.
    pub strand: Strand,
    /// The aligned letters of the query as given, whichever the strand; 0-based and half-open.
    pub query: Range<usize>,
    /// The aligned letters of the target; 0-based and half-open.
    pub target: Range<usize>,
    /// The columns, which cover exactly those ranges. On the reverse strand they run along the target,
    /// against the query's reverse complement, as in PAF.
    pub cigar: Cigar,
}

impl Alignment {
    /// Whether no letter is aligned.
    pub fn is_empty(&self) -> bool {
        self.cigar.runs().is_empty()
    }

    /// The share of columns, gaps included, that hold equal letters: from 0 to 1, and 0 when empty.
    pub fn identity(&self) -> f64 {
        self.cigar.count(Operation::Equal) as f64 / self.cigar.columns().max(1) as f64
    }

    /// Three lines with a byte for each column: the query with `-` in its gaps; `|` for equal letters,
    /// `.` for unequal ones and a space for a gap; and the target.
    ///
    /// Pass the whole sequences that were aligned. One that is too short to hold its range shows as `?`.
    pub fn lines(&self, query: &[u8], target: &[u8]) -> [Vec<u8>; 3] {
        let query = query.get(self.query.clone()).unwrap_or_default();
        let target = target.get(self.target.clone()).unwrap_or_default();
        let query = match self.strand {
            Strand::Forward => self.gapped(query, Operation::Deletion),
            Strand::Reverse => self.gapped(&reverse_complement(query), Operation::Deletion),
        };
        let marks = self.operations().map(|operation| match operation {
            Operation::Equal => b'|',
            Operation::Unequal => b'.',
            Operation::Insertion | Operation::Deletion => b' ',
        });
        [query, marks.collect(), self.gapped(target, Operation::Insertion)]
    }

    fn gapped(&self, letters: &[u8], gap: Operation) -> Vec<u8> {
        let mut letters = letters.iter().copied();
        self.operations()
            .map(|operation| if operation == gap { b'-' } else { letters.next().unwrap_or(b'?') })
            .collect()
    }

    fn operations(&self) -> impl Iterator<Item = Operation> {
        self.cigar.runs().iter().flat_map(|run| std::iter::repeat_n(run.operation, run.length))
    }
}

/// One line, such as `score 15, strand +, query 0..12, target 0..14, identity 12/14 (85.7%)`.
impl fmt::Display for Alignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { score, strand, query, target, cigar } = self;
        if self.is_empty() {
            return write!(f, "score {score}, nothing aligned");
        }
        write!(f, "score {score}, strand {strand}, query {query:?}, target {target:?}, ")?;
        let equal = cigar.count(Operation::Equal);
        write!(f, "identity {equal}/{} ({:.1}%)", cigar.columns(), 100.0 * self.identity())
    }
}

impl Traced {
    /// The alignment of a query of `length` letters, whose `strand` the grid's rows were.
    pub(super) fn on_strand(self, strand: Strand, length: usize) -> Alignment {
        let Self { score, start, end, cigar } = self;
        let (query, target) = match strand {
            _ if start == end => (0..0, 0..0),
            Strand::Forward => (start.0..end.0, start.1..end.1),
            Strand::Reverse => (length - end.0..length - start.0, start.1..end.1),
        };
        Alignment { score, strand, query, target, cigar }
    }
}
