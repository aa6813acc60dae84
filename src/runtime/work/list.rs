//! Many rectangles of one rule, which do not depend on each other.

use rayon::prelude::*;

use super::grid::Rule;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{GpuBackend, Queue};
use crate::backend::{cpu, gpu, reference};
use crate::error::Result;
use crate::grid::{Banded, Listed, Rect, SavedBorders, Sweep};
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::dispatch::{Allowance, Work};
use crate::runtime::options::Backend;

type Read<'a, E, O> = &'a (dyn Fn(&SavedBorders<E>) -> Result<O> + Sync);

struct ListWork<'a, R: Rule, O> {
    rule: &'a R,
    list: &'a [Listed<'a, R::Edge>],
    read: Read<'a, R::Edge, O>,
}

impl<R: Rule + Banded, O: Send> ListWork<'_, R, O> {
    fn on_threads(
        &self,
        Allowance { budget, monitor }: Allowance<'_>,
        sweep: impl Fn(&R, &Sweep<'_, R::Edge>) -> Result<SavedBorders<R::Edge>> + Sync,
    ) -> Result<Vec<O>> {
        let alone =
            |one: &Listed<'_, R::Edge>| sweep(&self.rule.with_band(one.band), &one.sweep(budget, monitor));
        self.list.par_iter().map(|one| (self.read)(&alone(one)?)).collect()
    }
}

impl<R: Rule + Banded, O: Send> Work for ListWork<'_, R, O> {
    type Output = Vec<O>;

    fn estimate(&self, cpu: &Cpu, gpu: Option<&GpuBackend>) -> Estimate {
        let cells = self.list.iter().map(|one| one.rect.cells_in(one.band)).fold(0, u64::saturating_add);
        let largest = self.list.iter().map(|one| &one.rect).max_by_key(|rect| rect.cells());
        let samples = self.list.iter().map(|one| one.rect.height() + one.rect.width()).sum();
        Estimate::of_grids(self.rule, (cells, largest.unwrap_or(&Rect::whole(1, 1))), samples, cpu, gpu)
    }

    fn on_gpu(&mut self, queue: &mut Queue, Allowance { budget, monitor }: Allowance<'_>) -> Result<Vec<O>> {
        let sweeps = Vec::from_iter(self.list.iter().map(|one| one.sweep(budget, monitor)));
        gpu::sweep_each(queue, self.rule, &sweeps, self.read)
    }

    fn on_cpu(&mut self, cpu: &Cpu, allowance: Allowance<'_>) -> Result<Vec<O>> {
        self.on_threads(allowance, |rule, sweep| cpu::sweep(cpu, rule, sweep, None))
    }

    fn on_reference(&mut self, allowance: Allowance<'_>) -> Result<Vec<O>> {
        self.on_threads(allowance, |rule, sweep| reference::sweep(rule, sweep, None))
    }
}

impl SolveContext<'_> {
    /// Sweeps the rectangles side by side, and gives what `read` finds in each one's outer borders. The rule reads no
    /// matrix.
    pub fn sweep_each<R: Rule + Banded, O: Send>(
        &self,
        rule: &R,
        list: &[Listed<'_, R::Edge>],
        read: impl Fn(&SavedBorders<R::Edge>) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        if list.is_empty() { Ok(Vec::new()) } else { self.dispatch(ListWork { rule, list, read: &read }) }
    }

    /// Starts the GPU if it will pay for so many `cells` to come, in grids no larger than `largest`.
    pub fn expect_grids(&self, rule: &impl Rule, cells: u64, largest: &Rect) {
        if self.backend() == Backend::Auto {
            self.expects_gpu(self.estimate_grids(rule, cells, largest));
        }
    }

    pub fn estimate_grids(&self, rule: &impl Rule, cells: u64, largest: &Rect) -> Estimate {
        Estimate::of_grids(rule, (cells, largest), 0, &self.runtime.cpu, self.gpu())
    }
}
