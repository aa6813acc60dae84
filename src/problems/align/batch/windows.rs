//! Cuts a long target into windows, which fill lanes and blocks as a database of short targets would.
//!
//! Neighbours overlap by the most target letters that a best alignment can span. So the first window that attains a
//! pair's score holds the alignment that ends first, and all that tie with it there, and traces the same path.

use std::collections::BTreeMap;

use super::pair_set::{Layout, PairSet};
use super::records::Window;
use crate::problems::align::aligner::Aligner;
use crate::rules::align::Mode;
use crate::runtime::{Backend, SolveContext};

/// Short enough for lanes on every back end.
const SHORTEST_WINDOW: usize = 4096;
/// So at most a seventh more cells are computed.
const OVERLAPS_IN_A_WINDOW: usize = 8;
/// A target stays whole unless it is longer than so many windows.
const FEWEST_WINDOWS: usize = 4;

/// Whether some target may be long enough to cut. The reference cuts none, so that it checks the cutting too.
pub(super) fn may_be_cut(set: &PairSet<'_>, context: &SolveContext<'_>) -> bool {
    let overlap_for = |query| longest_span(set.aligner, set.queries.letters(query).len(), i32::MIN);
    context.backend() != Backend::Reference
        && set.longest_target > FEWEST_WINDOWS * SHORTEST_WINDOW
        && (0..set.queries.count())
            .filter_map(overlap_for)
            .any(|overlap| window_length(overlap, set.longest_target).is_some())
}

/// Queries and windows of their targets, in sets of the same layout that together stand for the `whole`.
pub(super) fn cut_targets(whole: &PairSet<'_>, context: &SolveContext<'_>) -> Vec<[Vec<Window>; 2]> {
    let PairSet { aligner, queries, targets, longest_target, .. } = *whole;
    let cuts = may_be_cut(whole, context);
    let overlap_for = |query| cuts.then(|| longest_span(aligner, queries.letters(query).len(), i32::MIN))?;
    let Layout::Cross = whole.layout else {
        let pairs = (0..queries.count()).flat_map(|pair| {
            split(targets.window(pair), overlap_for(pair)).map(move |window| (queries.window(pair), window))
        });
        return vec![pairs.unzip().into()];
    };
    // Queries that need windows of about one length share them.
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for query in 0..queries.count() {
        let class = overlap_for(query)
            .and_then(|overlap| window_length(overlap, longest_target))
            .map(|length| (length - 1).ilog2());
        classes.entry(class).or_default().push(queries.window(query));
    }
    let with_windows = |(class, own): (Option<u32>, Vec<Window>)| {
        let overlap = class.and(own.iter().filter_map(|query| overlap_for(query.record)).max());
        [own, (0..targets.count()).flat_map(|target| split(targets.window(target), overlap)).collect()]
    };
    classes.into_iter().map(with_windows).collect()
}

/// The most target letters in an alignment of a query of so many `letters`, if it scores `floor` or more and is the
/// best in some stretch of its target. `None` if there is no limit.
///
/// Its deletions cost no more than its pairs can earn over the floor. They also leave it above the score of 0 in local
/// mode, and above that of the query as one gap in infix mode.
pub(crate) fn longest_span(aligner: &Aligner, letters: usize, floor: i32) -> Option<usize> {
    let scoring = &aligner.scoring;
    let (gain, extend) = (scoring.best_pair().max(0) as usize, scoring.gaps().lower_bound().extend as usize);
    let earned = letters.checked_mul(gain)?;
    let spare = match aligner.mode {
        Mode::Local => earned,
        Mode::Infix => letters.checked_mul(gain + extend)?,
        Mode::Global | Mode::Overlap => return None,
    };
    spare.min(earned.saturating_sub_signed(floor as isize)).checked_div(extend)?.checked_add(letters)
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
