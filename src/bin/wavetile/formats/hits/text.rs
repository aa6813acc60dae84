//! For people: a summary of each hit, then its letters in blocks between their 0-based, half-open positions.

use std::io::{self, Write};
use std::ops::Range;

use wavetile::{Alignment, Operation, Side, Strand, reverse_complement};

use super::blast6::{bit_score_text, e_value_text};
use super::hit::Hit;
use super::meaning::Meaning;
use crate::formats::sequences::Record;

const BLOCK_COLUMNS: usize = 60;
/// How many blocks a shortened alignment keeps at either end.
const END_BLOCKS: usize = 4;

pub fn write(
    out: &mut dyn Write,
    query: &Record,
    hits: &[Hit],
    meaning: &Meaning,
    shorten: bool,
) -> io::Result<()> {
    for hit @ Hit { target, rank, answer, .. } in hits {
        if let Some(rank) = rank {
            write!(out, "{rank}. ")?;
        }
        write!(out, "{} vs {}: ", query.name, target.name)?;
        if meaning.has_distances {
            write!(out, "distance {}, ", -answer.score)?;
        }
        match &answer.alignment {
            None => write!(out, "score {}, strand {}", answer.score, answer.strand)?,
            Some(alignment) => write!(out, "{alignment}")?,
        }
        if let Some(frame) = answer.frame {
            write!(out, ", frame {frame:+}")?;
        }
        if let Some((chance, bits)) = meaning.significance(query, hit).filter(|_| answer.score > 0) {
            write!(out, ", evalue {}, bit score {}", e_value_text(chance), bit_score_text(bits))?;
        }
        writeln!(out)?;
        if let Some(alignment) = &answer.alignment {
            writeln!(out)?;
            let own = Shown::new(Side::Query, &query.letters[alignment.query.clone()], alignment, meaning);
            write_letters(
                out,
                alignment,
                [own, Shown::new(Side::Target, &target.aligned, alignment, meaning)],
                shorten,
            )?;
        }
    }
    Ok(())
}

/// One side's aligned letters, in the order and the alphabet of the CIGAR.
struct Shown {
    letters: Vec<u8>,
    range: Range<usize>,
    counts_down: bool,
    /// The positions that each letter takes.
    step: usize,
}

impl Shown {
    fn new(side: Side, aligned: &[u8], alignment: &Alignment, meaning: &Meaning) -> Self {
        let with_strands = meaning.translation.map_or(Side::Query, |(translated, _)| translated);
        let counts_down = alignment.strand == Strand::Reverse && side == with_strands;
        let letters = if counts_down { reverse_complement(aligned) } else { aligned.to_vec() };
        let code = meaning.translation.map(|(_, code)| code).filter(|_| side == with_strands);
        let (letters, step) = match code {
            Some(code) => (code.translate(&letters), 3),
            None => (letters, 1),
        };
        let range = if side == Side::Query { &alignment.query } else { &alignment.target };
        Self { letters, range: range.clone(), counts_down, step }
    }

    /// The position after so many `letters`.
    fn position(&self, letters: usize) -> usize {
        if self.counts_down {
            self.range.end - self.step * letters
        } else {
            self.range.start + self.step * letters
        }
    }
}

fn write_letters(
    out: &mut dyn Write,
    alignment: &Alignment,
    [own, other]: [Shown; 2],
    shorten: bool,
) -> io::Result<()> {
    let mut bare = alignment.clone();
    (bare.strand, bare.query, bare.target) = (Strand::Forward, 0..own.letters.len(), 0..other.letters.len());
    let rows = bare.lines(&own.letters, &other.letters);
    let columns = alignment.cigar.columns();
    let blocks = columns.div_ceil(BLOCK_COLUMNS);
    let hidden = if shorten && blocks > 3 * END_BLOCKS { END_BLOCKS..blocks - END_BLOCKS } else { 0..0 };
    let width = alignment.query.end.max(alignment.target.end).to_string().len();

    // Text may hold '-' as a letter, so the positions come from the CIGAR and not from the rows.
    let runs = alignment.cigar.runs().iter();
    let mut operations = runs.flat_map(|run| std::iter::repeat_n(run.operation, run.length));
    let (mut query_letters, mut target_letters) = (0, 0);
    for block in 0..blocks {
        let (query_start, target_start) = (own.position(query_letters), other.position(target_letters));
        for operation in operations.by_ref().take(BLOCK_COLUMNS) {
            query_letters += usize::from(operation != Operation::Deletion);
            target_letters += usize::from(operation != Operation::Insertion);
        }
        if !hidden.contains(&block) {
            let span = block * BLOCK_COLUMNS..columns.min((block + 1) * BLOCK_COLUMNS);
            let [query, marks, target] = rows.each_ref().map(|row| one_column_each(&row[span.clone()]));
            writeln!(out, "query  {query_start:>width$} {query} {}", own.position(query_letters))?;
            writeln!(out, "{}", format!("       {:width$} {marks}", "").trim_end())?;
            writeln!(out, "target {target_start:>width$} {target} {}\n", other.position(target_letters))?;
        } else if block == hidden.start {
            writeln!(
                out,
                "... {} more columns; -o FILE writes them all ...\n",
                hidden.len() * BLOCK_COLUMNS
            )?;
        }
    }
    Ok(())
}

/// Bytes that are no printable character by themselves show as `?`.
fn one_column_each(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if matches!(byte, b' '..=b'~') { char::from(byte) } else { '?' }).collect()
}
