//! For people: a summary of each hit, then its letters in blocks between their 0-based, half-open positions.

use std::io::{self, Write};

use wavetile::{Alignment, Operation, Strand};

use super::hit::Hit;
use crate::formats::sequences::Record;

const BLOCK_COLUMNS: usize = 60;
/// How many blocks a shortened alignment keeps at either end.
const END_BLOCKS: usize = 4;

pub fn write(
    out: &mut dyn Write,
    query: &Record,
    hits: &[Hit],
    has_distances: bool,
    shorten: bool,
) -> io::Result<()> {
    for Hit { target, rank, answer } in hits {
        if let Some(rank) = rank {
            write!(out, "{rank}. ")?;
        }
        write!(out, "{} vs {}: ", query.name, target.name)?;
        if has_distances {
            write!(out, "distance {}, ", -answer.score)?;
        }
        match &answer.alignment {
            None => writeln!(out, "score {}, strand {}", answer.score, answer.strand)?,
            Some(alignment) => {
                writeln!(out, "{alignment}\n")?;
                write_letters(out, alignment, alignment.lines(&query.letters, &target.letters), shorten)?;
            }
        }
    }
    Ok(())
}

fn write_letters(
    out: &mut dyn Write,
    alignment: &Alignment,
    rows: [Vec<u8>; 3],
    shorten: bool,
) -> io::Result<()> {
    let columns = alignment.cigar.columns();
    let blocks = columns.div_ceil(BLOCK_COLUMNS);
    let hidden = if shorten && blocks > 3 * END_BLOCKS { END_BLOCKS..blocks - END_BLOCKS } else { 0..0 };
    let width = alignment.query.end.max(alignment.target.end).to_string().len();
    let query_position = |letters: usize| match alignment.strand {
        Strand::Forward => alignment.query.start + letters,
        Strand::Reverse => alignment.query.end - letters,
    };

    // Text may hold '-' as a letter, so the positions come from the CIGAR and not from the rows.
    let runs = alignment.cigar.runs().iter();
    let mut operations = runs.flat_map(|run| std::iter::repeat_n(run.operation, run.length));
    let (mut query_letters, mut target_end) = (0, alignment.target.start);
    for block in 0..blocks {
        let (query_start, target_start) = (query_position(query_letters), target_end);
        for operation in operations.by_ref().take(BLOCK_COLUMNS) {
            query_letters += usize::from(operation != Operation::Deletion);
            target_end += usize::from(operation != Operation::Insertion);
        }
        if !hidden.contains(&block) {
            let span = block * BLOCK_COLUMNS..columns.min((block + 1) * BLOCK_COLUMNS);
            let [query, marks, target] = rows.each_ref().map(|row| one_column_each(&row[span.clone()]));
            writeln!(out, "query  {query_start:>width$} {query} {}", query_position(query_letters))?;
            writeln!(out, "{}", format!("       {:width$} {marks}", "").trim_end())?;
            writeln!(out, "target {target_start:>width$} {target} {target_end}\n")?;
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
