//! Many alignments on one chain. Only a GPU gains by that: the CPU's threads take a pair each.

use crate::backend::cpu::Cpu;
use crate::backend::gpu::{self, GpuBackend, Queue};
use crate::error::Result;
use crate::grid::try_collect;
use crate::rules::align::{Batch, ChainedPair, Traced};
use crate::runtime::context::SolveContext;
use crate::runtime::cost::{BatchSize, Estimate};
use crate::runtime::dispatch::{Allowance, Work};

/// A strip computes about this many cells of each row outside a band.
const OVERHANG: u64 = 256;

struct ListWork<'a> {
    batch: &'a Batch<'a>,
    pairs: &'a [ChainedPair],
    traces: bool,
}

impl Work for ListWork<'_> {
    type Output = Vec<Option<Traced>>;

    fn estimate(&self, cpu: &Cpu, _: Option<&GpuBackend>) -> Estimate {
        let letters = (self.batch.queries.codes.len() + self.batch.targets.codes.len()) as f64;
        let (mut size, mut longest) = (BatchSize { cells: 0.0, letters, steps: 0.0 }, 0);
        for &ChainedPair { index, band } in self.pairs {
            let grid = self.batch.rule(index).grid();
            size.cells += (grid.cells_in(band) + band.map_or(0, |_| OVERHANG * grid.height() as u64)) as f64;
            size.steps += if self.traces { grid.height().min(grid.width()) as f64 } else { 0.0 };
            longest = longest.max(grid.longer_side());
        }
        Estimate::of_align_list(size, longest, cpu)
    }

    fn on_gpu(
        &mut self,
        queue: &mut Queue,
        Allowance { budget, monitor }: Allowance<'_>,
    ) -> Result<Self::Output> {
        gpu::solve_on_the_chain(queue, self.batch, self.pairs, self.traces, budget, monitor)
    }

    fn on_cpu(&mut self, _: &Cpu, allowance: Allowance<'_>) -> Result<Self::Output> {
        self.on_reference(allowance)
    }

    fn on_reference(&mut self, _: Allowance<'_>) -> Result<Self::Output> {
        try_collect(self.pairs.iter().map(|_| None))
    }
}

impl SolveContext<'_> {
    /// Each pair's alignment or, unless `traces`, its score alone. `None` where it was declined.
    pub fn solve_list(
        &self,
        batch: &Batch<'_>,
        pairs: &[ChainedPair],
        traces: bool,
    ) -> Result<Vec<Option<Traced>>> {
        self.dispatch(ListWork { batch, pairs, traces })
    }

    /// Whether the sweeps of these pairs are worth a GPU, which is then started.
    pub fn expects_gpu_for_list(&self, batch: &Batch<'_>, pairs: &[ChainedPair]) -> bool {
        self.expects_gpu(ListWork { batch, pairs, traces: false }.estimate(&self.runtime.cpu, None))
    }
}
