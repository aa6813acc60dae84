//! A set of pairs, as the workers of a team and a checkpoint see it.

use std::ops::Range;

use super::pair_set::{Layout, PairSet, Wanted};
use super::records::{Records, Subset};
use crate::error::Result;
use crate::grid::{Encodable, Rect, try_collect};
use crate::runtime::{Key, SolveContext, Workload};

impl Layout<'_> {
    /// The pairs of these records, each with `factor` cells for a pair of letters. `length` gives a record's letters from
    /// its side, 0 or 1, and its index.
    pub fn workload(
        self,
        counts: [usize; 2],
        length: impl Fn(usize, usize) -> usize,
        factor: u64,
    ) -> Workload {
        let lengths =
            |side: usize| (0..counts[side]).map(|index| length(side, index)).collect::<Vec<_>>().into_iter();
        match self {
            Self::Cross => Workload::crossed(lengths(0), lengths(1), factor),
            _ => Workload::listed(lengths(0).zip(lengths(1)).map(|(a, b)| a.saturating_mul(b)), factor),
        }
    }

    /// The queries and the targets of a `part` of that workload.
    pub fn sides_of(self, part: &Rect) -> [Range<usize>; 2] {
        [&part.rows, if matches!(self, Self::Cross) { &part.columns } else { &part.rows }].map(Range::clone)
    }
}

/// Has `solve` answer for each pair of `set`, a share at a time if there is a team. `name` tells its answers from others.
pub(super) fn spread<T: Encodable>(
    set: &PairSet<'_>,
    context: &SolveContext<'_>,
    (name, wanted): (&str, Wanted),
    solve: impl Fn(&PairSet<'_>, &SolveContext<'_>) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    if !context.shares(set.cells) || set.pairs() == 1 {
        return solve(set, context);
    }
    let (sides, layout) = ([set.queries, set.targets], set.layout);
    let length = |side: usize, index| sides[side].letters(index).len();
    let load = layout.workload(sides.map(Records::count), length, set.strands() as u64);
    let key = || {
        let letters = sides.map(|side| Key::of_each((0..side.count()).map(|index| side.letters(index))));
        let strands = if let Layout::Stranded(strands) = layout { strands } else { &[] };
        Key::of(&(name, set.aligner.key(), letters, matches!(layout, Layout::Cross), strands))
    };
    let solve_part = |context: &SolveContext<'_>, part: &Rect| {
        let [queries, targets] = layout.sides_of(part);
        let layout =
            if let Layout::Stranded(all) = layout { Layout::Stranded(&all[queries.clone()]) } else { layout };
        let records = [Subset(set.queries, queries), Subset(set.targets, targets)];
        solve(&PairSet::new(set.aligner, [&records[0], &records[1]], layout)?, context)
    };

    let (mut all, width) = (try_collect((0..set.pairs()).map(|_| None))?, set.pairs() / set.queries.count());
    let estimate = context.estimate_batches(set.size(wanted, set.cells));
    context.spread(&load, estimate, key, &solve_part, &mut |part, answers| {
        let places = part.rows.flat_map(|row| part.columns.clone().map(move |column| row * width + column));
        places.zip(answers).for_each(|(place, answer)| all[place] = Some(answer));
        Ok(())
    })?;
    Ok(all.into_iter().map(|answer| answer.expect("the parts cover the set")).collect())
}
