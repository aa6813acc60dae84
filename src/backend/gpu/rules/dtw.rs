//! Time warping and the Fréchet distance, whose kernels are compiled ahead of time.

use super::feed::Feed;
use super::pairs::GpuPairs;
use crate::backend::gpu::kernel::{LoadedKernel, no_kernel_fits};
use crate::backend::gpu::kernel_table::{
    DTW_ANY, DTW_PAIRS_ANY, DTW_PAIRS_PLAIN, DTW_PLAIN, DTW_TABLE, DTW_WHOLE,
};
use crate::backend::gpu::params::FormulaInputs;
use crate::backend::gpu::queue::Queue;
use crate::backend::gpu::schedule::slabs::Slab;
use crate::backend::gpu::schedule::tiling::{Extent, Tiling};
use crate::backend::gpu::slowdown::Resource;
use crate::backend::gpu::sweep::GpuRule;
use crate::backend::rates;
use crate::error::Result;
use crate::grid::{Banded, Pairs, Rect};
use crate::rules::dtw::{Accumulate, DtwRule, PLAIN_WORK};
use crate::rules::float::Float;
use crate::rules::formula::tree::Variable;
use crate::rules::formula::values::Values;

/// What a lane spends on each column of a strip beside its cells, in cycles.
const COLUMN_CYCLES: f64 = 8.0;

impl<T: Float> DtwRule<'_, T> {
    /// A plain kernel takes the samples as names, and any other takes their costs.
    fn feed_for(&self, is_plain: bool) -> Feed<'_, T> {
        if is_plain {
            let values =
                Values { rows: vec![self.costs.x], columns: vec![self.costs.y.t()], ..Values::default() };
            return Feed { values, rows: vec![Variable::Rows(0)], columns: vec![Variable::Columns(0)] };
        }
        let numbers = vec![if self.accumulate == Accumulate::Max { T::one() } else { T::zero() }];
        Feed {
            values: Values { costs: Some(self.costs), numbers, ..Values::default() },
            rows: vec![],
            columns: vec![],
        }
    }
}

// SAFETY: every DTW kernel takes these inputs.
unsafe impl<T: Float> GpuRule for DtwRule<'_, T> {
    type Inputs = FormulaInputs<T>;

    fn prepare(
        &self,
        queue: &mut Queue,
        rect: &Rect,
        extent: Extent,
        with_table: bool,
    ) -> Result<(Tiling, Self::Inputs)> {
        let is_plain = self.is_plain() && !with_table;
        let families = if with_table {
            DTW_TABLE
        } else if is_plain {
            DTW_PLAIN
        } else {
            DTW_ANY
        };
        let mut family = families[T::PRECISION];
        if !is_plain {
            family.cycles += (self.costs.work() * size_of::<T>() / 4) as f64;
        }
        let mut families = vec![family];
        families.extend((is_plain && T::PRECISION == 0 && !extent.has_band).then_some(DTW_WHOLE));
        let tiling = Tiling::choose(queue, &families, extent, |_| Some(0))?.ok_or_else(no_kernel_fits)?;
        Ok((tiling, self.feed_for(is_plain).for_the_chain(queue, rect)?))
    }

    fn on_slab(inputs: Self::Inputs, slab: Slab, _: bool) -> Self::Inputs {
        FormulaInputs { slab: slab.origin, pitch: slab.pitch, ..inputs }
    }

    fn cells_per_second(&self) -> (f64, Resource) {
        (
            rates::DTW[T::PRECISION].gpu_cells * PLAIN_WORK as f64 / self.work() as f64,
            Resource::of_floats::<T>(),
        )
    }
}

// SAFETY: the kernel and the feed are both plain, or neither is.
unsafe impl<T: Float> GpuPairs for DtwRule<'_, T> {
    fn feed(&self) -> Feed<'_, T> {
        self.feed_for(self.is_plain())
    }

    fn pair_kernel(&self, queue: &mut Queue, pairs: Pairs<'_>) -> Result<LoadedKernel> {
        let family = if self.is_plain() { DTW_PAIRS_PLAIN } else { DTW_PAIRS_ANY }[T::PRECISION];
        let (largest, band) = (pairs.largest(), pairs.widest_band());
        // A strip is padded to its full height, and overhangs a band by as much.
        let cycles = |kernel: &LoadedKernel| {
            let rows = kernel.config.rows;
            let columns = band.map_or(largest.width(), |band| largest.width().min(band.diagonals() + rows));
            (largest.height().div_ceil(rows) * columns) as f64 * (rows as f64 * family.cycles + COLUMN_CYCLES)
        };
        let kernels = queue.load_kernels(family, |_| Some(0))?;
        kernels.into_iter().min_by(|a, b| cycles(a).total_cmp(&cycles(b))).ok_or_else(no_kernel_fits)
    }
}
