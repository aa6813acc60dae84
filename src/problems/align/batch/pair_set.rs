//! All the pairs of one call: their checks, and the parts in which they are solved.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::records::Records;
use super::solve::Placement;
use crate::error::{Error, Result};
use crate::grid::Rect;
use crate::grid::batch::cut;
use crate::problems::align::aligner::Aligner;
use crate::problems::align::alignment::Strand;
use crate::rules::align::LONGEST_IN_LANES;
use crate::runtime::{BatchSize, SolveContext};

/// The most letters in a part.
const PART_LETTERS: usize = 128 << 20;
/// A set is cut this finely, but no more, just so that its copies and kernels overlap. A launch of fewer cells
/// ends with most of the card waiting for its longest pairs.
const FEWEST_PART_CELLS: u64 = 100_000_000_000;
/// With fewer cells than this for each letter, a GPU waits for the host.
const CELLS_FOR_A_LETTER: u64 = 500;
/// Each thread then takes parts so small that their memory is reused, and not faulted in anew.
const SMALL_PART_LETTERS: usize = 8 << 20;
const MOST_PARTS_ON_GPU: usize = 16;
/// One thread cuts this many pairs into parts.
const PAIRS_IN_A_CUT: usize = 1 << 19;
/// The most bytes of answers and bookkeeping in a part.
const PART_BYTES: usize = 512 << 20;
/// A part may take this many bytes for letters, and as many for answers, whatever the budget.
const SMALLEST_PART: usize = 1 << 13;
/// Threads share records and answers out no more finely than this.
pub(super) const GRAIN: usize = 1 << 12;

#[derive(Clone, Copy)]
pub(crate) enum Layout<'a> {
    /// Every query against every target, query by query.
    Cross,
    /// The i-th query against the i-th target.
    Paired,
    /// The same, each on a strand that is known.
    Stranded(&'a [Strand]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Scores,
    Alignments,
}

pub(crate) struct PairSet<'a> {
    pub aligner: &'a Aligner,
    pub queries: &'a dyn Records,
    pub targets: &'a dyn Records,
    pub layout: Layout<'a>,
    /// Over all strands.
    pub cells: u64,
    /// Of those, the ones in pairs that are too long for lanes. How many of them can be skipped is not known yet.
    chained_cells: u64,
    pub longest_target: usize,
    letters: [usize; 2],
}

/// The queries and targets of one part.
#[derive(Clone)]
pub(super) struct PartRange {
    pub queries: Range<usize>,
    pub targets: Range<usize>,
}

impl<'a> PairSet<'a> {
    /// Refuses all that can be told from the lengths. Letters are checked as they are encoded.
    pub fn new(
        aligner: &'a Aligner,
        [queries, targets]: [&'a dyn Records; 2],
        layout: Layout<'a>,
    ) -> Result<Self> {
        aligner.check()?;
        let (rows, columns) = (Lengths::of(queries), Lengths::of(targets));
        let longest_target = columns.longest.map_or(0, |(length, _)| length);
        let letters = [rows.total, columns.total];
        let set =
            Self { aligner, queries, targets, layout, cells: 0, chained_cells: 0, longest_target, letters };
        let longest_pair = rows
            .longest
            .zip(columns.longest)
            .map_or(Ok(()), |((_, query), (_, target))| set.validate_range((query.0, target.0)));
        let cells = match layout {
            Layout::Cross => longest_pair
                .map(|()| [cells_of(rows.total, columns.total), cells_of(rows.long, columns.long)])?,
            Layout::Paired | Layout::Stranded(_) => set.check_pairs(longest_pair.is_ok())?,
        };
        let [cells, chained_cells] = cells.map(|cells| cells.saturating_mul(set.strands() as u64));
        Ok(Self { cells, chained_cells, ..set })
    }

    /// Makes its cells those of the whole call.
    pub fn counted(self, context: &SolveContext<'_>) -> Self {
        context.count(self.cells);
        self
    }

    /// The same job for other records.
    pub(super) fn with_records(&self, records: [&'a dyn Records; 2]) -> Result<Self> {
        Self::new(self.aligner, records, self.layout)
    }

    /// Returns the cells of one strand: all, and those that are chained.
    fn check_pairs(&self, all_in_range: bool) -> Result<[u64; 2]> {
        let (queries, targets) = (self.queries.count(), self.targets.count());
        if queries != targets {
            return Err(Error::invalid(format!(
                "pairs need as many queries as targets, not {queries} and {targets}"
            )));
        }
        if !all_in_range {
            (0..queries).try_for_each(|index| self.validate_range((index, index)))?;
        }
        let of_pair = |index| {
            let (rows, columns) = (self.queries.letters(index).len(), self.targets.letters(index).len());
            let cells = cells_of(rows, columns);
            [cells, if rows.min(columns) > LONGEST_IN_LANES { cells } else { 0 }]
        };
        let add = |a: [u64; 2], b: [u64; 2]| [a[0].saturating_add(b[0]), a[1].saturating_add(b[1])];
        Ok((0..queries).into_par_iter().with_min_len(GRAIN).map(of_pair).reduce(|| [0; 2], add))
    }

    fn validate_range(&self, (query, target): (usize, usize)) -> Result<()> {
        let (rows, columns) = (self.queries.letters(query).len(), self.targets.letters(target).len());
        (self.aligner.scoring.validate_range(rows, columns, self.aligner.mode))
            .map_err(|error| error.among(Some(query), Some(target)))
    }

    /// How many strands each pair is tried on.
    pub fn strands(&self) -> usize {
        match self.layout {
            Layout::Cross | Layout::Paired => self.aligner.strands.each().len(),
            Layout::Stranded(_) => 1,
        }
    }

    pub fn pairs(&self) -> usize {
        match self.layout {
            Layout::Cross => self.queries.count().saturating_mul(self.targets.count()),
            Layout::Paired | Layout::Stranded(_) => self.queries.count(),
        }
    }

    pub(super) fn placement(&self, context: &SolveContext<'_>, wanted: Wanted) -> Placement {
        if self.pairs() <= 1 {
            return Placement::Lone;
        }
        let size = self.size(wanted, self.cells - self.chained_cells);
        if context.expects_gpu_for_batches(size) { Placement::Gpu } else { Placement::Host }
    }

    /// Of the pairs that have so many of its `cells`.
    pub(super) fn size(&self, wanted: Wanted, cells: u64) -> BatchSize {
        let ([rows, columns], cells) = (self.letters.map(|letters| letters as f64), cells as f64);
        // A traceback is as long as the shorter sequence, or so.
        let steps = match (wanted, self.layout) {
            (Wanted::Scores, _) => 0.0,
            (_, Layout::Cross) => {
                (rows * self.targets.count() as f64).min(columns * self.queries.count() as f64)
            }
            _ => rows.min(columns),
        };
        let size =
            BatchSize { cells, letters: rows + columns, steps: steps * cells / self.cells.max(1) as f64 };
        size.under(&self.aligner.scoring, self.aligner.mode, rows / self.queries.count() as f64)
    }

    /// How many are under way at once. While the card runs one, the host encodes or decodes the others.
    pub(super) fn parts_on_gpu(&self, budget: usize) -> usize {
        let threads = if self.is_host_bound() { rayon::current_num_threads() } else { 1 };
        threads.min(budget / (4 * SMALL_PART_LETTERS)).clamp(2, MOST_PARTS_ON_GPU)
    }

    /// Whether the host takes longer to prepare these pairs than a GPU takes to solve them.
    fn is_host_bound(&self) -> bool {
        let letters = self.letters.iter().sum::<usize>() as u64;
        !matches!(self.layout, Layout::Cross) && self.cells / CELLS_FOR_A_LETTER < letters
    }

    /// Parts come by their queries, and then by their targets.
    pub(super) fn ranges(&self, budget: usize, workers: usize, wanted: Wanted) -> Vec<PartRange> {
        let room = (budget / workers / 4).max(SMALLEST_PART);
        let bytes_per_pair = self.strands() * if wanted == Wanted::Scores { 32 } else { 512 };
        let (pairs, mut letters) = (room.min(PART_BYTES) / bytes_per_pair, room.min(PART_LETTERS));
        if workers > 1 && self.is_host_bound() {
            letters = letters.min(SMALL_PART_LETTERS);
        } else if workers > 1 {
            let parts = (self.cells / FEWEST_PART_CELLS).clamp(1, 2 * workers as u64 - 1) as usize;
            // With a little to spare, so that no sliver is left over.
            letters = letters.min((self.letters.iter().sum::<usize>() / parts / 16 * 17).max(SMALLEST_PART));
        }
        let rows = |index| self.strands() * self.queries.letters(index).len();
        let columns = |index| self.targets.letters(index).len();
        let Layout::Cross = self.layout else {
            let count = self.queries.count();
            let from = |first: usize| {
                let weight = |index| rows(first + index) + columns(first + index);
                cut(PAIRS_IN_A_CUT.min(count - first), pairs, letters, weight)
                    .into_iter()
                    .map(move |range| first + range.start..first + range.end)
            };
            let ranges = (0..count).into_par_iter().step_by(PAIRS_IN_A_CUT).flat_map_iter(from);
            return ranges.map(|range| PartRange { queries: range.clone(), targets: range }).collect();
        };
        // Room for several queries, so that encoding the targets is a small share of a part's time.
        let targets = cut(self.targets.count(), pairs / self.queries.count().clamp(1, 8), letters, columns);
        let widest = targets.iter().map(Range::len).max().unwrap_or(1);
        (cut(self.queries.count(), pairs / widest, letters, rows).into_iter())
            .flat_map(|queries| {
                targets
                    .iter()
                    .map(move |targets| PartRange { queries: queries.clone(), targets: targets.clone() })
            })
            .collect()
    }
}

fn cells_of(rows: usize, columns: usize) -> u64 {
    Rect::whole(rows, columns).cells()
}

#[derive(Default)]
struct Lengths {
    total: usize,
    /// In the records that are too long for lanes.
    long: usize,
    /// The length and the index of the first of the longest.
    longest: Option<(usize, Reverse<usize>)>,
}

impl Lengths {
    fn of(records: &dyn Records) -> Self {
        let of_one = |index| {
            let length = records.letters(index).len();
            Self {
                total: length,
                long: if length > LONGEST_IN_LANES { length } else { 0 },
                longest: Some((length, Reverse(index))),
            }
        };
        (0..records.count()).into_par_iter().with_min_len(GRAIN).map(of_one).reduce(Self::default, |a, b| {
            Self {
                total: a.total.saturating_add(b.total),
                long: a.long.saturating_add(b.long),
                longest: a.longest.max(b.longest),
            }
        })
    }
}
