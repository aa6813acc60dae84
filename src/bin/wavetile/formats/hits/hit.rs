//! A hit, and what every format needs to write one.

use std::io::Write;

use anyhow::Result;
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

/// One output format.
pub trait HitWriter {
    /// Takes note of the next targets. SAM, and ranked hits in any format, need all of them before the header.
    fn declare(&mut self, _targets: &[Record]) -> Result<()> {
        Ok(())
    }

    /// Whatever comes before the first hit.
    fn write_header(&mut self, _out: &mut dyn Write) -> Result<()> {
        Ok(())
    }

    /// Hits of one query. SAM needs all of them at once.
    fn write(&mut self, out: &mut dyn Write, query: &Record, hits: &[Hit]) -> Result<()>;
}

/// The hits that have positions, with their targets.
pub fn alignments<'a>(hits: &'a [Hit]) -> impl Iterator<Item = (&'a Record, &'a Alignment)> + Clone {
    hits.iter().filter_map(|hit| Some((hit.target, hit.answer.alignment()?)))
}

/// Those that cover letters of both sequences. SAM and BLAST, with inclusive ends, cannot place the others.
pub fn placed<'a>(hits: &'a [Hit]) -> impl Iterator<Item = (&'a Record, &'a Alignment)> + Clone {
    alignments(hits).filter(|(_, alignment)| !alignment.query.is_empty() && !alignment.target.is_empty())
}

/// The number of columns that are not `=`.
pub fn edits(alignment: &Alignment) -> usize {
    alignment.cigar.columns() - alignment.cigar.count(Operation::Equal)
}
