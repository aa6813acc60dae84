//! One line's CIGAR, bases and differences.

use std::fmt::Write;

use noodles_sam::alignment::record::cigar::Op;
use noodles_sam::alignment::record::cigar::op::Kind;
use wavetile::{Alignment, Operation, Strand, reverse_complement};

use crate::formats::sequences::Record;

/// BAM keeps the length of a run in 28 bits.
const MAX_RUN: usize = (1 << 28) - 1;

/// The query's bases and Phred qualities, along the target.
pub fn read_on(query: &Record, strand: Strand) -> (Vec<u8>, Vec<u8>) {
    let mut qualities = Vec::from_iter(query.qualities.iter().map(|quality| quality.saturating_sub(b'!')));
    let bases = match strand {
        Strand::Forward => query.letters.to_vec(),
        Strand::Reverse => {
            qualities.reverse();
            reverse_complement(&query.letters)
        }
    };
    (bases.into_iter().map(spell).collect(), qualities)
}

/// In upper case, with T for U and N for X.
fn spell(base: u8) -> u8 {
    match base.to_ascii_uppercase() {
        b'U' => b'T',
        b'X' => b'N',
        other => other,
    }
}

/// The query's letters that come before and after the alignment, along the target.
pub fn clips(query: &Record, alignment: &Alignment) -> [usize; 2] {
    let (start, end) = (alignment.query.start, query.letters.len() - alignment.query.end);
    if alignment.strand == Strand::Forward { [start, end] } else { [end, start] }
}

pub fn cigar(alignment: &Alignment, [before, after]: [usize; 2]) -> impl Iterator<Item = Op> {
    let kind = |operation| match operation {
        Operation::Equal => Kind::SequenceMatch,
        Operation::Unequal => Kind::SequenceMismatch,
        Operation::Insertion => Kind::Insertion,
        Operation::Deletion => Kind::Deletion,
    };
    let runs = alignment.cigar.runs().iter().flat_map(move |run| ops(kind(run.operation), run.length));
    ops(Kind::SoftClip, before).chain(runs).chain(ops(Kind::SoftClip, after))
}

/// None for a length of 0, and several for one too long for BAM.
fn ops(kind: Kind, length: usize) -> impl Iterator<Item = Op> {
    (0..length).step_by(MAX_RUN).map(move |start| Op::new(kind, MAX_RUN.min(length - start)))
}

/// The tags NM and MD, from the aligned `bases` and `reference`. To both, a pair differs unless it is the same one of
/// A, C, G and T.
pub fn differences(alignment: &Alignment, mut bases: &[u8], reference: &[u8]) -> (usize, String) {
    let (mut count, mut text, mut matches) = (0, String::new(), 0_usize);
    let mut reference = reference.iter().copied().map(spell);
    for run in alignment.cigar.runs() {
        let own = if run.operation == Operation::Deletion { 0 } else { run.length };
        let own = bases.split_off(..own).unwrap_or_default();
        match run.operation {
            Operation::Insertion => count += run.length,
            Operation::Deletion => {
                count += run.length;
                let _ = write!(text, "{}^", std::mem::take(&mut matches));
                text.extend(reference.by_ref().take(run.length).map(char::from));
            }
            Operation::Equal | Operation::Unequal => {
                for (&base, other) in own.iter().zip(&mut reference) {
                    if base == other && matches!(base, b'A' | b'C' | b'G' | b'T') {
                        matches += 1;
                    } else {
                        count += 1;
                        let _ = write!(text, "{}{}", std::mem::take(&mut matches), char::from(other));
                    }
                }
            }
        }
    }
    (count, text + &matches.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_too_long_for_bam_is_split() {
        let lengths: Vec<_> = ops(Kind::Deletion, 300_000_000).map(Op::len).collect();
        assert_eq!(lengths, [268_435_455, 31_564_545]);
    }
}
