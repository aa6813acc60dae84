//! Keeps a grid on the card, and launches many sweeps of over-relaxation at a time.

use std::sync::Arc;

use bytemuck::Zeroable;
use ndarray::{ArrayViewMut2, Ix3};

use crate::backend::gpu::driver::Buffer;
use crate::backend::gpu::kernel::LoadedKernel;
use crate::backend::gpu::kernel_table::{KernelFamily, RESIDUAL, SOR, WalkerKind};
use crate::backend::gpu::params::{DeviceVisit, StencilParams};
use crate::backend::gpu::queue::{LaunchRequest, Queue};
use crate::error::Result;
use crate::grid::stencil::{Field, Layer, Ringed, Sweeper, Visit, visits};
use crate::grid::{GpuView, Monitor};
use crate::rules::float::Float;
use crate::rules::sor::SorRule;

/// Each visit has a counter, of a cache line. A volume fills the card only with some dozens of sweeps in flight.
const MOST_VISITS: usize = 1 << 19;
const MOST_PASSES_IN_A_LAUNCH: usize = 1 << 10;
/// Rows have this much room on either side for the ring, so that every tile starts a cache line.
const MARGIN_BYTES: usize = 128;

/// A visit of so many `sweeps` in all, which come `depth` to a pass.
fn for_kernel(
    Visit { pass, plane, strip, above, before, earlier }: Visit,
    sweeps: usize,
    depth: usize,
) -> DeviceVisit {
    let sweeps = depth.min(sweeps - pass * depth) as i32;
    let [above, before, earlier] =
        [above, before, earlier].map(|ticket| ticket.map_or(-1, |ticket| ticket as i32));
    DeviceVisit { plane: plane as i32, strip: strip as i32, sweeps, above, before, earlier }
}

/// Where the card has a grid's cells. All counts are of cells.
#[derive(Clone, Copy)]
struct Padded {
    /// The sweeps in a pass. Each lies a cell further north-west, which takes room on all sides.
    depth: usize,
    strips: usize,
    /// Of the ring's first cell.
    first: usize,
    /// Between planes, and between rows.
    pitches: [usize; 2],
    length: usize,
}

impl Padded {
    fn new<T>(family: KernelFamily, shape: Ringed) -> Self {
        let ([_, height, width], config) = (shape.interior(), family.configs[0]);
        let WalkerKind::Stencil { depth, .. } = family.walker else { unreachable!("a stencil's family") };
        let (strips, margin) =
            ((height + depth - 1).div_ceil(family.strip_rows(config)), MARGIN_BYTES / size_of::<T>());
        let pitch = (width + depth - 1).next_multiple_of(config.tile) + 2 * margin;
        let plane = (strips * family.strip_rows(config) + depth + 1).saturating_mul(pitch);
        let first = (depth - 1) * pitch + margin - 1;
        Self { depth, strips, first, pitches: [plane, pitch], length: plane.saturating_mul(shape.0[0]) }
    }
}

pub(crate) struct DeviceGrid<'a, T> {
    queue: &'a mut Queue,
    monitor: &'a Monitor,
    kernel: LoadedKernel,
    params: StencilParams,
    shape: Ringed,
    padded: Padded,
    passes_in_a_launch: usize,
    /// By [`Layer`].
    layers: [Arc<Buffer>; 2],
    residuals: Arc<Buffer>,
    visits: Arc<Buffer>,
    counters: Arc<Buffer>,
    cell: std::marker::PhantomData<T>,
}

impl<'a, T: Float> DeviceGrid<'a, T> {
    pub fn load(
        queue: &'a mut Queue,
        rule: SorRule<T>,
        field: Field<'_, T>,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let (shape, [planes, height, width]) = (field.shape, field.shape.interior());
        let family = SOR[T::PRECISION][shape.first_plane()][usize::from(rule.is_general)];
        let (kernel, padded) = (queue.load_kernel(family, 0)?, Padded::new::<T>(family, shape));
        let layers = [queue.allocate::<T>(padded.length)?, queue.allocate::<T>(padded.length)?];
        let residuals = queue.allocate::<f64>(planes * height)?;
        let passes_in_a_launch = (MOST_VISITS / (planes * padded.strips)).clamp(1, MOST_PASSES_IN_A_LAUNCH);
        let visits = queue.allocate::<DeviceVisit>(passes_in_a_launch * planes * padded.strips)?;
        let (counters, control) = queue.counters(passes_in_a_launch * planes * padded.strips)?;
        for (layer, source) in layers.iter().zip([field.start, field.loads]) {
            queue.state.stream.zero(layer, 0..layer.len())?;
            queue.load_volume(source, shape.0, layer, (padded.first, padded.pitches), monitor)?;
        }
        let (plane_pitch, pitch) = (shape.first_plane() * padded.pitches[0], padded.pitches[1]);
        let interior = ((padded.first + plane_pitch + pitch + 1) * size_of::<T>()) as u64;
        let params = StencilParams {
            cells: layers[0].address() + interior,
            loads: layers[1].address() + interior,
            residuals: residuals.address(),
            visits: visits.address(),
            height: height as i64,
            width: width as i64,
            pitch: pitch as i64,
            plane_pitch: plane_pitch as i64,
            constants: [rule.gain, rule.deep, rule.down].map(Into::into),
            control,
            ..StencilParams::zeroed()
        };
        let cell = std::marker::PhantomData;
        Ok(Self {
            queue,
            monitor,
            kernel,
            params,
            shape,
            padded,
            passes_in_a_launch,
            layers,
            residuals,
            visits,
            counters,
            cell,
        })
    }

    /// What the cells and their loads will take.
    pub fn bytes(shape: Ringed) -> usize {
        Padded::new::<T>(SOR[T::PRECISION][shape.first_plane()][0], shape)
            .length
            .saturating_mul(2 * size_of::<T>())
    }

    /// Runs `tickets` of `kernel`, which are visits or rows.
    fn launch(&mut self, kernel: LoadedKernel, tickets: usize, cells: u64) -> Result<()> {
        let blocks =
            self.queue.blocks_for_unscheduled("a stencil's sweeps", tickets, kernel.resident).min(tickets);
        let (counters, monitor) = (self.counters.clone(), self.monitor.clone());
        let request = LaunchRequest { kernel, blocks, cooperative: false, counters, tickets, cells, monitor };
        // SAFETY: both kernels take these, and the queue keeps the buffers that `load` sized for them.
        unsafe { self.queue.enqueue(request, [StencilParams { tickets: tickets as i64, ..self.params }]) }?;
        self.queue.wait()
    }
}

impl<T: Float> Sweeper<T> for DeviceGrid<'_, T> {
    fn sweep(&mut self, mut count: u64) -> Result<()> {
        while count > 0 {
            // Launches are equally long, since a short one would leave most of the card idle.
            let Padded { depth, strips, .. } = self.padded;
            let sweeps = count.div_ceil(count.div_ceil((self.passes_in_a_launch * depth) as u64));
            let visits = visits((sweeps as usize).div_ceil(depth), self.shape.interior()[0], strips);
            let listed =
                Vec::from_iter(visits.iter().map(|&visit| for_kernel(visit, sweeps as usize, depth)));
            self.queue.write(&listed, &self.visits, 0)?;
            self.launch(self.kernel.clone(), visits.len(), self.shape.cells() * sweeps)?;
            count -= sweeps;
        }
        Ok(())
    }

    fn residual(&mut self) -> Result<f64> {
        let (kernel, [planes, height, _]) =
            (self.queue.load_kernel(RESIDUAL[T::PRECISION], 0)?, self.shape.interior());
        self.launch(kernel, planes * height, 0)?;
        Ok(self.queue.read::<f64>(&self.residuals, 0, planes * height)?.into_iter().fold(0.0, f64::max))
    }

    fn read(&mut self, layer: Layer, [plane, row]: [usize; 2], rows: ArrayViewMut2<'_, T>) -> Result<()> {
        let (Padded { first, pitches: [plane_pitch, pitch], .. }, state) =
            (self.padded, &mut self.queue.state);
        let [offset, pitch] =
            [first + plane * plane_pitch + row * pitch, pitch].map(|cells| cells * size_of::<T>());
        state.transfers.download_rows(&state.stream, &self.layers[layer as usize], offset, pitch, rows)
    }

    fn on_gpu(&self) -> Option<GpuView<'_, T, Ix3>> {
        let Padded { first, pitches, .. } = self.padded;
        self.queue
            .borrowed()
            .map(|_| self.queue.volume_of(&self.layers[0], (first, pitches), self.shape.0).into_view())
    }
}
