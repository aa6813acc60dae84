//! BLAST's table (`-outfmt 6`): a line for each placed hit. Ranges are 1-based and inclusive.

use std::io::{self, Write};
use std::ops::Range;

use wavetile::{Operation, Run, Side, Strand};

use super::hit::{Hit, placed};
use super::meaning::Meaning;
use crate::formats::sequences::Record;
use crate::process::printable::table_cell;

/// Leaves out the hits whose e-value is above the `cut`.
pub fn write(
    out: &mut dyn Write,
    query: &Record,
    hits: &[Hit],
    meaning: &Meaning,
    cut: f64,
) -> io::Result<()> {
    for (hit, alignment) in placed(hits) {
        let Some((chance, bits)) = meaning.significance(query, hit).filter(|&(chance, _)| chance <= cut)
        else {
            continue;
        };
        let cigar = &alignment.cigar;
        let is_gap = |run: &&Run| matches!(run.operation, Operation::Insertion | Operation::Deletion);
        let gaps = cigar.runs().iter().filter(is_gap).count();
        let [query_name, target_name] = [&*query.name, &hit.target.name].map(table_cell);
        write!(out, "{query_name}\t{target_name}\t{:.3}\t", 100.0 * alignment.identity())?;
        write!(out, "{}\t{}\t{gaps}\t", cigar.columns(), cigar.count(Operation::Unequal))?;
        // BLAST shows the reverse strand by counting backwards: in a query that is translated, and else in the target.
        let is_reverse = alignment.strand == Strand::Reverse;
        write_range(out, &alignment.query, is_reverse && meaning.translates(Side::Query))?;
        write_range(out, &alignment.target, is_reverse && !meaning.translates(Side::Query))?;
        writeln!(out, "{}\t{}", e_value_text(chance), bit_score_text(bits))?;
    }
    Ok(())
}

fn write_range(out: &mut dyn Write, range: &Range<usize>, is_backwards: bool) -> io::Result<()> {
    let (from, to) = if is_backwards { (range.end, range.start + 1) } else { (range.start + 1, range.end) };
    write!(out, "{from}\t{to}\t")
}

/// With BLAST's digits.
pub fn e_value_text(chance: f64) -> String {
    match chance {
        ..1e-180 => "0.0".into(),
        0.0009..0.1 => format!("{chance:.3}"),
        0.1..1.0 => format!("{chance:.2}"),
        1.0..10.0 => format!("{chance:.1}"),
        10.0..1e9 => format!("{chance:.0}"),
        _ => scientific(chance, 2),
    }
}

pub fn bit_score_text(bits: f64) -> String {
    match bits {
        ..=99.9 => format!("{bits:.1}"),
        ..=99_999.0 => bits.trunc().to_string(),
        _ => scientific(bits, 3),
    }
}

/// As C's `%e`, whose exponent has a sign and two digits or more.
fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_blasts_digits() {
        assert_eq!(
            [1e-181, 2.5e-120, 1.654e-5, 0.0123, 0.456, 7.89, 123.4, 2e9].map(e_value_text),
            ["0.0", "2.50e-120", "1.65e-05", "0.012", "0.46", "7.9", "123", "2.00e+09"]
        );
        assert_eq!([-3.0, 25.64, 100.9, 123_456.0].map(bit_score_text), ["-3.0", "25.6", "100", "1.235e+05"]);
    }
}
