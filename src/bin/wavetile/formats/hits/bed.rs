//! BED's six columns: a line for each placed hit. Ranges are 0-based and half-open.

use std::io::{self, Write};

use wavetile::{Alignment, Side, Strand};

use super::hit::{Hit, placed};
use super::meaning::Meaning;
use crate::formats::sequences::Record;

/// Genome browsers refuse more.
const HIGHEST_SCORE: i32 = 1000;

pub fn write(out: &mut dyn Write, query: &Record, hits: &[Hit], meaning: &Meaning) -> io::Result<()> {
    for (hit, Alignment { score, strand, target, .. }) in placed(hits) {
        let score = if meaning.has_distances { -score } else { *score }.clamp(0, HIGHEST_SCORE);
        // A protein has no reverse strand.
        let strand = if meaning.translates(Side::Query) { Strand::Forward } else { *strand };
        writeln!(
            out,
            "{}\t{}\t{}\t{}\t{score}\t{strand}",
            hit.target.name, target.start, target.end, query.name
        )?;
    }
    Ok(())
}
