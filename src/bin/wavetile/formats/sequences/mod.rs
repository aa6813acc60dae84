//! Sequence files: FASTA, FASTQ and bare letters.

mod flags;
mod input;
mod lines;
mod preset;
mod reader;
mod record;
mod scoring;
mod shard;
mod source;
mod strand_check;

pub use input::{Origin, Reading};
pub use reader::{Comments, Reader, describe_start, place};
pub use record::Record;
pub use scoring::{MODES, Opened, ScoringArgs, open};
pub use shard::Shard;
pub use source::Source;
pub use strand_check::StrandCheck;
