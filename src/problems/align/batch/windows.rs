//! Cuts a long target into windows, which fill lanes and blocks as a database of short targets would.
//!
//! Neighbours overlap by the most target letters that a best alignment can span. So the first window that attains a
//! pair's score holds the alignment that ends first, and all that tie with it there, and traces the same path.

use std::collections::BTreeMap;

use super::pair_set::{Layout, PairSet};
use super::records::{Window, Windows};
use crate::error::Result;
use crate::problems::align::aligner::Aligner;
use crate::rules::align::Mode;
use crate::runtime::{Backend, SolveContext};

/// Short enough for lanes on every back end.
const SHORTEST_WINDOW: usize = 4096;
/// So at most a seventh more cells are computed.
const OVERLAPS_IN_A_WINDOW: usize = 8;
/// A target stays whole unless it is longer than so many windows.
const FEWEST_WINDOWS: usize = 4;

/// Queries and windows of their targets, in sets that together stand for a whole one.
pub(super) struct Cut<'a> {
    whole: &'a PairSet<'a>,
    sets: Vec<[Windows<'a>; 2]>,
}

impl<'a> Cut<'a> {
    /// `None` if no target is long. The reference cuts none, so that it checks the cutting too.
    pub fn of(whole: &'a PairSet<'a>, context: &SolveContext<'_>) -> Option<Self> {
        let PairSet { aligner, queries, targets, layout, longest_target, .. } = *whole;
        if context.backend() == Backend::Reference || longest_target <= FEWEST_WINDOWS * SHORTEST_WINDOW {
            return None;
        }
        let overlap_for = |query| longest_span(aligner, queries.letters(query).len());
        let set = |own, others| {
            [Windows { records: queries, windows: own }, Windows { records: targets, windows: others }]
        };
        let mut sets = Vec::new();
        if let Layout::Cross = layout {
            // Queries that need windows of about one length share them.
            let mut classes = BTreeMap::<_, Vec<_>>::new();
            for query in 0..queries.count() {
                let class = overlap_for(query)
                    .and_then(|overlap| window_length(overlap, longest_target))
                    .map(|length| (length - 1).ilog2());
                classes.entry(class).or_default().push(queries.window(query));
            }
            for (class, own) in classes {
                let overlap = class.and(own.iter().filter_map(|query| overlap_for(query.record)).max());
                sets.push(set(
                    own,
                    (0..targets.count()).flat_map(|target| split(targets.window(target), overlap)).collect(),
                ));
            }
        } else {
            let pairs = (0..queries.count()).flat_map(|pair| {
                split(targets.window(pair), overlap_for(pair))
                    .map(move |window| (queries.window(pair), window))
            });
            let (own, others) = pairs.unzip();
            sets.push(set(own, others));
        }
        sets.iter().any(|[_, others]| others.windows.len() > targets.count()).then_some(Self { whole, sets })
    }

    /// The sets, whose cells `context` now expects in place of the whole one's.
    pub fn sets(&self, context: &SolveContext<'_>) -> Result<Vec<PairSet<'_>>> {
        let PairSet { aligner, layout, first_target, cells, .. } = *self.whole;
        let sets =
            self.sets.iter().map(|[own, others]| PairSet::new(aligner, [own, others], layout, first_target));
        let sets: Vec<_> = sets.collect::<Result<_>>()?;
        context.revise_cells(cells, sets.iter().map(|set| set.cells).fold(0, u64::saturating_add));
        Ok(sets)
    }
}

/// The most target letters in a best alignment of a query of so many `letters`, if there is a limit.
///
/// Its deletions cost no more than its pairs can earn: in local mode over a score of 0, and in infix mode over that of
/// the query as one gap.
fn longest_span(aligner: &Aligner, letters: usize) -> Option<usize> {
    let (gain, extend) =
        (aligner.scoring.best_pair().max(0) as usize, aligner.scoring.gap_costs().extend as usize);
    let earned = match aligner.mode {
        Mode::Local => letters.checked_mul(gain),
        Mode::Infix => letters.checked_mul(gain + extend),
        Mode::Global | Mode::Overlap => None,
    };
    earned?.checked_div(extend)?.checked_add(letters)
}

/// `None` if a target of so many `letters` stays whole.
fn window_length(overlap: usize, letters: usize) -> Option<usize> {
    Some(SHORTEST_WINDOW.max(overlap.saturating_mul(OVERLAPS_IN_A_WINDOW)))
        .filter(|&length| length < letters / FEWEST_WINDOWS)
}

fn split(Window { record, letters }: Window, overlap: Option<usize>) -> impl Iterator<Item = Window> {
    let cut = overlap.and_then(|overlap| Some((window_length(overlap, letters.end)?, overlap)));
    let (length, overlap) = cut.unwrap_or((letters.end.max(1), 0));
    let starts = (0..(letters.end - overlap).max(1)).step_by(length - overlap);
    starts.map(move |start| Window { record, letters: start..letters.end.min(start + length) })
}
