//! One object for each hit. Ranges are 0-based and half-open.
//!
//! There may be millions, so they are spelt out directly. Only names can need escapes.

use std::io::{self, Write};

use wavetile::Alignment;

use super::hit::Hit;
use super::meaning::Meaning;
use crate::formats::json::number;
use crate::formats::sequences::Record;

pub fn write(out: &mut dyn Write, query: &Record, hits: &[Hit], meaning: &Meaning) -> io::Result<()> {
    for hit @ Hit { target, rank, answer, .. } in hits {
        out.write_all(br#"{"query":"#)?;
        serde_json::to_writer(&mut *out, &query.name)?;
        out.write_all(br#","target":"#)?;
        serde_json::to_writer(&mut *out, &target.name)?;
        write!(out, r#","strand":"{}","score":{}"#, answer.strand, answer.score)?;
        if meaning.has_distances {
            write!(out, r#","distance":{}"#, -answer.score)?;
        }
        if let Some(frame) = answer.frame {
            write!(out, r#","frame":{frame}"#)?;
        }
        if let Some(Alignment { query, target, cigar, .. }) = &answer.alignment {
            write!(out, r#","query_start":{},"query_end":{}"#, query.start, query.end)?;
            write!(out, r#","target_start":{},"target_end":{}"#, target.start, target.end)?;
            write!(out, r#","cigar":"{cigar}""#)?;
        }
        if let Some((chance, bits)) = meaning.significance(query, hit) {
            write!(out, r#","evalue":{},"bit_score":{}"#, number(chance), number(bits))?;
        }
        if let Some(rank) = rank {
            write!(out, r#","rank":{rank}"#)?;
        }
        out.write_all(b"}\n")?;
    }
    Ok(())
}
