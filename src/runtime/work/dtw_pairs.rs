//! Many pairs of series, of one pair of lengths.

use ndarray::ArrayViewMut2;

use crate::backend::cpu::{Cpu, CpuFloat};
use crate::backend::gpu::{self, GpuBackend, Queue};
use crate::error::Result;
use crate::rules::dtw::DtwPairs;
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::dispatch::{Allowance, Work};

struct DtwPairsWork<'a, 'c, T> {
    pairs: &'a DtwPairs<'a, T>,
    cells: ArrayViewMut2<'c, T>,
}

impl<T: CpuFloat> Work for DtwPairsWork<'_, '_, T> {
    type Output = bool;

    fn estimate(&self, cpu: &Cpu, _: Option<&GpuBackend>) -> Estimate {
        Estimate::of_dtw_pairs(self.pairs, cpu)
    }

    fn on_gpu(&mut self, queue: &mut Queue, Allowance { budget, monitor }: Allowance<'_>) -> Result<bool> {
        let suits = self.pairs.grid().longer_side() <= gpu::LONGEST_SERIES_IN_A_BATCH;
        if suits {
            self.cells.assign(&gpu::dtw_pairs(queue, self.pairs, budget, monitor)?);
        }
        Ok(suits)
    }

    fn on_cpu(&mut self, cpu: &Cpu, allowance: Allowance<'_>) -> Result<bool> {
        let suits = cpu.suits_lanes(self.pairs);
        if suits {
            T::dtw_pairs(cpu, self.pairs, self.cells.view_mut(), allowance.monitor)?;
        }
        Ok(suits)
    }

    fn on_reference(&mut self, _: Allowance<'_>) -> Result<bool> {
        Ok(false)
    }
}

impl SolveContext<'_> {
    /// Fills `cells` with the last cell of each pair's grid, unless the back end declines them as a batch.
    pub fn try_dtw_pairs<'p, T: CpuFloat>(
        &self,
        pairs: &'p DtwPairs<'p, T>,
        cells: ArrayViewMut2<'_, T>,
    ) -> Result<bool> {
        self.dispatch(DtwPairsWork { pairs, cells })
    }

    pub fn expects_gpu_for_dtw<T: CpuFloat>(&self, pairs: &DtwPairs<'_, T>) -> bool {
        self.expects_gpu(Estimate::of_dtw_pairs(pairs, &self.runtime.cpu))
    }
}
