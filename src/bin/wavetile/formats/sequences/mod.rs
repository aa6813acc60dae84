//! Sequence files: FASTA, FASTQ and bare letters.

mod detect;
mod input;
mod lines;
pub mod preset;
mod reader;
mod record;
mod scoring;
mod shard;
mod source;
mod strand_check;

pub use detect::Translate;
pub use input::{Origin, Reading};
#[cfg(test)]
pub use reader::{Comments, Reader};
pub use record::Record;
pub use scoring::{MODES, Opened, ScoringArgs, Setup};
pub use shard::Shard;
pub use source::Source;
pub use strand_check::StrandCheck;
