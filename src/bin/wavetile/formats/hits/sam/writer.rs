//! SAM 1.6: a line for each placed hit, or one unmapped line for a query that has none.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};

use anyhow::{Result, ensure};
use wavetile::{Alignment, Alphabet, Operation, Run, Scoring, Strand, reverse_complement};

use super::hit::{Hit, edits, placed};
use crate::formats::sequences::Record;
use crate::process::exit::UsageError;

const UNMAPPED: u16 = 0x4;
const REVERSE: u16 = 0x10;
const SECONDARY: u16 = 0x100;
const UNKNOWN_QUALITY: u8 = 255;

const MAX_QUERY_NAME: usize = 254;
const MAX_LETTERS: usize = i32::MAX as usize;
/// BAM keeps the length of a run in 28 bits.
const MAX_RUN: usize = (1 << 28) - 1;

#[derive(Default)]
pub struct Sam {
    /// The header's `@SQ` lines, held back until every target has proved fit for SAM.
    references: Vec<u8>,
    /// For each name, the number of the first target to have it, and a digest of that one's letters.
    first_with_name: HashMap<String, (usize, u64)>,
    declared: usize,
}

impl Sam {
    pub fn new(scoring: &Scoring) -> Result<Self> {
        let alphabet = scoring.alphabet();
        ensure!(
            alphabet == Alphabet::Dna,
            UsageError(format!(
                "SAM holds only DNA, and the sequences are read as {alphabet}; try --format paf"
            ))
        );
        Ok(Self::default())
    }

    pub fn declare(&mut self, targets: &[Record]) -> Result<()> {
        // SAM has no empty reference, and no hit is placed on one.
        for (number, target) in
            (self.declared + 1..).zip(targets).filter(|(_, target)| !target.letters.is_empty())
        {
            check_length(target)?;
            let (name, letters) = (target_name(target), digest(&target.letters));
            let &mut (first, first_letters) =
                self.first_with_name.entry(name.to_string()).or_insert((number, letters));
            if first == number {
                writeln!(self.references, "@SQ\tSN:{name}\tLN:{}", target.letters.len())?;
            }
            ensure!(
                letters == first_letters,
                "targets {first} and {number} differ but are both called {name}, which SAM cannot hold; \
                 rename one, or try --format paf"
            );
        }
        self.declared += targets.len();
        Ok(())
    }

    pub fn write_header(&mut self, out: &mut dyn Write) -> Result<()> {
        out.write_all(b"@HD\tVN:1.6\tSO:unsorted\tGO:query\n")?;
        out.write_all(&std::mem::take(self).references)?;
        Ok(writeln!(out, "@PG\tID:wavetile\tPN:wavetile\tVN:{}", env!("CARGO_PKG_VERSION"))?)
    }

    pub fn write(&self, out: &mut dyn Write, query: &Record, hits: &[Hit]) -> Result<()> {
        check_length(query)?;
        let name = query_name(query)?;
        let best = placed(hits).enumerate().min_by_key(|(_, (_, alignment))| Reverse(alignment.score));
        let Some((primary, _)) = best else {
            write!(out, "{name}\t{UNMAPPED}\t*\t0\t0\t*")?;
            Read::new(query, Strand::Forward).write(out)?;
            return Ok(writeln!(out)?);
        };
        for (index, (target, alignment)) in placed(hits).enumerate() {
            let (start, end) = (alignment.query.start, query.letters.len() - alignment.query.end);
            let (strand_flag, clips) = match alignment.strand {
                Strand::Forward => (0, [start, end]),
                Strand::Reverse => (REVERSE, [end, start]),
            };
            let flags = strand_flag | if index == primary { 0 } else { SECONDARY };
            let position = alignment.target.start + 1;
            write!(out, "{name}\t{flags}\t{}\t{position}\t{UNKNOWN_QUALITY}\t", target_name(target))?;
            write_run(out, clips[0], 'S')?;
            alignment.cigar.runs().iter().try_for_each(|run| write_run(out, run.length, run.operation))?;
            write_run(out, clips[1], 'S')?;
            let read = Read::new(query, alignment.strand);
            read.write(out)?;
            let differences =
                edits(alignment) + ambiguous_matches(alignment, &read.bases[clips[0]..], target);
            writeln!(out, "\tNM:i:{differences}\tAS:i:{}", alignment.score)?;
        }
        Ok(())
    }
}

/// A query as SAM spells it: along the target, in upper case, with T for U and N for X.
struct Read {
    bases: Vec<u8>,
    qualities: Vec<u8>,
}

impl Read {
    fn new(query: &Record, strand: Strand) -> Self {
        let (mut bases, qualities) = match strand {
            Strand::Forward => (query.letters.to_vec(), query.qualities.clone()),
            Strand::Reverse => {
                (reverse_complement(&query.letters), query.qualities.iter().rev().copied().collect())
            }
        };
        for base in &mut bases {
            *base = match base.to_ascii_uppercase() {
                b'U' => b'T',
                b'X' => b'N',
                other => other,
            };
        }
        Self { bases, qualities }
    }

    /// The five columns after the CIGAR: no mate, then bases and qualities.
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(b"\t*\t0\t0")?;
        for column in [&self.bases, &self.qualities] {
            out.write_all(b"\t")?;
            out.write_all(if column.is_empty() { b"*" } else { column })?;
        }
        Ok(())
    }
}

/// Writes nothing for a length of 0, and several runs for one too long for BAM.
fn write_run(out: &mut dyn Write, length: usize, operation: impl std::fmt::Display) -> io::Result<()> {
    (0..length)
        .step_by(MAX_RUN)
        .try_for_each(|start| write!(out, "{}{operation}", MAX_RUN.min(length - start)))
}

/// NM counts a column as a difference if either letter is not A, C, G or T, whatever the other is.
fn ambiguous_matches(alignment: &Alignment, bases: &[u8], target: &Record) -> usize {
    let is_ambiguous = |letter: &u8| !matches!(letter.to_ascii_uppercase(), b'A' | b'C' | b'G' | b'T' | b'U');
    let (mut count, mut i, mut j) = (0, 0, alignment.target.start);
    for &Run { operation, length } in alignment.cigar.runs() {
        if operation == Operation::Equal {
            let columns = bases[i..i + length].iter().zip(&target.letters[j..]);
            count +=
                columns.filter(|(base, reference)| is_ambiguous(base) || is_ambiguous(reference)).count();
        }
        i += if operation == Operation::Deletion { 0 } else { length };
        j += if operation == Operation::Insertion { 0 } else { length };
    }
    count
}

/// Case makes no difference to it.
fn digest(letters: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    letters.chunks(1 << 12).for_each(|piece| hasher.write(&piece.to_ascii_uppercase()));
    hasher.finish()
}

fn check_length(record: &Record) -> Result<()> {
    ensure!(record.letters.len() <= MAX_LETTERS, "{} is too long for SAM; try --format paf", record.name);
    Ok(())
}

fn query_name(query: &Record) -> Result<Cow<'_, str>> {
    let name = percent_encode(&query.name, |_, byte| byte == b'@' || query.name == "*");
    ensure!(
        name.len() <= MAX_QUERY_NAME,
        "SAM allows a query's name {MAX_QUERY_NAME} characters, and {name:.40}... has {}; try --format paf",
        name.len()
    );
    Ok(name)
}

fn target_name(target: &Record) -> Cow<'_, str> {
    percent_encode(&target.name, |index, byte| {
        br#"\,"`'()[]{}<>"#.contains(&byte) || (index == 0 && b"*=".contains(&byte))
    })
}

/// Spells as `%XX` what is forbidden at its index, and all but printable ASCII.
fn percent_encode(name: &str, forbidden: impl Fn(usize, u8) -> bool) -> Cow<'_, str> {
    let is_allowed = |(index, byte): (usize, u8)| byte.is_ascii_graphic() && !forbidden(index, byte);
    if name.bytes().enumerate().all(is_allowed) {
        return name.into();
    }
    let spell = |(index, byte)| match is_allowed((index, byte)) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    name.bytes().enumerate().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_too_long_for_bam_is_split() {
        let mut cigar = Vec::new();
        write_run(&mut cigar, 300_000_000, Operation::Deletion).unwrap();
        assert_eq!(cigar, b"268435455D31564545D");
    }
}
