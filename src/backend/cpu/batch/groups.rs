//! Sorts a batch's pairs into groups of similar size, one pair to a lane.

use std::cmp::Reverse;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::{Simd, SimdBase, SimdInt};
use rayon::prelude::*;

use super::myers::score_in_words;
use super::profile::{Pages, Profile};
use super::uniform::{Letters, Uniform};
use super::walker::{LaneWalker, Narrow};
use crate::backend::cpu::level::with_simd;
use crate::backend::cpu::processor::Cpu;
use crate::error::Result;
use crate::grid::Monitor;
use crate::grid::batch::Pairing;
use crate::rules::align::{Batch, DECLINED, LONGEST_IN_LANES, Mode, with_pieces};

/// A group's column stays in the second-level cache up to here, and taller strips serve the striped chain well.
const MOST_ROWS: usize = LONGEST_IN_LANES;
const MOST_COLUMNS: usize = 1 << 15;
/// This many sort into groups with little padding.
const PLENTY_OF_TARGETS: usize = 1024;
/// What setting up a single pair costs, as a number of its cells.
const CELLS_OF_SET_UP: usize = 30_000;
/// A group of this many cells is too brief to hold up other threads.
const BRIEF_GROUP: usize = 1 << 24;
/// Bytes are tried for local scores if they hold this many of the best pair. Unrelated sequences stay below that.
const PAIRS_IN_A_BYTE: i32 = 7;

impl Cpu {
    /// Each pair's score, in the pairing's order, or [`DECLINED`].
    pub fn score_batch(&self, batch: &Batch<'_>, monitor: &Monitor) -> Result<Vec<i32>> {
        let scores: Vec<_> = (0..batch.len()).map(|_| AtomicI32::new(DECLINED)).collect();
        with_simd!(self.token, simd => with_pieces!(batch.scoring, PIECES => {
            Groups::<_, PIECES> { simd, batch, monitor, scores: &scores }.score()
        }))?;
        Ok(scores.into_iter().map(AtomicI32::into_inner).collect())
    }
}

/// A pair, or a target, that is waiting for a lane.
#[derive(Clone, Copy)]
struct Member {
    index: u32,
    rows: u16,
    columns: u16,
}

struct Groups<'a, S, const PIECES: usize> {
    simd: S,
    batch: &'a Batch<'a>,
    monitor: &'a Monitor,
    scores: &'a [AtomicI32],
}

impl<S: Simd, const PIECES: usize> Groups<'_, S, PIECES> {
    fn score(&self) -> Result<()> {
        let Batch { scoring, mode, pairing, queries, targets } = *self.batch;
        if matches!(pairing, Pairing::Cross) && scoring.counts_infix_edits(mode) {
            score_in_words::<S, i32, S::i32s>(self.simd, self.batch, self.monitor, self.scores)?;
            score_in_words::<S, i64, S::i64s>(self.simd, self.batch, self.monitor, self.scores)?;
        }
        // Where targets are too few to fill the lanes, the queries play their part. Only infix tells them apart.
        let swapped = mode != Mode::Infix
            && targets.len() < queries.len().min(PLENTY_OF_TARGETS)
            && targets.codes.len() <= MOST_ROWS * targets.len();
        if matches!(pairing, Pairing::Cross)
            && let Some(pages) = Pages::new(self.simd, scoring, swapped)
        {
            let few_overflow = mode == Mode::Local && scoring.best_pair() <= i8::HIGHEST / PAIRS_IN_A_BYTE;
            if few_overflow && self.fits::<i8>(1, 1) {
                self.targets_to_lanes::<i8, S::i8s>(&pages, swapped)?;
            } else if self.fits::<i16>(1, 1) {
                self.targets_to_lanes::<i16, S::i16s>(&pages, swapped)?;
            }
        }
        match Uniform::of(scoring) {
            Some(uniform) if self.fits::<i16>(1, 1) => self.pairs_to_lanes(&uniform),
            _ => Ok(()),
        }
    }

    /// Runs each query against groups of targets.
    fn targets_to_lanes<L: Narrow, V>(&self, pages: &Pages<S>, swapped: bool) -> Result<()>
    where
        V: SimdInt<S, Element = L, ByteVector = S::u8s>,
    {
        let Batch { queries, targets, .. } = *self.batch;
        let (queries, targets, query_stride, target_stride) =
            if swapped { (targets, queries, 1, targets.len()) } else { (queries, targets, targets.len(), 1) };
        let rows = |query| queries.get(query).len();
        let is_open = |query: usize| {
            self.scores.get(query * query_stride).is_some_and(|score| score.load(Relaxed) == DECLINED)
        };
        let short: Vec<_> =
            (0..queries.len()).filter(|&query| is_open(query) && self.fits::<L>(rows(query), 1)).collect();
        let typical = short.iter().map(|&query| rows(query)).sum::<usize>() / short.len().max(1);
        let mut members: Vec<_> = (0..targets.len())
            .filter_map(|target| self.member::<L>(target, typical, targets.get(target).len()))
            .collect();
        members.par_sort_unstable_by_key(|member| Reverse(member.columns));
        let groups = form_groups(&members, V::LEN, short.len());

        // Queries share the cost of turning a group's letters, as far as that leaves every thread its tasks.
        let together = (short.len() * groups.len() / (8 * rayon::current_num_threads())).clamp(1, 32);
        let tasks = groups
            .par_iter()
            .flat_map(|group| short.par_chunks(together).with_max_len(1).map(move |short| (*group, short)));
        let start = || {
            (LaneWalker::<S, V, PIECES>::new(self.simd, self.batch), Profile::<S, V>::new(self.simd, pages))
        };
        tasks.try_for_each_init(start, |(walker, profile), (group, short)| {
            profile.set_targets(group.iter().map(|member| targets.get(member.index as usize)));
            let longest = usize::from(group[0].columns);
            for &query in short.iter().filter(|&&query| self.fits::<L>(rows(query), longest)) {
                profile.set_query(queries.get(query));
                let shapes = group.iter().map(|member| (rows(query), member.columns.into()));
                let pairs =
                    group.iter().map(|member| query * query_stride + member.index as usize * target_stride);
                self.settle(pairs, shapes.clone(), walker.walk(profile, shapes))?;
            }
            Ok(())
        })
    }

    /// Gives a 16-bit lane to each pair that has no score yet.
    fn pairs_to_lanes(&self, uniform: &Uniform) -> Result<()> {
        let open =
            self.scores.par_iter().with_min_len(1 << 12).positions(|score| score.load(Relaxed) == DECLINED);
        let mut members: Vec<_> = open
            .filter_map(|pair| {
                let rule = self.batch.rule(pair);
                self.member::<i16>(pair, rule.query.len(), rule.target.len())
            })
            .collect();
        // Heights within a quarter of each other count as one, which leaves the widths something to sort.
        let height_class = |rows: u16| (rows.ilog2(), rows >> rows.ilog2().saturating_sub(2));
        members.par_sort_unstable_by_key(|member| Reverse((height_class(member.rows), member.columns)));
        let mut groups = form_groups(&members, S::i16s::LEN, 1);
        groups.retain(|group| {
            let (rows, columns) = hull(group);
            self.fits::<i16>(rows, columns)
        });

        let start = || {
            (LaneWalker::<S, S::i16s, PIECES>::new(self.simd, self.batch), Letters::new(self.simd, uniform))
        };
        groups.par_iter().with_max_len(16).try_for_each_init(start, |(walker, letters), group| {
            let pairs = group.iter().map(|member| member.index as usize);
            letters.set_pairs(pairs.clone().map(|pair| self.batch.rule(pair)), hull(group));
            let shapes = group.iter().map(|member| (member.rows.into(), member.columns.into()));
            self.settle(pairs, shapes.clone(), walker.walk(letters, shapes))
        })
    }

    fn member<L: Narrow>(&self, index: usize, rows: usize, columns: usize) -> Option<Member> {
        let member = Member { index: index as u32, rows: rows as u16, columns: columns as u16 };
        self.fits::<L>(rows, columns).then_some(member)
    }

    /// Whether lanes of `L` take such a grid.
    fn fits<L: Narrow>(&self, rows: usize, columns: usize) -> bool {
        let Batch { scoring, mode, .. } = *self.batch;
        (1..=MOST_ROWS).contains(&rows)
            && (1..=MOST_COLUMNS).contains(&columns)
            && L::holds(scoring, rows, columns, mode)
    }

    fn settle(
        &self,
        pairs: impl Iterator<Item = usize>,
        shapes: impl Iterator<Item = (usize, usize)>,
        scores: &[i32],
    ) -> Result<()> {
        let mut cells = 0;
        for ((pair, (rows, columns)), &score) in pairs.zip(shapes).zip(scores) {
            self.scores[pair].store(score, Relaxed);
            cells += if score == DECLINED { 0 } else { (rows * columns) as u64 };
        }
        self.monitor.advance(cells)
    }
}

/// Cuts members, which are sorted from the largest, into groups that will each run `repeats` times.
///
/// A member is passed over if its group would be slower than single pairs, for its padding, or would keep one
/// thread busy long after the others have finished.
fn form_groups(mut members: &[Member], lanes: usize, repeats: usize) -> Vec<&[Member]> {
    let cells = |members: &[Member]| -> usize {
        members.iter().map(|member| usize::from(member.rows) * usize::from(member.columns)).sum()
    };
    let fair_share = cells(members).saturating_mul(repeats) / rayon::current_num_threads();
    let mut groups = Vec::new();
    while !members.is_empty() {
        let group = &members[..lanes.min(members.len())];
        let (rows, columns) = hull(group);
        let (padded, singly) = (rows * columns * lanes, cells(group) + group.len() * CELLS_OF_SET_UP);
        // Lanes do about three cells in the time that the striped walker takes for one.
        let is_worth_it = padded <= 3 * singly && padded <= BRIEF_GROUP.max(3 * fair_share);
        groups.extend(is_worth_it.then_some(group));
        members = &members[if is_worth_it { group.len() } else { 1 }..];
    }
    groups
}

/// The most rows and the most columns.
fn hull(group: &[Member]) -> (usize, usize) {
    group.iter().fold((0, 0), |(rows, columns), member| {
        (rows.max(member.rows.into()), columns.max(member.columns.into()))
    })
}
