//! Solves many grids on all workers, in steps that a checkpoint keeps.
//!
//! A workload is halved until each part is a short enough step. The journal has each of those cuts, so a later run
//! finds the same parts whatever its own speed. Each step is then dealt out, a share to each worker.

use std::time::Instant;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::workers::{Effort, FEWEST_SHARED_CELLS};
use super::workload::Workload;
use crate::error::Result;
use crate::grid::{Encodable, Rect, decode, encode, encoded_length};
use crate::runtime::checkpoint::Key;
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::ranks::Ranks;

/// The first step is this much shorter than the estimate allows, which may be hopeful.
const CAUTION: f64 = 16.0;
/// A step is at most so many times the last. Where results may be of any size, the first has so many cells.
const GROWTH: f64 = 8.0;
const FIRST_OPEN_ENDED_CELLS: f64 = 1e7;
/// Such results are held until their step ends. Encoded, they should take this share of the budget, and no more than so
/// many bytes for each worker.
const RESULTS_IN_THE_BUDGET: usize = 512;
const MOST_RESULT_BYTES: usize = 2 << 20;
/// A relay keeps its workers busy if the grid's side has so many run-ups for each.
const RUN_UPS_FOR_A_WORKER: usize = 16;

/// What becomes of a part. The journal holds the first two.
#[derive(Serialize, Deserialize)]
enum Verdict {
    Cut([Rect; 2]),
    /// Its shares, each with its result.
    Solved(Vec<(Rect, Bytes)>),
    Deal(Vec<Option<Rect>>),
    /// It is one grid, which all workers take on together.
    Join,
}

type Solve<'s, 'a, T> = &'s (dyn Fn(&SolveContext<'a>, &Rect) -> Result<T> + Sync);

struct Spreading<'s, 'a, T> {
    context: SolveContext<'a>,
    load: &'s Workload,
    key: Key,
    /// Of the whole, on one worker.
    estimate: Estimate,
    solve: Solve<'s, 'a, T>,
    /// The cells that the last step allows the next.
    allowance: Option<f64>,
}

impl<'a> SolveContext<'a> {
    /// Has `solve` work through the parts of `load`, and passes each result to `take`, on every rank. `key` covers all
    /// that decides them.
    ///
    /// A part of one grid comes with a context in which it can be shared in turn.
    pub fn spread<T: Encodable>(
        &self,
        load: &Workload,
        estimate: Estimate,
        key: impl FnOnce() -> Key,
        solve: Solve<'_, 'a, T>,
        take: &mut dyn FnMut(Rect, T) -> Result<()>,
    ) -> Result<()> {
        if self.runtime.options.has_several_devices() {
            self.expects_gpu(estimate);
        }
        let (context, key) = (self.for_a_part(), self.key_if_needed(key));
        let mut spreading = Spreading { context, load, key, estimate, solve, allowance: None };
        let mut parts = vec![load.whole()];
        while let Some(part) = parts.pop() {
            let results = spreading.step(part, &mut parts)?;
            results.into_iter().try_for_each(|(share, result)| take(share, result))?;
        }
        Ok(())
    }
}

impl<T: Encodable> Spreading<'_, '_, T> {
    /// Solves `part`, or adds its halves to the stack of those `to_come`.
    fn step(&mut self, part: Rect, to_come: &mut Vec<Rect>) -> Result<Vec<(Rect, T)>> {
        let (context, key, began) = (&self.context, Key::of(&(self.key, &part)), Instant::now());
        context.monitor().advance(0)?;
        let results = match context.agree(key, || self.judge(key, &part))? {
            Verdict::Cut([first, second]) => {
                to_come.extend([second, first]);
                return Ok(Vec::new());
            }
            Verdict::Solved(results) => {
                context.revise_cells(self.load.cells_of(&part), 0);
                return results.into_iter().map(|(share, bytes)| Ok((share, decode(&bytes)?))).collect();
            }
            Verdict::Deal(shares) => shares.iter().flatten().cloned().zip(self.deal(&shares)?).collect(),
            Verdict::Join => vec![(part.clone(), (self.solve)(context, &part)?)],
        };
        let mut growth = GROWTH;
        if let Some(checkpoint) = context.checkpoint() {
            let encoded = results.iter().map(|(share, result)| (share.clone(), encode(result)));
            checkpoint.record(key, encode(&Verdict::Solved(encoded.collect())));
            growth = growth.min(checkpoint.step_seconds() / began.elapsed().as_secs_f64());
        }
        if self.load.is_open_ended {
            let room =
                (context.host_budget() / RESULTS_IN_THE_BUDGET).min(MOST_RESULT_BYTES * context.workers());
            growth = growth.min(room as f64 / encoded_length(&results) as f64);
        }
        self.allowance = Some(growth * self.load.cells_of(&part) as f64);
        Ok(results)
    }

    fn judge(&self, key: Key, part: &Rect) -> Result<Verdict> {
        let checkpoint = self.context.checkpoint();
        if let Some(known) = checkpoint.map(|checkpoint| checkpoint.recall(key)).transpose()?.flatten() {
            return decode(&known);
        }
        Ok(if part.cells() == 1 {
            Verdict::Join
        } else if self.load.cells_of(part) > self.most_cells() || self.is_lopsided(part) {
            let verdict = Verdict::Cut(self.load.cut(part, 0.5));
            checkpoint.inspect(|checkpoint| checkpoint.record(key, encode(&verdict)));
            verdict
        } else {
            Verdict::Deal(self.load.deal(part, &self.context.paces(self.context.workers())))
        })
    }

    /// For the next step. Pairs that skip most of their cells say nothing of the others, so the estimate always binds.
    fn most_cells(&self) -> u64 {
        let Self { ref context, load, estimate, allowance, .. } = *self;
        let pace =
            (load.cells as f64 / context.seconds_alone(estimate, load.cells)) * context.workers() as f64;
        let estimated = context.checkpoint().map(|checkpoint| pace * checkpoint.step_seconds());
        let cells = match (estimated, load.is_open_ended) {
            (None, false) => f64::INFINITY,
            (None, true) => allowance.unwrap_or(FIRST_OPEN_ENDED_CELLS),
            (Some(most), true) => allowance.unwrap_or(FIRST_OPEN_ENDED_CELLS).min(most),
            // Part of a step's time is the same however few its cells are.
            (Some(most), false) => {
                allowance.map_or(most / CAUTION, |cells| cells.clamp(most / CAUTION, most))
            }
        };
        FEWEST_SHARED_CELLS.max(cells as u64)
    }

    /// Whether one grid would keep its worker busy long after the others, and is better shared.
    fn is_lopsided(&self, part: &Rect) -> bool {
        let (Self { context, load, .. }, workers) = (self, self.context.workers());
        if workers == 1 {
            return false;
        }
        let (largest, all) = (load.cells_of(&load.largest_grid_in(part)), load.cells_of(part));
        let is_long = largest.isqrt() >= (RUN_UPS_FOR_A_WORKER * workers * context.run_up()) as u64;
        largest >= FEWEST_SHARED_CELLS.max(if is_long { all / 2 / workers as u64 } else { all / 3 * 2 })
    }

    /// The result of each share that there is.
    fn deal(&self, shares: &[Option<Rect>]) -> Result<Vec<T>> {
        let Self { ref context, load, solve, .. } = *self;
        let solve_share = |context: &_, share: &Option<Rect>| -> Result<(Option<T>, Effort)> {
            let (began, cells) = (Instant::now(), share.as_ref().map_or(0, |share| load.cells_of(share)));
            let result = share.as_ref().map(|share| solve(context, share)).transpose()?;
            Ok((result, Effort { cells, seconds: began.elapsed().as_secs_f64() }))
        };
        let solved = match context.ranks() {
            None => context.on_cards(Vec::from_iter(shares), &solve_share)?,
            Some(ranks) => {
                self.on_ranks(ranks, || solve_share(&context.alone(), &shares[ranks.place().0]))?
            }
        };
        let (results, efforts): (Vec<_>, Vec<_>) = solved.into_iter().unzip();
        context.learn(&efforts, shares.len());
        Ok(results.into_iter().flatten().collect())
    }

    /// What each rank has made of its share. The others' cells count as this one's own.
    fn on_ranks(
        &self,
        ranks: &(dyn Ranks + 'static),
        solve_own: impl FnOnce() -> Result<(Option<T>, Effort)>,
    ) -> Result<Vec<(Option<T>, Effort)>> {
        let (context, extra_before) = (&self.context, self.context.extra_cells());
        let (result, effort) = solve_own()?;
        let computed = effort.cells.wrapping_add(context.extra_cells().wrapping_sub(extra_before));
        let mut all = Vec::new();
        for (rank, (result, effort, computed)) in
            ranks.gather((result, effort, computed))?.into_iter().enumerate()
        {
            if rank != ranks.place().0 {
                context.revise_cells(effort.cells, computed);
                context.monitor().advance(computed)?;
            }
            all.push((result, effort));
        }
        Ok(all)
    }
}
