//! An alignment as a kernel's traceback writes it.

use crate::backend::gpu::params::Trace;
use crate::rules::align::{Affine, Cigar, Operation, Traced};

pub(super) const OPERATIONS_PER_WORD: usize = 16;

/// `operations` are two bits each, from the alignment's end backwards.
pub(super) fn unpack(rule: &Affine<'_>, score: i32, trace: &Trace, operations: &[u32]) -> Traced {
    // `None` is a pair whose letters the kernel has not settled.
    let same_codes = (!rule.scoring.has_wildcards()).then_some(Operation::Equal);
    let by_code = [same_codes, None, Some(Operation::Insertion), Some(Operation::Deletion)];
    let point = |row: i32, column: i32| (row as usize, column as usize);
    let (start, end) =
        (point(trace.query_start, trace.target_start), point(trace.query_end, trace.target_end));
    let (mut reversed, (mut i, mut j)) = (Cigar::default(), end);
    let (mut done, count) = (0, trace.operations as usize);
    while done < count {
        let place = done % OPERATIONS_PER_WORD;
        let word = operations[done / OPERATIONS_PER_WORD] >> (2 * place);
        let alike = (word ^ ((word & 3) * 0x5555_5555)).trailing_zeros() as usize / 2;
        let (operation, length) =
            (by_code[word as usize & 3], alike.min(OPERATIONS_PER_WORD - place).min(count - done));
        match operation {
            Some(operation) => reversed.push(operation, length),
            None => (1..=length).for_each(|back| {
                reversed.push(rule.scoring.operation(rule.query[i - back], rule.target[j - back]), 1)
            }),
        }
        i -= if operation == Some(Operation::Deletion) { 0 } else { length };
        j -= if operation == Some(Operation::Insertion) { 0 } else { length };
        done += length;
    }
    Traced::new(rule.mode, score, start, end, reversed)
}
