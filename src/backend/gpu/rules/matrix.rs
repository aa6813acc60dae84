//! Rules fed by a matrix. The table replaces it on the card.

use bytemuck::Zeroable;

use crate::backend::gpu::kernel::no_kernel_fits;
use crate::backend::gpu::kernel_table::{INTEGRAL_F64, INTEGRAL_I64, PATH};
use crate::backend::gpu::params::{MatrixInputs, Strided};
use crate::backend::gpu::queue::Queue;
use crate::backend::gpu::schedule::slabs::Slab;
use crate::backend::gpu::schedule::tiling::{Extent, Tiling};
use crate::backend::gpu::slowdown::Resource;
use crate::backend::gpu::sweep::GpuRule;
use crate::backend::rates;
use crate::error::Result;
use crate::grid::{Input, Rect};
use crate::rules::float::Float;
use crate::rules::min_plus::MinPlus;
use crate::rules::summed_area::{Summand, SummedArea};

macro_rules! matrix_rule {
    ($rule:ident<T: $bound:ident>, $matrix:ident, $family:expr) => {
        // SAFETY: every matrix kernel takes these inputs.
        unsafe impl<T: $bound> GpuRule for $rule<'_, T> {
            type Inputs = MatrixInputs;

            fn prepare(
                &self,
                queue: &mut Queue,
                _: &Rect,
                extent: Extent,
                _: bool,
            ) -> Result<(Tiling, MatrixInputs)> {
                let tiling = Tiling::choose(queue, &[$family], extent, |_| Some(0))?;
                Ok((tiling.ok_or_else(no_kernel_fits)?, MatrixInputs::zeroed()))
            }

            fn matrices(&self) -> Vec<Input<'_, T>> {
                vec![self.$matrix.into()]
            }

            fn on_slab(_: MatrixInputs, Slab { address, pitch, .. }: Slab, with_table: bool) -> MatrixInputs {
                let matrices = Strided { first: address, matrix: 0, row: pitch, column: 1 };
                let tables = if with_table { matrices } else { Strided::zeroed() };
                MatrixInputs { matrices, tables, ..MatrixInputs::zeroed() }
            }

            fn cells_per_second(&self) -> (f64, Resource) {
                (rates::GPU_MEMORY_BYTES / size_of::<T>() as f64, Resource::Memory)
            }
        }
    };
}

matrix_rule!(MinPlus<T: Float>, cost, PATH[T::PRECISION]);
matrix_rule!(SummedArea<T: Summand>, image, if T::IS_INTEGER { INTEGRAL_I64 } else { INTEGRAL_F64 });
