//! Sequence files: FASTA, FASTQ and bare letters.

mod input;
mod lines;
mod reader;
mod scoring;

pub use input::{Batch, Input};
pub use scoring::{MODES, ScoringArgs};

/// One named sequence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// The header up to its first space. Never empty, and free of white space and control characters.
    pub name: String,
    /// The bytes as in the file, less white space.
    pub letters: Vec<u8>,
    /// FASTQ's one byte for each letter; otherwise empty.
    pub qualities: Vec<u8>,
}
