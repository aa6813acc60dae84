//! BLAST's table (`-outfmt 6`): a line for each placed hit. Ranges are 1-based and inclusive.

use std::io::Write;

use anyhow::{Result, ensure};
use wavetile::{Aligner, KarlinAltschul, Mode, Operation, Run, Strand};

use super::hit::{Hit, placed};
use crate::formats::sequences::Record;
use crate::process::exit::UsageError;
use crate::process::printable::table_cell;

pub struct Blast6 {
    statistics: KarlinAltschul,
    /// The database's letters and records so far. If none are declared, each target stands alone.
    letters: usize,
    records: usize,
}

impl Blast6 {
    pub fn new(aligner: &Aligner) -> Result<Self> {
        let mode = aligner.mode();
        ensure!(
            mode == Mode::Local,
            UsageError(format!(
                "blast6 has an e-value, which {mode} alignments lack; use --mode local, or PAF (--format paf)"
            ))
        );
        let statistics = aligner
            .scoring()
            .statistics()
            .map_err(|why| UsageError(format!("cannot write blast6: {why}")))?;
        Ok(Self { statistics, letters: 0, records: 0 })
    }

    pub fn declare(&mut self, targets: &[Record]) {
        for target in targets.iter().filter(|target| !target.letters.is_empty()) {
            self.letters += target.letters.len();
            self.records += 1;
            self.statistics = self.statistics.in_database(self.letters, self.records);
        }
    }

    pub fn write(&self, out: &mut dyn Write, query: &Record, hits: &[Hit]) -> Result<()> {
        for (target, alignment) in placed(hits) {
            let cigar = &alignment.cigar;
            let is_gap = |run: &&Run| matches!(run.operation, Operation::Insertion | Operation::Deletion);
            let gaps = cigar.runs().iter().filter(is_gap).count();
            // BLAST shows the reverse strand by counting the target backwards.
            let (target_from, target_to) = match alignment.strand {
                Strand::Forward => (alignment.target.start + 1, alignment.target.end),
                Strand::Reverse => (alignment.target.end, alignment.target.start + 1),
            };
            let chance = self.statistics.e_value(alignment.score, query.letters.len(), target.letters.len());
            let [query_name, target_name] = [query, target].map(|record| table_cell(&record.name));
            write!(out, "{query_name}\t{target_name}\t{:.3}\t", 100.0 * alignment.identity())?;
            write!(out, "{}\t{}\t{gaps}\t", cigar.columns(), cigar.count(Operation::Unequal))?;
            write!(out, "{}\t{}\t", alignment.query.start + 1, alignment.query.end)?;
            let bits = self.statistics.bit_score(alignment.score);
            writeln!(out, "{target_from}\t{target_to}\t{}\t{}", e_value_text(chance), bit_score_text(bits))?;
        }
        Ok(())
    }
}

/// With BLAST's digits.
fn e_value_text(chance: f64) -> String {
    match chance {
        ..1e-180 => "0.0".into(),
        0.0009..0.1 => format!("{chance:.3}"),
        0.1..1.0 => format!("{chance:.2}"),
        1.0..10.0 => format!("{chance:.1}"),
        10.0..1e9 => format!("{chance:.0}"),
        _ => scientific(chance, 2),
    }
}

fn bit_score_text(bits: f64) -> String {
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
