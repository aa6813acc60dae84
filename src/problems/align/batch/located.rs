//! One strand of a query against one window of a target.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::pair_set::{Layout, PairSet};
use super::part;
use super::records::Records;
use crate::error::Result;
use crate::problems::align::aligner::Aligner;
use crate::problems::align::alignment::{Alignment, Score, Strand};
use crate::runtime::SolveContext;

/// The queries and the targets.
pub(crate) type Sides<'a> = [&'a dyn Records; 2];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Located {
    pub query: usize,
    pub target: usize,
    pub strand: Strand,
    pub window: Range<usize>,
    /// That of the best alignment in the window.
    pub score: i32,
}

impl Located {
    /// The lowest is the best. Of the windows that attain a score, the first holds the alignment that ends first.
    pub fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.score), self.target, self.strand, self.query, self.window.start)
    }
}

/// The score in each window, whatever it was said to be.
pub(crate) fn score_located<'a>(
    context: &SolveContext<'_>,
    aligner: &Aligner,
    sides: Sides<'_>,
    located: impl Iterator<Item = &'a Located>,
) -> Result<Vec<Score>> {
    solve(context, aligner, sides, located, part::scores)
}

/// The alignment in each window, with its place in the whole target.
pub(crate) fn trace_located<'a>(
    context: &SolveContext<'_>,
    aligner: &Aligner,
    sides: Sides<'_>,
    located: impl Iterator<Item = &'a Located> + Clone,
) -> Result<Vec<Alignment>> {
    let mut alignments = solve(context, aligner, sides, located.clone(), part::alignments)?;
    for (Alignment { target, .. }, Located { window, .. }) in alignments.iter_mut().zip(located) {
        *target = window.start + target.start..window.start + target.end;
    }
    Ok(alignments)
}

fn solve<'a, T: Send>(
    context: &SolveContext<'_>,
    aligner: &Aligner,
    sides: Sides<'_>,
    located: impl Iterator<Item = &'a Located>,
    answer: fn(&PairSet<'_>, &SolveContext<'_>) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let (queries, windows, strands): (Vec<_>, Vec<_>, Vec<Strand>) = located
        .map(|Located { query, target, strand, window, .. }| {
            (sides[0].letters(*query), &sides[1].letters(*target)[window.clone()], strand)
        })
        .collect();
    let (queries, windows) = (&queries[..], &windows[..]);
    let set = PairSet::new(aligner, [&queries, &windows], Layout::Stranded(&strands))?;
    answer(&set, &context.without_counting())
}
