//! A hit, and what several formats need to know of one.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use wavetile::{Alignment, Operation};

use super::answer::Answer;
use crate::formats::sequences::Record;

/// SAM's and PAF's mapping quality where nobody has looked for a second place.
const UNKNOWN_QUALITY: u8 = 255;

/// What one query gave against one target.
pub struct Hit<'a> {
    pub target: Target<'a>,
    /// The place among the query's hits, from 1, where they are ranked.
    pub rank: Option<usize>,
    pub answer: Answer,
    pub quality: u8,
    /// Whether it places another part of the query than the best hit does.
    pub is_supplementary: bool,
}

impl<'a> Hit<'a> {
    pub fn new(target: Target<'a>, answer: Answer) -> Self {
        Self { target, rank: None, answer, quality: UNKNOWN_QUALITY, is_supplementary: false }
    }

    pub fn on(target: &'a Record, answer: Answer) -> Self {
        Self::new(Target::of(target, answer.alignment.as_ref()), answer)
    }
}

/// All that a hit needs of its target, which may be gone by the time that the hit is written.
#[derive(Serialize, Deserialize)]
pub struct Target<'a> {
    pub name: Cow<'a, str>,
    pub length: usize,
    /// The letters in the alignment's range.
    pub aligned: Cow<'a, [u8]>,
}

impl<'a> Target<'a> {
    pub fn of(record: &'a Record, alignment: Option<&Alignment>) -> Self {
        let aligned = alignment.map_or(&[][..], |alignment| &record.letters[alignment.target.clone()]);
        Self { name: (&record.name).into(), length: record.letters.len(), aligned: aligned.into() }
    }

    pub fn into_owned(self) -> Target<'static> {
        Target {
            name: self.name.into_owned().into(),
            length: self.length,
            aligned: self.aligned.into_owned().into(),
        }
    }
}

/// The hits that have positions.
pub fn alignments<'a>(hits: &'a [Hit]) -> impl Iterator<Item = (&'a Hit<'a>, &'a Alignment)> + Clone {
    hits.iter().filter_map(|hit| Some((hit, hit.answer.alignment.as_ref()?)))
}

/// Those that cover letters of both sequences. SAM and BLAST, with inclusive ends, cannot place the others.
pub fn placed<'a>(hits: &'a [Hit]) -> impl Iterator<Item = (&'a Hit<'a>, &'a Alignment)> + Clone {
    alignments(hits).filter(|(_, alignment)| !alignment.query.is_empty() && !alignment.target.is_empty())
}

/// The number of columns that are not `=`.
pub fn edits(alignment: &Alignment) -> usize {
    alignment.cigar.columns() - alignment.cigar.count(Operation::Equal)
}
