//! A hit, and what several formats need to know of one.

use wavetile::{Alignment, Operation};

use super::answer::Answer;
use crate::formats::sequences::Record;

/// What one query gave against one target.
pub struct Hit<'a> {
    pub target: &'a Record,
    /// The place among the query's hits, from 1, where they are ranked.
    pub rank: Option<usize>,
    pub answer: Answer,
}

/// The hits that have positions, with their targets.
pub fn alignments<'a>(hits: &'a [Hit]) -> impl Iterator<Item = (&'a Record, &'a Alignment)> + Clone {
    hits.iter().filter_map(|hit| Some((hit.target, hit.answer.alignment.as_ref()?)))
}

/// Those that cover letters of both sequences. SAM and BLAST, with inclusive ends, cannot place the others.
pub fn placed<'a>(hits: &'a [Hit]) -> impl Iterator<Item = (&'a Record, &'a Alignment)> + Clone {
    alignments(hits).filter(|(_, alignment)| !alignment.query.is_empty() && !alignment.target.is_empty())
}

/// The number of columns that are not `=`.
pub fn edits(alignment: &Alignment) -> usize {
    alignment.cigar.columns() - alignment.cigar.count(Operation::Equal)
}
