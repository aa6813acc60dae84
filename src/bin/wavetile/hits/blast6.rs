//! BLAST's table (`-outfmt 6`): a line for each placed hit. Ranges are 1-based and inclusive.

use std::io::Write;

use anyhow::{Context, Result};
use wavetile::{KarlinAltschul, Operation, Run, Scoring, Strand};

use super::{Hit, HitWriter, placed};
use crate::sequences::Record;

pub struct Blast6 {
    statistics: KarlinAltschul,
    /// The letters of the database that was searched. Without one, each target stands alone.
    database: Option<usize>,
}

impl Blast6 {
    pub fn new(scoring: &Scoring) -> Result<Self> {
        Ok(Self { statistics: scoring.statistics().context("cannot write blast6")?, database: None })
    }
}

impl HitWriter for Blast6 {
    fn declare(&mut self, targets: &[Record]) -> Result<()> {
        *self.database.get_or_insert(0) += targets.iter().map(|target| target.letters.len()).sum::<usize>();
        Ok(())
    }

    fn write(&mut self, out: &mut dyn Write, query: &Record, hits: &[Hit]) -> Result<()> {
        for (target, alignment) in placed(hits) {
            let cigar = &alignment.cigar;
            let is_gap = |run: &&Run| matches!(run.operation, Operation::Insertion | Operation::Deletion);
            let gaps = cigar.runs().iter().filter(is_gap).count();
            // BLAST shows the reverse strand by counting the target backwards.
            let (target_from, target_to) = match alignment.strand {
                Strand::Forward => (alignment.target.start + 1, alignment.target.end),
                Strand::Reverse => (alignment.target.end, alignment.target.start + 1),
            };
            let searched = self.database.unwrap_or(target.letters.len());
            let chance = self.statistics.e_value(alignment.score, query.letters.len(), searched);
            write!(out, "{}\t{}\t{:.3}\t", query.name, target.name, 100.0 * alignment.identity())?;
            write!(out, "{}\t{}\t{gaps}\t", cigar.columns(), cigar.count(Operation::Unequal))?;
            write!(
                out,
                "{}\t{}\t{target_from}\t{target_to}\t",
                alignment.query.start + 1,
                alignment.query.end
            )?;
            writeln!(out, "{}\t{:.1}", e_value_text(chance), self.statistics.bit_score(alignment.score))?;
        }
        Ok(())
    }
}

/// Three digits, with BLAST's `0.0` for the vanishingly small. A very negative score overflows to infinity.
fn e_value_text(chance: f64) -> String {
    match chance {
        ..1e-180 => "0.0".into(),
        _ => format!("{:.2e}", chance.min(1e308)),
    }
}
