//! The results of aligning records, and the formats in which they are written.

mod answer;
mod blast6;
mod json;
mod paf;
mod sam;
mod text;

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use wavetile::{Aligner, Alignment, Operation};

pub use answer::Answer;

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

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum HitFormat {
    /// A summary and the aligned letters, shortened on a terminal when long
    Text,
    /// One object a line
    Json,
    /// minimap2's twelve columns, with NM, AS and the CIGAR
    Paf,
    /// For samtools; DNA only
    Sam,
    /// BLAST's twelve columns, for --mode local and scorings with published statistics
    Blast6,
}

impl HitFormat {
    /// The format that a file's extension names, if any.
    pub fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "json" | "jsonl" => Some(Self::Json),
            "paf" => Some(Self::Paf),
            "sam" => Some(Self::Sam),
            "blast6" | "m8" => Some(Self::Blast6),
            _ => None,
        }
    }

    /// Whether a score alone cannot be written.
    pub fn needs_positions(self) -> bool {
        !matches!(self, Self::Text | Self::Json)
    }

    /// A writer, unless the format cannot describe what this aligner finds.
    pub fn writer(self, aligner: &Aligner, on_terminal: bool) -> Result<Box<dyn HitWriter>> {
        Ok(match self {
            Self::Text => Box::new(text::Text { shorten: on_terminal }),
            Self::Json => Box::new(json::Json),
            Self::Paf => Box::new(paf::Paf),
            Self::Sam => Box::new(sam::Sam::new(aligner.scoring())?),
            Self::Blast6 => Box::new(blast6::Blast6::new(aligner)?),
        })
    }
}

/// The hits that have positions, with their targets.
fn alignments<'a>(hits: &'a [Hit]) -> impl Iterator<Item = (&'a Record, &'a Alignment)> + Clone {
    hits.iter().filter_map(|hit| Some((hit.target, hit.answer.alignment()?)))
}

/// Those that cover letters of both sequences. SAM and BLAST, with inclusive ends, cannot place the others.
fn placed<'a>(hits: &'a [Hit]) -> impl Iterator<Item = (&'a Record, &'a Alignment)> + Clone {
    alignments(hits).filter(|(_, alignment)| !alignment.query.is_empty() && !alignment.target.is_empty())
}

/// The number of columns that are not `=`.
fn edits(alignment: &Alignment) -> usize {
    alignment.cigar.columns() - alignment.cigar.count(Operation::Equal)
}
