//! The items share a launch, or the host's threads.

use ndarray::{Array3, ArrayViewMut2};
use rayon::prelude::*;

use super::item::{self, Sweeper};
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{GpuBackend, Queue};
use crate::backend::{cpu, gpu, reference};
use crate::error::Result;
use crate::grid::try_array;
use crate::rules::float::Float;
use crate::rules::trellises::Trellises;
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::dispatch::{Allowance, Work};

/// Each item's value, and their gradients.
type Found<T> = (Vec<T>, Option<Array3<T>>);

struct TrellisWork<'a, T> {
    batch: &'a Trellises<'a, T>,
    with_gradient: bool,
    cells: u64,
}

impl<T: Float> TrellisWork<'_, T> {
    fn on_threads(&self, allowance: Allowance<'_>, sweeper: Sweeper<'_>) -> Result<Found<T>> {
        let shape @ (count, rows, columns) = self.batch.gradient_shape();
        let gradients =
            self.with_gradient.then(|| try_array((count.saturating_mul(rows), columns))).transpose()?;
        let mut gradients =
            gradients.map(|cells| cells.into_shape_with_order(shape).expect("the same cells"));
        let mut rooms: Vec<Option<ArrayViewMut2<'_, T>>> =
            gradients.iter_mut().flat_map(|all| all.outer_iter_mut().map(Some)).collect();
        rooms.resize_with(count, || None);
        let solve = |(index, room)| item::solve((self.batch, index), room, (sweeper, allowance));
        Ok((rooms.into_par_iter().enumerate().map(solve).collect::<Result<_>>()?, gradients))
    }
}

impl<T: Float> Work for TrellisWork<'_, T> {
    type Output = Found<T>;

    fn estimate(&self, _: &Cpu, _: Option<&GpuBackend>) -> Estimate {
        Estimate::of_trellises(self.batch, self.cells, self.with_gradient)
    }

    fn on_gpu(&mut self, queue: &mut Queue, allowance: Allowance<'_>) -> Result<Found<T>> {
        gpu::solve_trellises(queue, self.batch, self.with_gradient, (self.cells, allowance.monitor))
    }

    fn on_cpu(&mut self, cpu: &Cpu, allowance: Allowance<'_>) -> Result<Found<T>> {
        self.on_threads(allowance, &|rule, sweep, sink| cpu::sweep(cpu, rule, sweep, sink))
    }

    fn on_reference(&mut self, allowance: Allowance<'_>) -> Result<Found<T>> {
        self.on_threads(allowance, &|rule, sweep, sink| reference::sweep(rule, sweep, sink))
    }
}

impl SolveContext<'_> {
    /// One pass has so many `cells`.
    pub fn solve_trellises<T: Float>(
        &self,
        batch: &Trellises<'_, T>,
        with_gradient: bool,
        cells: u64,
    ) -> Result<Found<T>> {
        self.dispatch(TrellisWork { batch, with_gradient, cells })
    }
}
