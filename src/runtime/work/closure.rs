//! A grid whose cells come from a user's closure.

use crate::backend::cpu::{Cpu, sweep_closure};
use crate::backend::gpu::{GpuBackend, Queue};
use crate::error::{Error, Result};
use crate::grid::{Around, BorderSource, Rect, SaveMode, Sweep, TableSink, validate_border};
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::dispatch::{Allowance, Work};

struct ClosureWork<'a, 's, C, F> {
    cell: &'a F,
    rect: &'a Rect,
    borders: &'a dyn BorderSource<C>,
    sink: Option<TableSink<'s, C>>,
}

impl<C: Clone + Send + Sync, F: Fn(usize, usize, Around<&C>) -> C + Sync> ClosureWork<'_, '_, C, F> {
    fn on_threads(&mut self, threads: usize, Allowance { budget, monitor }: Allowance<'_>) -> Result<C> {
        let sweep = Sweep {
            rect: self.rect,
            band: None,
            borders: self.borders,
            save: SaveMode::Outer,
            budget,
            monitor,
        };
        sweep_closure(self.cell, &sweep, threads, self.sink.take())
    }
}

impl<C: Clone + Send + Sync, F: Fn(usize, usize, Around<&C>) -> C + Sync> Work for ClosureWork<'_, '_, C, F> {
    type Output = C;

    fn estimate(&self, _: &Cpu, _: Option<&GpuBackend>) -> Estimate {
        Estimate::CPU_ONLY
    }

    fn on_gpu(&mut self, _: &mut Queue, _: Allowance<'_>) -> Result<C> {
        Err(Error::invalid(
            "a closure cannot run on a GPU: use another back end, or write the rule as a Formula",
        ))
    }

    fn on_cpu(&mut self, _: &Cpu, allowance: Allowance<'_>) -> Result<C> {
        self.on_threads(usize::MAX, allowance)
    }

    fn on_reference(&mut self, allowance: Allowance<'_>) -> Result<C> {
        self.on_threads(1, allowance)
    }
}

impl SolveContext<'_> {
    /// Returns the last cell of `rect`.
    pub fn fill_by_closure<C: Clone + Send + Sync>(
        &self,
        cell: &(impl Fn(usize, usize, Around<&C>) -> C + Sync),
        rect: &Rect,
        borders: &dyn BorderSource<C>,
        sink: Option<TableSink<'_, C>>,
    ) -> Result<C> {
        validate_border::<C>(rect.longer_side())?;
        self.dispatch(ClosureWork { cell, rect, borders, sink })
    }
}
