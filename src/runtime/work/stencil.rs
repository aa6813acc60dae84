//! A grid to relax, which one back end holds for all its sweeps.

use crate::backend::cpu::{Cpu, CpuFloat, TiledGrid};
use crate::backend::gpu::{DeviceGrid, GpuBackend, Queue};
use crate::backend::reference::PlainGrid;
use crate::error::Result;
use crate::grid::stencil::{Field, Ringed, Sweeper};
use crate::rules::sor::SorRule;
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::dispatch::{Allowance, Work};

/// Decides how many sweeps a loaded grid gets, and reads the answer off it.
type Driver<'a, T, A> = &'a mut dyn FnMut(&mut dyn Sweeper<T>) -> Result<A>;

struct StencilWork<'a, 'd, T, A> {
    context: &'a SolveContext<'a>,
    rule: SorRule<T>,
    field: Field<'a, T>,
    expected_sweeps: u64,
    driver: Driver<'d, T, A>,
}

impl<T: CpuFloat, A> Work for StencilWork<'_, '_, T, A> {
    type Output = A;

    fn estimate(&self, _: &Cpu, _: Option<&GpuBackend>) -> Estimate {
        Estimate::of_stencil::<T>(self.field.shape, self.expected_sweeps)
    }

    fn on_gpu(&mut self, queue: &mut Queue, allowance: Allowance<'_>) -> Result<A> {
        (self.driver)(&mut DeviceGrid::load(queue, self.rule, self.field, allowance.monitor)?)
    }

    fn on_cpu(&mut self, cpu: &Cpu, allowance: Allowance<'_>) -> Result<A> {
        self.context.validate_host_room(TiledGrid::bytes(cpu, self.rule, self.field.shape))?;
        (self.driver)(&mut TiledGrid::load(cpu, self.rule, self.field, allowance.monitor)?)
    }

    fn on_reference(&mut self, allowance: Allowance<'_>) -> Result<A> {
        (self.driver)(&mut PlainGrid::load(self.rule, self.field, allowance.monitor)?)
    }
}

impl SolveContext<'_> {
    /// Refuses a grid that would not fit. Every sweep goes over all of it, so no budget can make its parts take turns.
    pub fn validate_stencil<T: CpuFloat>(
        &self,
        rule: SorRule<T>,
        shape: Ringed,
        expected_sweeps: u64,
    ) -> Result<()> {
        let is_for_gpu = self.expects_gpu(Estimate::of_stencil::<T>(shape, expected_sweeps));
        let on_host = || TiledGrid::bytes(&self.runtime.cpu, rule, shape);
        self.validate_room(if is_for_gpu { DeviceGrid::<T>::bytes(shape) } else { on_host() }, is_for_gpu)
    }

    /// Loads `field`, and lends it to `driver`.
    pub fn with_stencil<T: CpuFloat, A>(
        &self,
        rule: SorRule<T>,
        field: Field<'_, T>,
        expected_sweeps: u64,
        driver: Driver<'_, T, A>,
    ) -> Result<A> {
        self.dispatch(StencilWork { context: self, rule, field, expected_sweeps, driver })
    }
}
