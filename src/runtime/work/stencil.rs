//! A stencil's grid, which one back end holds for all its sweeps.

use crate::backend::cpu::{Cpu, CpuStencil, TiledGrid};
use crate::backend::gpu::{DeviceGrid, GpuBackend, GpuStencil, Queue};
use crate::backend::reference::PlainGrid;
use crate::error::Result;
use crate::grid::stencil::{Field, Stencil, Sweeper};
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::dispatch::{Allowance, Work};

/// A stencil that every back end can sweep.
pub(crate) trait StencilRule: CpuStencil + GpuStencil {}

impl<R: CpuStencil + GpuStencil> StencilRule for R {}

/// Decides how many sweeps a loaded grid gets, and reads the answer off it.
type Driver<'a, R, T> = &'a mut dyn FnMut(&mut dyn Sweeper<R>) -> Result<T>;

struct StencilWork<'a, 'd, R: Stencil, T> {
    rule: R,
    field: Field<'a, R::Cell>,
    expected_sweeps: u64,
    driver: Driver<'d, R, T>,
}

impl<R: StencilRule, T> Work for StencilWork<'_, '_, R, T> {
    type Output = T;

    fn estimate(&self, _: &Cpu, _: Option<&GpuBackend>) -> Estimate {
        Estimate::of_stencil::<R>(self.field, self.expected_sweeps)
    }

    fn on_gpu(&mut self, queue: &mut Queue, allowance: Allowance<'_>) -> Result<T> {
        (self.driver)(&mut DeviceGrid::load(queue, self.rule, self.field, allowance.monitor)?)
    }

    fn on_cpu(&mut self, cpu: &Cpu, allowance: Allowance<'_>) -> Result<T> {
        (self.driver)(&mut TiledGrid::load(cpu, self.rule, self.field, allowance.monitor)?)
    }

    fn on_reference(&mut self, allowance: Allowance<'_>) -> Result<T> {
        (self.driver)(&mut PlainGrid::load(self.rule, self.field, allowance.monitor)?)
    }
}

impl SolveContext<'_> {
    /// Loads `field`, and lends it to `driver`.
    pub fn with_stencil<R: StencilRule, T>(
        &self,
        rule: R,
        field: Field<'_, R::Cell>,
        expected_sweeps: u64,
        driver: Driver<'_, R, T>,
    ) -> Result<T> {
        // Every sweep goes over all of the cells and their coefficients, so no budget can make them take turns.
        self.note_need("a stencil's grid", (field.cells() as usize).saturating_mul(2 * size_of::<R::Cell>()));
        self.dispatch(StencilWork { rule, field, expected_sweeps, driver })
    }
}
