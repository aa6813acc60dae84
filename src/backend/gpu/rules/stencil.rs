//! Keeps a stencil's grid on the card, and launches many sweeps of it at a time.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use ndarray::{ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

use crate::backend::gpu::driver::Buffer;
use crate::backend::gpu::kernel::LoadedKernel;
use crate::backend::gpu::kernel_table::{DILATION, EIKONAL, KernelFamily, RESIDUAL, SOR};
use crate::backend::gpu::params::{DeviceVisit, StencilParams};
use crate::backend::gpu::queue::{LaunchRequest, Queue};
use crate::error::Result;
use crate::grid::stencil::{Field, GridSource, Heading, Stencil, Sweeper, Visit, visits};
use crate::grid::{GpuView, GpuViewMut, Monitor, try_zeros};
use crate::rules::float::Float;
use crate::rules::stencils::{DilationRule, EikonalRule, SorRule};

/// Each visit has a counter, of a cache line.
const MOST_VISITS: usize = 1 << 17;
const MOST_SWEEPS_IN_A_LAUNCH: usize = 1 << 10;
/// Rows have this much room on either side for the ring, so that every tile starts a cache line.
const MARGIN_BYTES: usize = 128;
const SLAB_BYTES: usize = 16 << 20;

/// A stencil with a kernel.
pub(crate) trait GpuStencil: Stencil {
    const FAMILY: KernelFamily;
    /// The kernel that measures its residual, if it has one.
    const RESIDUAL_FAMILY: Option<KernelFamily> = None;

    /// What the CUDA rule is made from.
    fn constants(&self) -> [f64; 5];
}

impl<T: Float> GpuStencil for SorRule<T> {
    const FAMILY: KernelFamily = SOR[T::PRECISION];
    const RESIDUAL_FAMILY: Option<KernelFamily> = Some(RESIDUAL[T::PRECISION]);

    fn constants(&self) -> [f64; 5] {
        [self.keep.into(), self.gain.into(), 0.0, 0.0, 0.0]
    }
}

impl<T: Float> GpuStencil for EikonalRule<T> {
    const FAMILY: KernelFamily = EIKONAL[T::PRECISION];

    fn constants(&self) -> [f64; 5] {
        [self.down, self.across, self.share, self.reach, self.lean].map(Into::into)
    }
}

macro_rules! dilation {
    ($key:ty, $family:expr) => {
        impl GpuStencil for DilationRule<$key> {
            const FAMILY: KernelFamily = $family;

            fn constants(&self) -> [f64; 5] {
                [f64::from(self.diagonal_cap > 0), 0.0, 0.0, 0.0, 0.0]
            }
        }
    };
}
dilation!(i32, DILATION[0]);
dilation!(i64, DILATION[1]);

fn for_kernel(Visit { sweep, strip, heading, above, earlier }: Visit) -> DeviceVisit {
    let [above, earlier] = [above, earlier].map(|ticket| ticket.map_or(-1, |ticket| ticket as i32));
    let Heading { row_step, column_step } = heading;
    DeviceVisit { sweep, strip: strip as u32, row_step, column_step, above, earlier }
}

pub(crate) struct DeviceGrid<'a, R> {
    queue: &'a mut Queue,
    monitor: &'a Monitor,
    kernel: LoadedKernel,
    params: StencilParams,
    strips: usize,
    sweeps_in_a_launch: usize,
    cells: Arc<Buffer>,
    /// One for each tile, and a ring of them.
    stamps: Arc<Buffer>,
    residuals: Arc<Buffer>,
    visits: Arc<Buffer>,
    counters: Arc<Buffer>,
    rule: std::marker::PhantomData<R>,
}

impl<'a, R: GpuStencil> DeviceGrid<'a, R> {
    const CELL: usize = size_of::<R::Cell>();

    pub fn load(
        queue: &'a mut Queue,
        rule: R,
        field: Field<'_, R::Cell>,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let Field { height, width, .. } = field;
        let kernel = queue.load_kernel(R::FAMILY, 0)?;
        let (strips, tiles) = (height.div_ceil(kernel.strip_rows()), width.div_ceil(kernel.config.tile));
        let pitch = tiles * kernel.config.tile + 2 * MARGIN_BYTES / Self::CELL;
        let padded = (strips * kernel.strip_rows() + 2).saturating_mul(pitch);
        let (cells, coefficients) = (queue.allocate::<R::Cell>(padded)?, queue.allocate::<R::Cell>(padded)?);
        let stamps = queue.allocate::<u32>((strips + 2) * (tiles + 2))?;
        let residuals = queue.allocate::<f64>(height)?;
        let sweeps_in_a_launch =
            (MOST_VISITS / strips).clamp(1, if R::TURNS { 4 } else { MOST_SWEEPS_IN_A_LAUNCH });
        let visits = queue.allocate::<DeviceVisit>(sweeps_in_a_launch * strips)?;
        let (counters, control) = queue.counters(sweeps_in_a_launch * strips)?;
        for buffer in [&cells, &coefficients, &stamps] {
            queue.state.stream.zero(buffer, 0..buffer.len())?;
        }
        let first_cell = (pitch * Self::CELL + MARGIN_BYTES) as u64;
        let params = StencilParams {
            cells: cells.address() + first_cell,
            coefficients: coefficients.address() + first_cell,
            stamps: stamps.address(),
            residuals: residuals.address(),
            visits: visits.address(),
            height: height as i64,
            width: width as i64,
            pitch: pitch as i64,
            constants: rule.constants(),
            control,
            ..StencilParams::zeroed()
        };
        let mut grid = Self {
            queue,
            monitor,
            kernel,
            params,
            strips,
            sweeps_in_a_launch,
            cells: Arc::clone(&cells),
            stamps,
            residuals,
            visits,
            counters,
            rule: std::marker::PhantomData,
        };
        grid.upload(field.start, &cells)?;
        grid.upload(field.coefficients, &coefficients)?;
        Ok(grid)
    }

    /// The bytes before the ring's cell in `row`, and between rows.
    fn place_of(&self, row: usize) -> (usize, usize) {
        let pitch = self.params.pitch as usize * Self::CELL;
        (row * pitch + MARGIN_BYTES - Self::CELL, pitch)
    }

    /// One of the grids, ring included.
    fn view_of<'b>(&self, buffer: &'b Buffer) -> GpuViewMut<'b, R::Cell> {
        let shape = (self.params.height as usize + 2, self.params.width as usize + 2);
        self.queue.rows_of(buffer, self.place_of(0), shape)
    }

    fn upload(&mut self, source: GridSource<'_, R::Cell>, to: &Buffer) -> Result<()> {
        let rows = match source {
            GridSource::Rows(rows) => rows,
            GridSource::Gpu(write) => return write(&self.view_of(to)),
        };
        let (height, width) = (self.params.height as usize + 2, self.params.width as usize + 2);
        let slab_rows = (SLAB_BYTES / Self::CELL / width).clamp(1, height);
        let mut buffer = try_zeros(slab_rows * width)?;
        for first_row in (0..height).step_by(slab_rows) {
            self.monitor.advance(0)?;
            let shape = (slab_rows.min(height - first_row), width);
            let slab = &mut buffer[..shape.0 * width];
            slab.par_chunks_mut(width).enumerate().for_each(|(i, row)| rows(first_row + i, row));
            let slab = ArrayView2::from_shape(shape, slab).expect("the slab's own size");
            let ((offset, pitch), state) = (self.place_of(first_row), &mut self.queue.state);
            state.transfers.upload_rows(&state.stream, slab, to, offset, pitch)?;
        }
        Ok(())
    }

    /// Runs `tickets` of `kernel`, which are visits or rows, on up to `wanted` blocks.
    fn launch(&mut self, kernel: &LoadedKernel, tickets: usize, wanted: usize, cells: u64) -> Result<()> {
        let blocks =
            self.queue.blocks_for_unscheduled("a stencil's sweeps", wanted, kernel.resident).min(tickets);
        let (kernel, counters, monitor) = (kernel.clone(), self.counters.clone(), self.monitor.clone());
        let request = LaunchRequest { kernel, blocks, cooperative: false, counters, tickets, cells, monitor };
        // SAFETY: every stencil kernel takes these, and the queue keeps the buffers that `load` sized for it.
        unsafe { self.queue.enqueue(request, [StencilParams { tickets: tickets as i64, ..self.params }]) }?;
        self.queue.wait()
    }
}

impl<R: GpuStencil> Sweeper<R> for DeviceGrid<'_, R> {
    fn sweep(&mut self, sweeps: Range<u64>) -> Result<()> {
        for first in sweeps.clone().step_by(self.sweeps_in_a_launch) {
            let count = (sweeps.end - first).min(self.sweeps_in_a_launch as u64);
            let visits: Vec<_> =
                visits(first..first + count, self.strips, R::TURNS).into_iter().map(for_kernel).collect();
            self.queue.write(&visits, &self.visits, 0)?;
            // Of the sweeps that turn, only the two that go the same way along the rows overlap.
            let wanted = if R::TURNS { 2 * self.strips } else { visits.len() };
            let cells = (self.params.height * self.params.width) as u64 * count;
            self.launch(&self.kernel.clone(), visits.len(), wanted, cells)?;
        }
        Ok(())
    }

    fn last_change(&mut self) -> Result<u64> {
        let stamps = self.queue.read::<u32>(&self.stamps, 0, self.stamps.len() / size_of::<u32>())?;
        Ok(stamps.into_iter().max().unwrap_or(0).into())
    }

    fn residual(&mut self) -> Result<f64> {
        let kernel = self.queue.load_kernel(R::RESIDUAL_FAMILY.expect("a rule with a residual"), 0)?;
        let rows = self.params.height as usize;
        self.launch(&kernel, rows, rows, 0)?;
        Ok(self.queue.read::<f64>(&self.residuals, 0, rows)?.into_iter().fold(0.0, f64::max))
    }

    fn read(&mut self, first_row: usize, slab: ArrayViewMut2<'_, R::Cell>) -> Result<()> {
        let ((offset, pitch), state) = (self.place_of(first_row), &mut self.queue.state);
        state.transfers.download_rows(&state.stream, &self.cells, offset, pitch, slab)
    }

    fn on_gpu(&self) -> Option<GpuView<'_, R::Cell>> {
        self.queue.borrowed().map(|_| self.view_of(&self.cells).into_view())
    }
}
