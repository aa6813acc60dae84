//! Solves a batch: in the lanes of a back end where they take a pair, and otherwise singly.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::error::Result;
use crate::grid::SaveMode;
use crate::problems::align::pair::ScoredGrid;
use crate::rules::align::{Affine, Batch, DECLINED, Traced};
use crate::runtime::SolveContext;

/// From this many cells on, a declined pair is worth a launch of the GPU's chain.
const LARGE_ON_GPU: u64 = 1 << 26;
/// The chain of such a pair leaves most of a card idle, so several run side by side.
const CHAINS_ON_GPU: usize = 4;
/// From this many cells on, a pair can keep several threads busy.
const LARGE_ON_CPU: u64 = 1 << 24;

pub(super) struct BatchSolver<'a> {
    pub context: SolveContext<'a>,
    pub placement: Placement,
}

/// Where a call's pairs are expected to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    Gpu,
    Host,
    /// There is one pair, which is solved as [`Solver::align`](crate::Solver::align) would.
    Lone,
}

impl BatchSolver<'_> {
    /// The same, for cells that have been counted already.
    pub fn without_counting(&self) -> Self {
        Self { context: self.context.without_counting(), placement: self.placement }
    }

    pub fn scores(&self, batch: &Batch<'_>) -> Result<Vec<i32>> {
        let mut scores = match self.placement {
            Placement::Lone => vec![DECLINED; batch.len()],
            _ => self.context.score_batch(batch)?,
        };
        let score = |context: &SolveContext<'_>, rule: &Affine<'_>| {
            Ok(ScoredGrid::sweep(context, rule, SaveMode::Outer)?.score)
        };
        self.finish(batch, &mut scores, |&score| score == DECLINED, score)?;
        Ok(scores)
    }

    /// The batch's pairs are listed.
    pub fn traces(&self, batch: &Batch<'_>) -> Result<impl IndexedParallelIterator<Item = Traced> + use<>> {
        let mut traces = match self.placement {
            Placement::Lone => (0..batch.len()).map(|_| None).collect(),
            _ => self.context.trace_batch(batch)?,
        };
        self.finish(batch, &mut traces, Option::is_none, |context, rule| {
            ScoredGrid::sweep(context, rule, SaveMode::ForTraceback)?.trace().map(Some)
        })?;
        Ok(traces.into_par_iter().map(|traced| traced.expect("every declined pair was solved singly")))
    }

    /// Solves the declined pairs: the small ones on a thread each, and then the large ones on the whole device.
    fn finish<T: Send + Sync>(
        &self,
        batch: &Batch<'_>,
        answers: &mut [T],
        is_declined: impl Fn(&T) -> bool + Sync,
        solve: impl Fn(&SolveContext<'_>, &Affine<'_>) -> Result<T> + Sync,
    ) -> Result<()> {
        let cells = |index| batch.rule(index).grid().cells();
        let declined = || answers.par_iter().with_min_len(1 << 12).positions(&is_declined);
        let threads = rayon::current_num_threads();
        let (large_from, chains) = match self.placement {
            Placement::Lone => (0, 1),
            Placement::Gpu => (LARGE_ON_GPU, CHAINS_ON_GPU),
            Placement::Host => {
                let total = declined().map(cells).reduce(|| 0, u64::saturating_add);
                (LARGE_ON_CPU.max(total / (2 * threads as u64)), 1)
            }
        };
        let large: Vec<usize> = declined().filter(|&index| cells(index) >= large_from).collect();

        let on_one_thread = self.context.on_host().shared_by(threads);
        let mut small: Vec<_> = (answers.par_iter_mut().enumerate().with_min_len(1 << 12))
            .filter(|(index, answer)| is_declined(answer) && cells(*index) < large_from)
            .collect();
        small.par_iter_mut().with_max_len(16).try_for_each(|(index, answer)| {
            solve(&on_one_thread, &batch.rule(*index)).map(|solved| **answer = solved)
        })?;

        let context = self.context.shared_by(chains.min(large.len()));
        let solved = in_turn(chains, &large, |&index| solve(&context, &batch.rule(index)))?;
        large.into_iter().zip(solved).for_each(|(index, solved)| answers[index] = solved);
        Ok(())
    }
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
