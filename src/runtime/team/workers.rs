//! The workers of a call, and their paces.

use std::collections::BTreeSet;
use std::ops::Range;
use std::{panic, thread};

use rayon::ThreadPoolBuilder;
use serde::{Deserialize, Serialize};

use crate::backend::cpu::speed_up;
use crate::backend::rates;
use crate::error::{Error, Result};
use crate::grid::Encodable;
use crate::runtime::checkpoint::{Checkpoint, Key};
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::options::Backend;
use crate::runtime::ranks::Ranks;

/// Less work is done by each rank for itself, or on the first card, and is not kept.
pub(super) const FEWEST_SHARED_CELLS: u64 = 1 << 20;
/// A shorter time says too little of a worker's pace.
const SHORTEST_TIMED_SECONDS: f64 = 0.02;

/// The cells that a worker has computed, and the seconds that they took.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Effort {
    pub cells: u64,
    pub seconds: f64,
}

impl Effort {
    pub fn pace(&self) -> f64 {
        self.cells.max(1) as f64 / self.seconds
    }
}

impl<'a> SolveContext<'a> {
    /// Whether it has several workers or a checkpoint. Every rank says the same.
    pub fn has_team(&self) -> bool {
        self.is_joint && !self.host_only
    }

    /// Whether work of so many cells is for them.
    pub fn shares(&self, cells: u64) -> bool {
        self.has_team() && cells >= FEWEST_SHARED_CELLS
    }

    pub(super) fn ranks(&self) -> Option<&'a (dyn Ranks + 'static)> {
        self.runtime.options.ranks.as_deref()
    }

    pub(in crate::runtime) fn checkpoint(&self) -> Option<&'a Checkpoint> {
        self.runtime.options.checkpoint.as_ref().filter(|_| self.ranks().is_none_or(<dyn Ranks>::is_leader))
    }

    /// Cards count while they are running, so under `auto` this can change within a call.
    pub(super) fn workers(&self) -> usize {
        self.ranks().map_or(self.runtime.running_gpus().len().max(1), |ranks| ranks.place().1)
    }

    /// How many of so many `workers` can compute at once. Those on one card take turns.
    pub(super) fn abreast(&self, workers: usize) -> usize {
        let cards = BTreeSet::from_iter(self.runtime.running_gpus().iter().map(|gpu| gpu.ordinal()));
        if self.ranks().is_some() { workers } else { cards.len().clamp(1, workers) }
    }

    /// Only other processes and later runs need to know what the work is.
    pub fn key_if_needed(&self, key: impl FnOnce() -> Key) -> Key {
        if self.is_joint && (self.ranks().is_some() || self.checkpoint().is_some()) {
            key()
        } else {
            Key::of(&())
        }
    }

    /// What the leader decides about the work of this `key`.
    pub(super) fn agree<T: Encodable>(&self, key: Key, decide: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(ranks) = self.ranks() else { return decide() };
        match ranks.broadcast(|| Ok((key, decide()?)))? {
            (theirs, decision) if theirs == key => Ok(decision),
            _ => Err(Error::invalid("its inputs or options are not those of rank 0")),
        }
    }

    /// How long the leader alone should take for work of so many `cells`.
    pub(super) fn seconds_alone(&self, estimate: Estimate, cells: u64) -> f64 {
        match self.gpu() {
            Some(gpu) => estimate.on(Some(gpu)).gpu_seconds,
            None if self.backend() == Backend::Reference => {
                cells as f64 / rates::CPU_SCALAR_CELLS / speed_up(rayon::current_num_threads())
            }
            None => estimate.cpu_seconds,
        }
    }

    /// What a sweep loses to its start and its end, as so many cells for each of its rows and columns.
    pub(super) fn run_up(&self) -> usize {
        match self.gpu() {
            Some(_) => rates::GPU_RUN_UP_CELLS,
            None => rates::CPU_RUN_UP_CELLS * rayon::current_num_threads(),
        }
    }

    /// Each worker's share of the whole team's pace. Until that is measured, a card's follows its multiprocessors.
    pub(super) fn paces(&self, workers: usize) -> Vec<f64> {
        let (mut paces, gpus) = (self.runtime.paces.lock(), self.runtime.running_gpus());
        if paces.len() != workers {
            let size_of =
                |worker: usize| if gpus.len() == workers { gpus[worker].multiprocessors() } else { 1 };
            *paces = as_shares((0..workers).map(|worker| size_of(worker) as f64));
        }
        paces.clone()
    }

    /// Takes in what the first few of the `workers`, or all, have just done side by side.
    pub(super) fn learn(&self, efforts: &[Effort], workers: usize) {
        if workers == 1 {
            return;
        }
        if efforts.len() == workers && efforts.iter().all(|effort| effort.seconds >= SHORTEST_TIMED_SECONDS) {
            let measured = as_shares(efforts.iter().map(Effort::pace));
            let blended =
                self.paces(workers).into_iter().zip(measured).map(|(old, new)| old.midpoint(new)).collect();
            *self.runtime.paces.lock() = blended;
        }
        if self.monitor().is_counting() {
            let shares = &mut self.runtime.stats.lock().shares;
            shares.resize(workers, 0);
            shares.iter_mut().zip(efforts).for_each(|(share, effort)| *share += effort.cells);
        }
    }

    /// Cuts `count` items into the runs that cards take in turn, `most` to a run for the fastest, and each turn into a list.
    pub fn turns_of_cards(&self, count: usize, most: usize) -> Vec<Vec<Range<usize>>> {
        let paces =
            if self.is_joint && self.ranks().is_none() { self.paces(self.workers()) } else { vec![1.0] };
        let (fastest, mut next) = (paces.iter().copied().fold(0.0, f64::max), 0);
        let scale = (count as f64).min(most as f64 / fastest);
        let mut run_of = |pace: &f64| {
            let end = count.min(next + ((pace * scale).round() as usize).clamp(1, most));
            (next < end).then(|| std::mem::replace(&mut next, end)..end)
        };
        let turn =
            || Some(Vec::from_iter(paces.iter().map_while(&mut run_of))).filter(|runs| !runs.is_empty());
        std::iter::from_fn(turn).collect()
    }

    /// Gives the k-th item to the k-th card, side by side. A worker may wait for another, so each has threads of its own.
    pub fn on_cards<I: Send, T: Send>(
        &self,
        mut items: Vec<I>,
        work: &(dyn Fn(&Self, I) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        let (cards, alone) = (items.len(), self.alone());
        if cards == 1 {
            return Ok(vec![work(&alone, items.remove(0))?]);
        }
        // One thread launches while another copies.
        let threads = (rayon::current_num_threads() / cards.max(1)).max(2);
        let no_threads =
            |error| Error::invalid(format!("cannot start the threads of {cards} cards: {error}"));
        let pools: Vec<_> = (items.iter().map(|_| ThreadPoolBuilder::new().num_threads(threads).build()))
            .collect::<Result<_, _>>()
            .map_err(no_threads)?;
        let mut outcomes = thread::scope(|scope| {
            let start = |(card, (item, pool)): (usize, (I, rayon::ThreadPool))| {
                let context = alone.shared_by(cards).on_card(card);
                scope.spawn(move || pool.install(|| work(&context, item)))
            };
            let running = Vec::from_iter(items.into_iter().zip(pools).enumerate().map(start));
            Vec::from_iter(
                running.into_iter().map(|card| card.join().unwrap_or_else(|why| panic::resume_unwind(why))),
            )
        });
        // Those that wait for a card that has failed are cancelled.
        let cause = outcomes.iter().position(|outcome| !matches!(outcome, Ok(_) | Err(Error::Cancelled)));
        cause.into_iter().for_each(|cause| outcomes.swap(0, cause));
        outcomes.into_iter().collect()
    }
}

fn as_shares(amounts: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let sum: f64 = amounts.clone().sum();
    amounts.map(|amount| amount / sum).collect()
}
