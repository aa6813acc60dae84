//! Many alignments. A back end takes those that suit its lanes, and declines the rest.

use std::iter::repeat_n;

use rayon::prelude::*;

use crate::backend::cpu::Cpu;
use crate::backend::gpu::{GpuBackend, Queue};
use crate::backend::{gpu, rates};
use crate::error::Result;
use crate::grid::batch::Pairing;
use crate::grid::try_collect;
use crate::rules::align::{
    Batch, DECLINED, LONGEST_IN_LANES, LONGEST_TRACED_IN_LANES, Mode, Scoring, Traced,
};
use crate::runtime::context::SolveContext;
use crate::runtime::cost::{BatchSize, Estimate};
use crate::runtime::dispatch::{Allowance, Work};

struct ScoreWork<'a>(&'a Batch<'a>, BatchSize);
struct TraceWork<'a>(&'a Batch<'a>, BatchSize);

impl Work for ScoreWork<'_> {
    type Output = Vec<i32>;

    fn estimate(&self, cpu: &Cpu, _: Option<&GpuBackend>) -> Estimate {
        Estimate::of_align_batch(self.1, cpu)
    }

    fn on_gpu(
        &mut self,
        queue: &mut Queue,
        Allowance { budget, monitor }: Allowance<'_>,
    ) -> Result<Vec<i32>> {
        gpu::score_batch(queue, self.0, budget, monitor)
    }

    fn on_cpu(&mut self, cpu: &Cpu, allowance: Allowance<'_>) -> Result<Vec<i32>> {
        cpu.score_batch(self.0, allowance.monitor)
    }

    fn on_reference(&mut self, _: Allowance<'_>) -> Result<Vec<i32>> {
        try_collect(repeat_n(DECLINED, self.0.len()))
    }
}

impl Work for TraceWork<'_> {
    type Output = Vec<Option<Traced>>;

    fn estimate(&self, cpu: &Cpu, _: Option<&GpuBackend>) -> Estimate {
        Estimate::of_align_batch(self.1, cpu)
    }

    fn on_gpu(
        &mut self,
        queue: &mut Queue,
        Allowance { budget, monitor }: Allowance<'_>,
    ) -> Result<Self::Output> {
        gpu::trace_batch(queue, self.0, budget, monitor)
    }

    /// The CPU's lanes keep no table.
    fn on_cpu(&mut self, _: &Cpu, allowance: Allowance<'_>) -> Result<Self::Output> {
        self.on_reference(allowance)
    }

    fn on_reference(&mut self, _: Allowance<'_>) -> Result<Self::Output> {
        try_collect((0..self.0.len()).map(|_| None))
    }
}

impl BatchSize {
    /// The same in cells of the usual cost, if its queries have so many letters on average.
    pub fn under(self, scoring: &Scoring, mode: Mode, mean_rows: f64) -> Self {
        let factor = match scoring.counts_infix_edits(mode) && mean_rows <= 64.0 && self.steps == 0.0 {
            true => rates::ALIGN_MYERS_FACTOR,
            false => rates::ALIGN_PIECES_FACTOR[usize::from(scoring.long_gap_costs().is_some())],
        };
        Self { cells: self.cells / factor, ..self }
    }

    /// Of the pairs that lanes may take. A traceback is about as long as the shorter sequence.
    fn in_lanes(batch: &Batch<'_>, traces: bool) -> Self {
        let of_pair = |index| {
            let grid = batch.rule(index).grid();
            match grid.height().min(grid.width()) {
                _ if traces && grid.longer_side() > LONGEST_TRACED_IN_LANES => (0.0, 0.0),
                shorter if shorter > LONGEST_IN_LANES => (0.0, 0.0),
                shorter => (grid.cells() as f64, if traces { shorter as f64 } else { 0.0 }),
            }
        };
        let [rows, columns] = [batch.queries, batch.targets].map(|side| side.codes.len() as f64);
        let (cells, steps) = match batch.pairing {
            Pairing::Cross => {
                let [long_rows, long_columns] = [batch.queries, batch.targets].map(|side| {
                    let lengths = (0..side.len()).map(|index| side.range(index).len());
                    lengths.filter(|&length| length > LONGEST_IN_LANES).sum::<usize>() as f64
                });
                (rows * columns - long_rows * long_columns, 0.0)
            }
            Pairing::Listed(_) => {
                let pairs = (0..batch.len()).into_par_iter().with_min_len(1 << 14);
                pairs.map(of_pair).reduce(|| (0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1))
            }
        };
        Self { cells, letters: rows + columns, steps }.under(
            batch.scoring,
            batch.mode,
            rows / batch.queries.len() as f64,
        )
    }
}

impl SolveContext<'_> {
    /// Each pair's score, in the pairing's order, or `DECLINED`.
    pub fn score_batch(&self, batch: &Batch<'_>) -> Result<Vec<i32>> {
        let size = BatchSize::in_lanes(batch, false);
        self.unless_idle(size).dispatch(ScoreWork(batch, size))
    }

    /// Each listed pair's alignment, unless it was declined.
    pub fn trace_batch(&self, batch: &Batch<'_>) -> Result<Vec<Option<Traced>>> {
        let size = BatchSize::in_lanes(batch, true);
        self.unless_idle(size).dispatch(TraceWork(batch, size))
    }

    /// Spares the upload of a batch that lanes would decline whole.
    fn unless_idle(&self, size: BatchSize) -> Self {
        if size.cells > 0.0 { self.clone() } else { self.on_host() }
    }

    /// Whether batches of this size in all will go to the GPU, which is then started.
    pub fn expects_gpu_for_batches(&self, size: BatchSize) -> bool {
        self.expects_gpu(self.estimate_batches(size))
    }

    pub fn estimate_batches(&self, size: BatchSize) -> Estimate {
        Estimate::of_align_batch(size, &self.runtime.cpu)
    }
}
