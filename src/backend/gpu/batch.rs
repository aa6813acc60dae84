//! Many small alignments in one launch.

use super::Queue;
use crate::Result;
use crate::grid::Monitor;
use crate::problems::align::batch::{Batch, REDO, Traced};

/// Each pair's score, in the pairing's order, or [`REDO`].
pub(crate) fn score_batch(_: &mut Queue, batch: &Batch<'_>, _budget: usize, _: &Monitor) -> Result<Vec<i32>> {
    Ok(vec![REDO; batch.len()])
}

/// Each listed pair's alignment, or `None` where the caller must solve it singly.
pub(crate) fn trace_batch(
    _: &mut Queue,
    batch: &Batch<'_>,
    _budget: usize,
    _: &Monitor,
) -> Result<Vec<Option<Traced>>> {
    Ok((0..batch.len()).map(|_| None).collect())
}
