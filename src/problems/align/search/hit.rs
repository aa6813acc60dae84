//! What a search finds.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::problems::align::alignment::{Alignment, Strand};

/// An alignment of a query with one of the database's targets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The target's place in the database, from 0.
    pub target: usize,
    /// The alignment's score.
    pub score: i32,
    /// Of a target's best hit, what [`Solver::align`](crate::Solver::align) gives for the pair.
    pub alignment: Alignment,
    /// In a [translated](crate::Search::translating) search, the base at which the DNA's first codon starts: 1 to 3, or
    /// -1 to -3 on its reverse strand. The alignment then has that strand, and its range of the DNA counts bases,
    /// while its CIGAR counts amino acids and runs along the protein.
    pub frame: Option<i8>,
}

impl Hit {
    /// The key by which a search sorts one query's hits: the highest score first, and then by target, strand, frame
    /// and position.
    pub fn rank(&self) -> impl Ord + use<> {
        let Alignment { strand, target, .. } = &self.alignment;
        (Reverse(self.score), self.target, *strand, self.frame.map(i8::abs), target.start)
    }
}

/// A [`Hit`] without its alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct HitScore {
    /// The target's place in the database, from 0.
    pub target: usize,
    /// Of a target's best hit, what [`Solver::score`](crate::Solver::score) gives for the pair.
    pub score: i32,
    /// The strand that attains it.
    pub strand: Strand,
    /// As [`Hit::frame`].
    pub frame: Option<i8>,
}

impl From<&Hit> for HitScore {
    fn from(&Hit { target, score, ref alignment, frame }: &Hit) -> Self {
        Self { target, score, strand: alignment.strand, frame }
    }
}
