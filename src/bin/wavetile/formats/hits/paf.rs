//! minimap2's pairwise mapping format: a line for each hit. Ranges are 0-based and half-open.

use std::io::{self, Write};
use std::ops::Range;

use wavetile::{Alignment, Operation};

use super::hit::{Hit, alignments, edits};
use crate::formats::sequences::Record;

pub fn write(out: &mut dyn Write, query: &Record, hits: &[Hit]) -> io::Result<()> {
    for (Hit { target, quality, .. }, alignment) in alignments(hits) {
        let Alignment { score, strand, cigar, .. } = alignment;
        write_span(out, &query.name, query.letters.len(), &alignment.query)?;
        write!(out, "{strand}\t")?;
        write_span(out, &target.name, target.length, &alignment.target)?;
        write!(out, "{}\t{}\t{quality}", cigar.count(Operation::Equal), cigar.columns())?;
        write!(out, "\tNM:i:{}\tAS:i:{score}", edits(alignment))?;
        if !alignment.is_empty() {
            write!(out, "\tcg:Z:{cigar}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_span(out: &mut dyn Write, name: &str, length: usize, span: &Range<usize>) -> io::Result<()> {
    write!(out, "{name}\t{length}\t{}\t{}\t", span.start, span.end)
}
