//! Sequence files: FASTA, FASTQ and bare letters.

mod detect;
mod input;
mod lines;
mod reader;
mod record;
mod scoring;
mod shard;
mod source;
mod strand_check;

pub use input::Reading;
#[cfg(test)]
pub use reader::{Comments, Reader};
pub use record::Record;
pub use scoring::{MODES, ScoringArgs};
pub use shard::Shard;
pub use source::Source;
pub use strand_check::StrandCheck;
