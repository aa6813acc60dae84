//! The formats of results, and which one the options and the output's name ask for.

use std::ffi::OsStr;
use std::path::Path;

use crate::process::exit::UsageError;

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
    /// The same in binary
    Bam,
    /// BLAST's twelve columns, for --mode local and scorings with published statistics
    Blast6,
    /// Six columns: the target and its range, the query, the score or the distance, and the strand
    Bed,
}

impl HitFormat {
    /// The format, unless it is `named`, and whether to compress it. Refuses a file name that promises what will not
    /// be in it.
    pub fn of_output(path: &Path, named: Option<Self>) -> Result<(Self, bool), UsageError> {
        let extension =
            |path: &Path| path.extension().and_then(OsStr::to_str).unwrap_or_default().to_ascii_lowercase();
        let is_gzip = matches!(&*extension(path), "gz" | "bgz");
        let refuse = |fault: &str| Err(UsageError(fault.into()));
        let implied = match &*extension(&if is_gzip { path.with_extension("") } else { path.into() }) {
            "json" | "jsonl" => Self::Json,
            "paf" => Self::Paf,
            "sam" => Self::Sam,
            "bam" if named.is_some_and(|named| named != Self::Bam) => {
                return refuse("a .bam file holds BAM; leave out --format, or name another file");
            }
            "bam" => Self::Bam,
            "blast6" | "m8" => Self::Blast6,
            "bed" => Self::Bed,
            "csv" | "tsv" if named.is_none() => {
                return refuse(
                    "the default format is no table; --format blast6, bed and paf have tabs between columns",
                );
            }
            "bz2" | "xz" | "zst" | "cram" => {
                return refuse(
                    "results are compressed only as .gz or .bam; for another kind, leave out -o, give --format, and pipe them on",
                );
            }
            _ => Self::Text,
        };
        let format = named.unwrap_or(implied);
        Ok((format, is_gzip || format == Self::Bam))
    }

    pub fn is_sam(self) -> bool {
        matches!(self, Self::Sam | Self::Bam)
    }
}
