//! Scores pairs, and keeps of each only where its best alignment lies.

use std::cmp::Reverse;
use std::ops::Range;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::pair_set::{PairSet, Wanted};
use super::part::in_parts;
use super::records::Window;
use super::windows::Cut;
use crate::error::Result;
use crate::problems::align::alignment::{Score, Strand};
use crate::runtime::SolveContext;

/// A pair's score, and the first window of its target that attains it.
#[derive(Clone)]
pub(super) struct Located {
    pub target: usize,
    pub best: Score,
    pub window: Range<usize>,
}

impl Located {
    /// The best of one query's `scores` against the `windows` of each target.
    pub fn in_each_target<'a>(
        scores: &'a [Score],
        windows: &'a [Window],
        first_target: usize,
    ) -> impl Iterator<Item = Self> + 'a {
        let mut scores = scores.iter();
        windows.chunk_by(|a, b| a.record == b.record).filter_map(move |windows| {
            let located = |(window, &best): (&Window, _)| Self {
                target: first_target + window.record,
                best,
                window: window.letters.clone(),
            };
            windows.iter().zip(&mut scores).map(located).min_by_key(Self::rank)
        })
    }

    /// The lowest is the best.
    fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.best.score), self.target, self.best.strand == Strand::Reverse, self.window.start)
    }
}

/// The `top` best targets of each query, from the best. Only the scores of the parts in flight are ever held.
pub(super) fn best_targets(
    whole: &PairSet<'_>,
    context: &SolveContext<'_>,
    top: usize,
) -> Result<Vec<Vec<Located>>> {
    let (leaders, cut) = (Mutex::new(vec![Vec::new(); whole.queries.count()]), Cut::of(whole, context));
    let rank = |set: &PairSet<'_>| {
        in_parts(set, context, Wanted::Scores, |part| {
            let windows = Vec::from_iter(part.range.targets.clone().map(|target| set.targets.window(target)));
            let best_of = |row| best_of(Located::in_each_target(row, &windows, set.first_target), top);
            let scores = part.scores()?;
            let newcomers: Vec<_> = scores.par_chunks(windows.len()).map(best_of).collect();
            // Nothing calls into rayon under the lock, which could start the next part on this thread.
            let mut leaders = leaders.lock();
            for (query, mut more) in part.range.queries.clone().zip(newcomers) {
                let leaders = &mut leaders[set.queries.window(query).record];
                // The windows of a part's first and last targets may go on in other parts.
                for end in [&windows[0], &windows[windows.len() - 1]].into_iter().filter(|_| cut.is_some()) {
                    keep_one(set.first_target + end.record, [leaders, &mut more]);
                }
                merge(leaders, more, top);
            }
            Ok(())
        })
    };
    match &cut {
        Some(cut) => cut.sets(context)?.iter().try_for_each(|set| rank(set).map(drop))?,
        None => drop(rank(whole)?),
    }
    Ok(leaders.into_inner())
}

/// The best of one query's targets, which come in order.
fn best_of(targets: impl Iterator<Item = Located>, top: usize) -> Vec<Located> {
    let (mut best, mut to_beat) = (Vec::new(), i32::MIN);
    for located in targets {
        if located.best.score > to_beat {
            best.push(located);
            if best.len() / 2 > top {
                keep_best(&mut best, top);
                to_beat = best.last().map_or(i32::MAX, |last| last.best.score);
            }
        }
    }
    keep_best(&mut best, top);
    best.shrink_to_fit();
    best
}

/// If both `lists` have `target`, drops the worse.
fn keep_one(target: usize, mut lists: [&mut Vec<Located>; 2]) {
    if let [Some(first), Some(second)] =
        lists.each_ref().map(|list| list.iter().position(|located| located.target == target))
    {
        let worse = usize::from(lists[0][first].rank() < lists[1][second].rank());
        lists.each_mut()[worse].remove([first, second][worse]);
    }
}

/// The two share no target.
pub(super) fn merge(leaders: &mut Vec<Located>, more: Vec<Located>, top: usize) {
    if leaders.is_empty() {
        *leaders = more;
    } else {
        leaders.extend(more);
        keep_best(leaders, top);
    }
}

fn keep_best(targets: &mut Vec<Located>, top: usize) {
    // This sort is quick on runs that are in order already.
    targets.sort_by_key(Located::rank);
    targets.truncate(top);
}
