//! Solves a batch. A back end's lanes take the small pairs. The rest get bounds and go to the chain: all in one
//! launch on a GPU, and otherwise singly.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::error::Result;
use crate::grid::SaveMode;
use crate::problems::align::aligner::Aligner;
use crate::problems::align::bounds::Bounds;
use crate::problems::align::scored_grid::ScoredGrid;
use crate::rules::align::{Batch, ChainedPair, DECLINED, Gotoh, Traced, with_pieces};
use crate::runtime::{Key, SolveContext};

/// In place of the score of a strand that the other has beaten, or that misses the floor.
const BEATEN: i32 = i32::MIN;
/// From this many cells on, a pair is worth a launch of its own.
const LARGE_ON_GPU: u64 = 1 << 26;
/// The chain of such a pair leaves most of a card idle, so several run side by side.
const CHAINS_ON_GPU: usize = 4;
/// From this many cells on, a pair can keep several threads busy.
const LARGE_ON_CPU: u64 = 1 << 24;

pub(super) struct BatchSolver<'a> {
    pub context: SolveContext<'a>,
    pub placement: Placement,
    pub skips_cells: bool,
    /// A pair that scores less than its floor may be `BEATEN`.
    pub aligner: &'a Aligner,
}

/// Where a call's pairs are expected to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    Gpu,
    Host,
    /// There is one pair, which has the whole device.
    Lone,
}

impl BatchSolver<'_> {
    /// The same, for cells that have been counted already.
    pub fn without_counting(&self) -> Self {
        Self { context: self.context.without_counting(), ..*self }
    }

    /// The batch's pairs come on so many `strands`, one strand after the other. The worse of two may be `BEATEN`.
    pub fn scores(&self, batch: &Batch<'_>, strands: usize) -> Result<Vec<i32>> {
        let mut scores = match self.placement {
            Placement::Lone => vec![DECLINED; batch.len()],
            _ => self.context.score_batch(batch)?,
        };
        let chained = self.bound(batch, strands, |index| scores[index] == DECLINED);
        self.solve_chained(batch, chained, SaveMode::Outer, |index, traced| scores[index] = traced.score)?;
        Ok(scores)
    }

    /// The same for alignments. The batch's pairs are listed.
    pub fn traces(
        &self,
        batch: &Batch<'_>,
        strands: usize,
    ) -> Result<impl IndexedParallelIterator<Item = Traced> + use<>> {
        let mut traces = match self.placement {
            Placement::Lone => (0..batch.len()).map(|_| None).collect(),
            _ => self.context.trace_batch(batch)?,
        };
        let chained = self.bound(batch, strands, |index| traces[index].is_none());
        self.solve_chained(batch, chained, SaveMode::ForTraceback, |index, traced| {
            traces[index] = Some(traced)
        })?;
        Ok(traces.into_par_iter().map(|traced| traced.expect("the chain solves what lanes decline")))
    }

    /// The declined pairs, each with its bounds, or with `None` if it cannot beat its other strand or reach the floor.
    fn bound(
        &self,
        batch: &Batch<'_>,
        strands: usize,
        is_declined: impl Fn(usize) -> bool + Sync,
    ) -> Vec<(usize, Option<Bounds>)> {
        let pairs = batch.len() / strands;
        let declined = |pair: usize| (pair..batch.len()).step_by(pairs).filter(|&index| is_declined(index));
        let open =
            (0..pairs).into_par_iter().with_min_len(1 << 12).filter(|&pair| declined(pair).next().is_some());
        let bound = |&pair: &usize| {
            let mut found = match self.skips_cells && Bounds::are_worth_finding(&batch.rule(pair)) {
                true => Bounds::of(
                    &Vec::from_iter(declined(pair).map(|index| batch.rule(index))),
                    self.aligner.floor,
                ),
                false => Vec::new(),
            }
            .into_iter();
            declined(pair).map(move |index| (index, found.next().unwrap_or(Some(Bounds::NONE))))
        };
        open.collect::<Vec<_>>().par_iter().flat_map_iter(bound).collect()
    }

    /// Calls `answer` for each of the `bounded` pairs.
    fn solve_chained(
        &self,
        batch: &Batch<'_>,
        bounded: Vec<(usize, Option<Bounds>)>,
        save: SaveMode,
        mut answer: impl FnMut(usize, Traced),
    ) -> Result<()> {
        let (mut left, mut planned, mut computed) = (Vec::new(), 0_u64, 0_u64);
        for (index, bounds) in bounded {
            let grid = batch.rule(index).grid();
            planned = planned.saturating_add(grid.cells());
            computed = computed.saturating_add(bounds.map_or(0, |bounds| grid.cells_in(bounds.band)));
            match bounds {
                Some(Bounds { floor, band }) => left.push((ChainedPair { index, band }, floor)),
                None => answer(index, Traced::score_only(BEATEN)),
            }
        }
        self.context.revise_cells(planned, computed);

        if self.placement != Placement::Lone && !left.is_empty() {
            let mut found =
                self.context.solve_list(batch, &pairs_of(&left), save != SaveMode::Outer)?.into_iter();
            left.retain(|&(pair, floor)| {
                let Some(traced) = found.next().flatten() else { return true };
                answer(pair.index, if traced.score < floor { Traced::score_only(BEATEN) } else { traced });
                false
            });
        }
        self.solve_singly(batch, left, save)
            .map(|solved| solved.into_iter().for_each(|(index, traced)| answer(index, traced)))
    }

    /// Solves the small pairs on a thread each, and then the large ones on the whole device.
    fn solve_singly(
        &self,
        batch: &Batch<'_>,
        pairs: Vec<(ChainedPair, i32)>,
        save: SaveMode,
    ) -> Result<Vec<(usize, Traced)>> {
        let solve = |context: &SolveContext<'_>, &(ChainedPair { index, band }, floor): &_| {
            let pair = batch.rule(index);
            let key = || {
                let (letters, wanted) = (Key::of_each([pair.query, pair.target]), save == SaveMode::Outer);
                Key::of(&("pair", self.aligner.key(), letters, band, floor, wanted))
            };
            with_pieces!(batch.scoring, PIECES => {
                let rule = Gotoh::<PIECES>::new(pair);
                let traced = context.lead(&rule, pair.grid().cells_in(band), key, |context| {
                    let grid = ScoredGrid::sweep(context, &rule, band, save)?;
                    match grid.score {
                        score if score < floor => Ok(Traced::score_only(BEATEN)),
                        score if save == SaveMode::Outer => Ok(Traced::score_only(score)),
                        _ => grid.trace(),
                    }
                });
                Ok((index, traced?))
            })
        };
        let cells = |(pair, _): &(ChainedPair, i32)| batch.rule(pair.index).grid().cells_in(pair.band);
        let threads = rayon::current_num_threads();
        let (large_from, chains) = if self.placement == Placement::Lone {
            (0, 1)
        } else if self.context.expects_gpu_for_list(batch, &pairs_of(&pairs)) {
            (LARGE_ON_GPU, CHAINS_ON_GPU)
        } else {
            (LARGE_ON_CPU.max(pairs.iter().map(cells).fold(0, u64::saturating_add) / (2 * threads as u64)), 1)
        };
        let (large, small): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|pair| cells(pair) >= large_from);

        let on_one_thread = self.context.on_host().shared_by(threads);
        let mut solved: Vec<_> = small
            .par_iter()
            .with_max_len(16)
            .map(|pair| solve(&on_one_thread, pair))
            .collect::<Result<_>>()?;
        let context = self.context.shared_by(chains.min(large.len()));
        solved.extend(in_turn(chains, &large, |pair| solve(&context, pair))?);
        Ok(solved)
    }
}

fn pairs_of(with_floors: &[(ChainedPair, i32)]) -> Vec<ChainedPair> {
    with_floors.iter().map(|&(pair, _)| pair).collect()
}

/// Maps `items` on at most `workers` threads, which draw them in order. The error is that of the first that fails.
pub(super) fn in_turn<I: Sync, T: Send>(
    workers: usize,
    items: &[I],
    work: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let draw = || {
        let index = next.fetch_add(1, Relaxed);
        let outcome = work(items.get(index)?).inspect_err(|_| next.store(items.len(), Relaxed));
        Some((index, outcome))
    };
    let workers = (0..workers.min(items.len())).into_par_iter().with_max_len(1);
    let mut outcomes: Vec<_> = workers.flat_map_iter(|_| std::iter::from_fn(&draw)).collect();
    outcomes.sort_unstable_by_key(|&(index, _)| index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}
