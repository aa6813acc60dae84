//! Many alignments. A back end takes those that suit its lanes, and declines the rest.

use std::iter::repeat_n;

use rayon::prelude::*;

use crate::backend::cpu::Cpu;
use crate::backend::gpu;
use crate::backend::gpu::{GpuBackend, Queue};
use crate::error::Result;
use crate::grid::batch::Pairing;
use crate::grid::try_collect;
use crate::rules::align::{Batch, DECLINED, Traced};
use crate::runtime::context::SolveContext;
use crate::runtime::cost::{BatchSize, Estimate};
use crate::runtime::dispatch::{Allowance, Work};

struct ScoreWork<'a>(&'a Batch<'a>);
struct TraceWork<'a>(&'a Batch<'a>);

impl Work for ScoreWork<'_> {
    type Output = Vec<i32>;

    fn estimate(&self, cpu: &Cpu, _: Option<&GpuBackend>) -> Estimate {
        Estimate::of_align_batch(BatchSize { steps: 0.0, ..size_of_batch(self.0) }, cpu)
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
        Estimate::of_align_batch(size_of_batch(self.0), cpu)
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

/// A traceback is about as long as the shorter sequence.
fn size_of_batch(batch: &Batch<'_>) -> BatchSize {
    let [rows, columns] = [batch.queries, batch.targets].map(|side| side.codes.len() as f64);
    let of_pair = |index| {
        let grid = batch.rule(index).grid();
        (grid.cells() as f64, grid.height().min(grid.width()) as f64)
    };
    let (cells, steps) = match batch.pairing {
        Pairing::Cross => {
            (rows * columns, (rows * batch.targets.len() as f64).min(columns * batch.queries.len() as f64))
        }
        Pairing::Listed(_) => {
            let pairs = (0..batch.len()).into_par_iter().with_min_len(1 << 14);
            pairs.map(of_pair).reduce(|| (0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1))
        }
    };
    BatchSize { cells, letters: rows + columns, steps }
}

impl SolveContext<'_> {
    /// Each pair's score, in the pairing's order, or `DECLINED`.
    pub fn score_batch(&self, batch: &Batch<'_>) -> Result<Vec<i32>> {
        self.dispatch(ScoreWork(batch))
    }

    /// Each listed pair's alignment, unless it was declined.
    pub fn trace_batch(&self, batch: &Batch<'_>) -> Result<Vec<Option<Traced>>> {
        self.dispatch(TraceWork(batch))
    }

    /// Whether batches of this size in all will go to the GPU, which is then started.
    pub fn expects_gpu_for_batches(&self, size: BatchSize) -> bool {
        self.expects_gpu(Estimate::of_align_batch(size, &self.runtime.cpu))
    }
}
