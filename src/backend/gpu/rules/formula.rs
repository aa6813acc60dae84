//! A typed rule, or a step pattern, on the GPU. Its kernel is compiled once for each device.

use super::feed::Feed;
use super::formula_source::{Design, Purpose};
use super::pairs::GpuPairs;
use crate::backend::gpu::kernel::{LoadedKernel, no_kernel_fits};
use crate::backend::gpu::options::Schedule;
use crate::backend::gpu::params::FormulaInputs;
use crate::backend::gpu::queue::{GpuBackend, Queue};
use crate::backend::gpu::schedule::slabs::Slab;
use crate::backend::gpu::schedule::tiling::{Extent, Tiling};
use crate::backend::gpu::slowdown::Resource;
use crate::backend::gpu::sweep::GpuRule;
use crate::backend::rates;
use crate::error::{Error, Result};
use crate::grid::{Banded, Input, Pairs, Rect};
use crate::rules::float::Float;
use crate::rules::formula::rule::FormulaRule;
use crate::rules::formula::tree::Variable;

impl<T: Float, const SLOTS: usize> FormulaRule<'_, T, SLOTS> {
    fn design(&self, purpose: Purpose) -> Design<'_> {
        Design::new(self.code, (size_of::<T>(), SLOTS), purpose)
    }

    /// Compiling counts as start-up.
    fn load(&self, queue: &mut Queue, purpose: Purpose) -> Result<LoadedKernel> {
        let design = self.design(purpose);
        let (device, mut family) = (queue.gpu.device(), design.family());
        let kernel = queue.usage.uncounted.time(|| device.compiled(design.source()))?;
        family.cycles += self.values.costs.map_or(0, |costs| costs.work() * size_of::<T>() / 4) as f64;
        let config = family.configs[0];
        LoadedKernel::new(device, family, config, kernel, family.shared_bytes(config))?
            .ok_or_else(no_kernel_fits)
    }
}

// SAFETY: the kernel is written for these inputs.
unsafe impl<T: Float, const SLOTS: usize> GpuRule for FormulaRule<'_, T, SLOTS> {
    type Inputs = FormulaInputs<T>;

    fn prepare(
        &self,
        queue: &mut Queue,
        rect: &Rect,
        extent: Extent,
        with_table: bool,
    ) -> Result<(Tiling, Self::Inputs)> {
        if queue.gpu.options().schedule == Schedule::GridSync {
            return Err(Error::compiler(
                "NVRTC has no barrier across the grid, which grid-sync needs; use chain or launches",
            ));
        }
        let kernel = self.load(queue, Purpose::Chain { with_table, saves_rows: extent.saves_rows })?;
        let tiling = Tiling::among(queue, &[kernel], extent).ok_or_else(no_kernel_fits)?;
        Ok((tiling, self.feed().for_the_chain(queue, rect)?))
    }

    fn matrices(&self) -> Vec<Input<'_, T>> {
        self.grids().copied().collect()
    }

    fn on_slab(inputs: Self::Inputs, slab: Slab, _: bool) -> Self::Inputs {
        FormulaInputs { slab: slab.origin, pitch: slab.pitch, ..inputs }
    }

    fn cells_per_second(&self) -> (f64, Resource) {
        (rates::FORMULA.gpu_cells / (self.work() * size_of::<T>() / 4) as f64, Resource::of_floats::<T>())
    }

    /// Work on the chain and in lanes is not told apart, since a rule is seldom used for both.
    fn needs_compiling(&self, gpu: Option<&GpuBackend>, with_table: bool) -> bool {
        let on_the_chain = [false, true].map(|saves_rows| Purpose::Chain { with_table, saves_rows });
        let mut sources =
            on_the_chain.into_iter().chain([Purpose::Pairs]).map(|purpose| self.design(purpose).source());
        !gpu.is_some_and(|gpu| sources.any(|source| gpu.device().has_compiled(&source)))
    }
}

// SAFETY: the kernel is written for these names, in this order.
unsafe impl<T: Float, const SLOTS: usize> GpuPairs for FormulaRule<'_, T, SLOTS> {
    fn feed(&self) -> Feed<'_, T> {
        let [rows, columns] =
            [Variable::follows_rows, Variable::follows_columns].map(|kind| self.code.program.loads(kind));
        Feed { values: self.values.clone(), rows, columns }
    }

    fn pair_kernel(&self, queue: &mut Queue, _: Pairs<'_>) -> Result<LoadedKernel> {
        self.load(queue, Purpose::Pairs)
    }
}
