//! Scores queries against each window of their targets, and shows those scores a group of queries at a time.

use super::located::Located;
use super::pair_set::{Layout, PairSet};
use super::part::{StrandsWanted, scores_by_strand};
use super::records::{Window, Windows};
use super::windows::cut_targets;
use crate::error::Result;
use crate::problems::align::alignment::Strand;
use crate::runtime::SolveContext;

/// Enough for several parts, so that a GPU's copies overlap its kernels.
const MOST_PAIRS_IN_A_GROUP: usize = 1 << 24;
/// A pair's scores, and their copy on the way out of a part, take a quarter of this.
const BUDGET_FOR_A_PAIR: usize = 64;

/// One query's scores.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub query: usize,
    strands: &'static [Strand],
    windows: &'a [Window],
    /// By window and strand.
    scores: &'a [[i32; 2]],
}

impl<'a> Row<'a> {
    /// A row for each run of windows to which `key` gives the same value, from their target's index.
    pub fn split_by(self, key: impl Fn(usize) -> usize) -> impl Iterator<Item = Self> {
        let mut rest = self.scores;
        self.windows.chunk_by(move |a, b| key(a.record) == key(b.record)).map(move |windows| {
            let scores;
            (scores, rest) = rest.split_at(windows.len());
            Self { windows, scores, ..self }
        })
    }

    /// The windows that score `floor` or more: target by target, strand by strand, and from the left.
    pub fn reaching(self, floor: i32) -> impl Iterator<Item = Located> + 'a {
        let on_strand = move |row: Self, (side, &strand): (usize, &Strand)| {
            let scored = row.windows.iter().zip(row.scores.iter().map(move |scores| scores[side]));
            scored.filter(move |&(_, score)| score >= floor).map(move |(window, score)| Located {
                query: row.query,
                target: window.record,
                strand,
                window: window.letters.clone(),
                score,
            })
        };
        self.split_by(|target| target).flat_map(move |row| {
            row.strands.iter().enumerate().flat_map(move |strand| on_strand(row, strand))
        })
    }

    /// The best window, if it scores `floor` or more.
    pub fn best(self, floor: i32) -> Option<Located> {
        let highest = self.scores.iter().fold(i32::MIN, |highest, &[one, other]| highest.max(one).max(other));
        (highest >= floor).then(|| self.reaching(highest).next())?
    }
}

/// Shows each query's row to `visit` once. The rows of one visit are in the queries' order.
pub(crate) fn scan(
    whole: &PairSet<'_>,
    context: &SolveContext<'_>,
    wanted: StrandsWanted,
    mut visit: impl FnMut(&[Row<'_>]) -> Result<()>,
) -> Result<()> {
    let (is_cross, classes) = (matches!(whole.layout, Layout::Cross), cut_targets(whole, context));
    let most_pairs = MOST_PAIRS_IN_A_GROUP.min(context.host_budget() / BUDGET_FOR_A_PAIR);
    let mut groups = Vec::new();
    for [own, others] in classes.iter().filter(|[_, others]| !others.is_empty()) {
        let together = if is_cross { (most_pairs / others.len()).max(1) } else { own.len() };
        groups.extend(own.chunks(own.len().div_ceil(own.len().div_ceil(together))).map(|own| {
            [
                Windows { records: whole.queries, windows: own },
                Windows { records: whole.targets, windows: others },
            ]
        }));
    }
    let sets = groups.iter().map(|[own, others]| whole.with_records([own, others]));
    let sets: Vec<_> = sets.collect::<Result<_>>()?;
    context.revise_cells(whole.cells, sets.iter().map(|set| set.cells).fold(0, u64::saturating_add));

    for (set, [own, others]) in sets.iter().zip(&groups) {
        let scores = scores_by_strand(set, context, wanted)?;
        let (strands, windows) = (whole.aligner.strands.each(), others.windows);
        let rows = if is_cross {
            let row = |(own, scores): (&Window, _)| Row { query: own.record, strands, windows, scores };
            Vec::from_iter(own.windows.iter().zip(scores.chunks(windows.len())).map(row))
        } else {
            let pairs = Row { query: 0, strands, windows, scores: &scores }.split_by(|pair| pair);
            Vec::from_iter(pairs.map(|row| Row { query: row.windows[0].record, ..row }))
        };
        visit(&rows)?;
    }
    Ok(())
}
