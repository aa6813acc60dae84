//! The choice among the formats.

use std::path::Path;

use anyhow::Result;
use wavetile::Aligner;

use super::hit::HitWriter;
use super::{blast6, json, paf, sam, text};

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
