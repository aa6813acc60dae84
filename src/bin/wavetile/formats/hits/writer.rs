//! The choice among the formats, and the results on their way out in it.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use wavetile::Aligner;

use super::blast6::Blast6;
use super::hit::Hit;
use super::sam::Sam;
use super::{json, paf, text};
use crate::formats::sequences::Record;
use crate::process::files::OutputFile;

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
}

enum Encoder {
    Text { shorten: bool },
    Json,
    Paf,
    Sam(Sam),
    Blast6(Blast6),
}

pub struct HitWriter {
    encoder: Encoder,
    /// Whether scores are minus edit distances.
    has_distances: bool,
    pub out: OutputFile,
    /// Whether the header is out.
    pub has_begun: bool,
}

impl HitWriter {
    /// Fails if the format cannot describe what this aligner finds.
    pub fn new(format: HitFormat, aligner: &Aligner, has_distances: bool, out: OutputFile) -> Result<Self> {
        let encoder = match format {
            HitFormat::Text => Encoder::Text { shorten: out.is_terminal },
            HitFormat::Json => Encoder::Json,
            HitFormat::Paf => Encoder::Paf,
            HitFormat::Sam => Encoder::Sam(Sam::new(aligner.scoring())?),
            HitFormat::Blast6 => Encoder::Blast6(Blast6::new(aligner)?),
        };
        Ok(Self { encoder, has_distances, out, has_begun: false })
    }

    /// Takes note of the next targets. SAM, and ranked hits in blast6, need all of them before the first hit.
    pub fn declare(&mut self, targets: &[Record]) -> Result<()> {
        match (&mut self.encoder, self.has_begun) {
            (Encoder::Sam(sam), false) => sam.declare(targets)?,
            (Encoder::Blast6(blast6), false) => blast6.declare(targets),
            _ => {}
        }
        Ok(())
    }

    /// Writes each query's hits, after the header if they are the first. SAM needs all of a query's at once.
    pub fn write<'a>(&mut self, results: impl IntoIterator<Item = (&'a Record, Vec<Hit<'a>>)>) -> Result<()> {
        let Self { encoder, has_distances, out, has_begun } = self;
        if let (Encoder::Sam(sam), false) = (&mut *encoder, std::mem::replace(has_begun, true)) {
            sam.write_header(out)?;
        }
        for (query, hits) in results {
            match encoder {
                Encoder::Text { shorten } => text::write(out, query, &hits, *has_distances, *shorten)?,
                Encoder::Json => json::write(out, query, &hits, *has_distances)?,
                Encoder::Paf => paf::write(out, query, &hits)?,
                Encoder::Sam(sam) => sam.write(out, query, &hits)?,
                Encoder::Blast6(blast6) => blast6.write(out, query, &hits)?,
            }
        }
        Ok(out.flush()?)
    }
}
