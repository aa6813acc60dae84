//! The cheapest path: a rule for the diagonal walker, fed by the cost matrix.

use fearless_simd::{Simd, SimdBase};
use ndarray::ArrayView2;

use super::diagonal::{Diagonal, VectorRule};
use super::level::{Lane, with_simd};
use super::plan::{Plan, Shape};
use super::skewed::MatrixFeed;
use super::{Cpu, CpuRule, strips};
use crate::grid::{Around, Lattice, Rect, Sweep, TableSink};
use crate::problems::path::MinPlus;
use crate::{Real, Result};

/// Vectors in a step. More would hide more latency, but each row is one more stream from memory.
const DEPTH: usize = 2;

struct AddToLeast;

impl VectorRule for AddToLeast {
    #[inline(always)]
    fn cell<S: Simd, V: SimdBase<S>>(&self, cost: V, around: Around<V>) -> V {
        cost + around.north_west.min(around.west).min(around.north)
    }
}

fn shape<T>(cpu: &Cpu) -> Shape {
    let height = cpu.lanes::<T>() * DEPTH;
    Shape {
        granule: height,
        shortest: height,
        tallest: height,
        tile_width: 512,
        // Memory sets the pace, at any level.
        cells_per_second: 8e9 / size_of::<T>() as f64,
        column_overhead: 0,
    }
}

fn sweep_path<T: Lane>(
    cost: ArrayView2<'_, T>,
    cpu: &Cpu,
    sweep: &Sweep<'_, T>,
    sink: Option<TableSink<'_, T>>,
) -> Result<Lattice<T>> {
    strips::sweep(Plan::new(&shape::<T>(cpu), sweep, sink.is_some()), sweep, sink, &|| {
        with_simd!(cpu.token, simd => {
            let feed = MatrixFeed::<_, T, DEPTH>::new(simd, cost);
            Box::new(Diagonal::<_, T, _, _, DEPTH>::new(simd, feed, AddToLeast))
        })
    })
}

impl<T: Real> CpuRule for MinPlus<'_, T> {
    fn sweep_on_cpu(
        &self,
        cpu: &Cpu,
        sweep: &Sweep<'_, T>,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<Lattice<T>> {
        if self.window.is_some() {
            return crate::backend::reference::sweep(self, sweep, sink);
        }
        T::sweep_path(self.cost, cpu, sweep, sink)
    }

    fn seconds_on_cpu(&self, cpu: &Cpu, rect: &Rect) -> f64 {
        shape::<T>(cpu).seconds(rect)
    }
}

/// The vector code of one [`Real`]. No implementation is generic, so it is compiled once, here, and not again in
/// every crate that solves a problem.
pub(crate) trait CpuReal: Sized {
    fn sweep_path(
        cost: ArrayView2<'_, Self>,
        cpu: &Cpu,
        sweep: &Sweep<'_, Self>,
        sink: Option<TableSink<'_, Self>>,
    ) -> Result<Lattice<Self>>;
}

macro_rules! cpu_reals {
    ($($real:ty),*) => {$(
        impl CpuReal for $real {
            #[inline(never)]
            fn sweep_path(
                cost: ArrayView2<'_, Self>,
                cpu: &Cpu,
                sweep: &Sweep<'_, Self>,
                sink: Option<TableSink<'_, Self>>,
            ) -> Result<Lattice<Self>> {
                sweep_path(cost, cpu, sweep, sink)
            }
        }
    )*};
}
cpu_reals!(f32, f64);
