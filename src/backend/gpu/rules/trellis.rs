//! A batch of trellises in one launch for each pass: on a queue, which waits for it, or on the caller's stream and in
//! the caller's memory, where nothing waits.

use bytemuck::{Pod, Zeroable};
use ndarray::{Array3, Dimension, Ix1};

use crate::backend::gpu::driver::{Card, Launch};
use crate::backend::gpu::elements::as_stack;
use crate::backend::gpu::kernel::{LoadedKernel, no_kernel_fits};
use crate::backend::gpu::kernel_table::{
    CTC, FORCED, KernelFamily, MONOTONIC, SOFT_DTW, SOFT_PATH, TRELLIS_STRIP_ROWS,
};
use crate::backend::gpu::params::{Address, COUNTER_BYTES, Control, SHARED_COUNTERS, Strided, TrellisParams};
use crate::backend::gpu::queue::{GpuBackend, LaunchRequest, Queue};
use crate::error::Result;
use crate::grid::{GpuStream, GpuView, Input, Monitor, Window, try_collect};
use crate::rules::float::Float;
use crate::rules::trellis::Moves;
use crate::rules::trellises::{Scores, Trellises};

/// Wider than any grid, and still a 32-bit number when a side is added.
const NO_RADIUS: usize = 1 << 29;
/// More strips at once only scatter the tape's traffic: at 16, a reverse pass takes 12% longer on an H100.
const BLOCKS_ON_A_MULTIPROCESSOR: usize = 8;

/// What a queued pass reads and writes beside its inputs.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a, T> {
    pub is_reverse: bool,
    pub values: GpuView<'a, T, Ix1>,
    pub scales: Option<GpuView<'a, T, Ix1>>,
    pub tape: Option<GpuView<'a, u8, Ix1>>,
    pub gradient: Option<GpuView<'a, T, Ix1>>,
}

impl<T: Float> Trellises<'_, T> {
    fn tickets(&self) -> usize {
        self.count().saturating_mul(self.largest().height().div_ceil(TRELLIS_STRIP_ROWS))
    }

    fn useful_blocks(&self, card: &Card) -> usize {
        self.tickets().min(BLOCKS_ON_A_MULTIPROCESSOR * card.multiprocessors)
    }

    /// The chain's counters, and a place for its signals to go where no host listens.
    fn counter_bytes(&self) -> usize {
        (1 + SHARED_COUNTERS).saturating_add(self.tickets()).saturating_mul(COUNTER_BYTES)
    }

    fn line_cells(&self) -> usize {
        self.count().saturating_mul(self.largest().width() + 1)
    }

    pub fn scratch_bytes(&self) -> usize {
        self.counter_bytes().saturating_add(self.line_cells().saturating_mul(size_of::<f64>()))
    }

    pub fn tape_bytes(&self) -> usize {
        let record = if self.moves.is_soft() { 2 * size_of::<T>() } else { 1 };
        (self.largest().cells() as usize).saturating_mul(self.count()).saturating_mul(record)
    }

    /// Of the gradient, if the reverse pass does not write it all.
    fn bytes_to_zero(&self) -> usize {
        let (count, rows, columns) = self.gradient_shape();
        let is_covered = !self.moves.has_tokens() && self.lengths.is_none() && self.window.is_none();
        if is_covered { 0 } else { count * rows * columns * size_of::<T>() }
    }

    fn family(&self, is_reverse: bool) -> KernelFamily {
        let passes = match (self.moves, self.scores) {
            (Moves::Warp, Scores::Series(_)) if !is_reverse => return SOFT_DTW[T::PRECISION],
            (Moves::Warp, _) => SOFT_PATH,
            (Moves::Monotonic, _) => MONOTONIC,
            (Moves::Tokens { is_soft: true }, _) => CTC,
            (Moves::Tokens { is_soft: false }, _) => FORCED,
        };
        passes[T::PRECISION][usize::from(is_reverse)]
    }

    /// What the inputs set. `place` says where the card has an array.
    fn params(&self, place: &mut impl Place) -> Result<TrellisParams> {
        let (largest, none) = (self.largest(), TrellisParams::zeroed());
        let inputs = match self.scores {
            Scores::Matrices(matrices) => TrellisParams { x: place.of(matrices, false)?, ..none },
            Scores::Series([x, y]) => TrellisParams {
                x: place.of(x, true)?,
                y: place.of(y, true)?,
                channels: x.dim().2 as i64,
                ..none
            },
            Scores::Tokens { log_probs, targets, blank } => TrellisParams {
                x: place.of(log_probs, false)?,
                targets: place.of(targets, false)?,
                channels: log_probs.dim().2 as i64,
                blank: blank as i64,
                ..none
            },
        };
        let (radius, percent) = match self.window {
            Some(Window::Percent(percent)) => (0, Window::nudged(percent)),
            Some(Window::Radius(radius)) => (radius.min(NO_RADIUS), 0.0),
            None => (NO_RADIUS, 0.0),
        };
        Ok(TrellisParams {
            lengths: self.lengths.map_or(Ok(Strided::zeroed()), |lengths| place.of(lengths, false))?,
            items: self.count() as i64,
            rows: largest.height() as i64,
            columns: largest.width() as i64,
            radius: radius as i64,
            percent,
            factor: self.factor,
            tickets: self.tickets() as i64,
            ..inputs
        })
    }
}

trait Place {
    /// A copy lies `by_column` if that is asked for.
    fn of<E: Pod, D: Dimension>(&mut self, array: Input<'_, E, D>, by_column: bool) -> Result<Strided>;
}

/// For arrays that are all on the card.
struct WhereTheyLie;

impl Place for WhereTheyLie {
    fn of<E: Pod, D: Dimension>(&mut self, array: Input<'_, E, D>, _: bool) -> Result<Strided> {
        let Input::Gpu(view) = array else { unreachable!("a queued pass was given an array on the host") };
        Ok(as_stack(&view, 1).1)
    }
}

impl Place for Queue {
    fn of<E: Pod, D: Dimension>(&mut self, array: Input<'_, E, D>, by_column: bool) -> Result<Strided> {
        let Input::Host(mut array) = array else { return WhereTheyLie.of(array, by_column) };
        let [down, across] = [array.ndim() - 2, array.ndim() - 1];
        let [rows, columns] = [down, across].map(|axis| array.shape()[axis] as i64);
        if by_column {
            array.swap_axes(down, across);
        }
        let first = match array.as_slice() {
            Some(elements) => self.upload(elements)?,
            None => self.upload(&try_collect(array.iter().copied())?)?,
        };
        let (row, column) = if by_column { (1, rows) } else { (columns, 1) };
        Ok(Strided { first, matrix: rows * columns, row, column })
    }
}

/// Each item's value, and their gradients if those are wanted. One pass has so many `cells`.
pub(crate) fn solve_trellises<T: Float>(
    queue: &mut Queue,
    batch: &Trellises<'_, T>,
    with_gradient: bool,
    (cells, monitor): (u64, &Monitor),
) -> Result<(Vec<T>, Option<Array3<T>>)> {
    let (shape @ (count, rows, columns), tickets) = (batch.gradient_shape(), batch.tickets());
    let (values, (counters, control)) = (queue.allocate::<T>(count)?, queue.counters(tickets)?);
    let gradient =
        with_gradient.then(|| queue.allocate::<T>((count * rows).saturating_mul(columns))).transpose()?;
    gradient.iter().try_for_each(|gradient| queue.state.stream.zero(gradient, 0..batch.bytes_to_zero()))?;
    let params = TrellisParams {
        values: Strided { first: values.address(), matrix: 0, row: 0, column: 1 },
        tape: if with_gradient { queue.allocate::<u8>(batch.tape_bytes())?.address() } else { 0 },
        gradient: gradient.as_ref().map_or(0, |gradient| gradient.address()),
        lines: queue.allocate::<f64>(batch.line_cells())?.address(),
        control,
        ..batch.params(queue)?
    };
    for is_reverse in [false, true].into_iter().take(1 + usize::from(with_gradient)) {
        let kernel = queue.load_kernel(batch.family(is_reverse), 0)?;
        let useful = batch.useful_blocks(queue.card());
        let blocks =
            queue.blocks_for_unscheduled("a batch of trellises", useful, kernel.resident).min(tickets);
        let (counters, monitor) = (counters.clone(), monitor.clone());
        // SAFETY: the kernel takes these parameters, whose buffers were sized above.
        unsafe {
            queue.enqueue(
                LaunchRequest { kernel, blocks, cooperative: false, counters, tickets, cells, monitor },
                [params],
            )
        }?;
        queue.wait()?;
    }
    let gradient = gradient.map(|gradient| queue.read(&gradient, 0, count * rows * columns)).transpose()?;
    let gradient =
        gradient.map(|cells| Array3::from_shape_vec(shape, cells).expect("the shape gave the length"));
    Ok((queue.read(&values, 0, count)?, gradient))
}

/// Queues one pass on `stream`, and returns at once.
///
/// # Safety
/// The batch's arrays are on the card. `pass` and `scratch` have room as the batch says, and all of it lasts until the
/// pass is done.
pub(crate) unsafe fn queue_trellises<T: Float>(
    (gpu, stream): (&GpuBackend, GpuStream),
    batch: &Trellises<'_, T>,
    pass: Pass<'_, T>,
    scratch: Address,
) -> Result<()> {
    let (family, device) = (batch.family(pass.is_reverse), gpu.device());
    let kernel = LoadedKernel::load(device, family, family.configs[0], 0)?.ok_or_else(no_kernel_fits)?;
    let params = TrellisParams {
        values: as_stack(&pass.values, 1).1,
        scales: pass.scales.map_or(Strided::zeroed(), |scales| as_stack(&scales, 1).1),
        tape: pass.tape.map_or(0, |tape| tape.address),
        gradient: pass.gradient.map_or(0, |gradient| gradient.address),
        lines: scratch + batch.counter_bytes() as u64,
        control: Control { signals: scratch, counters: scratch + COUNTER_BYTES as u64, time_slice_ns: 0 },
        ..batch.params(&mut WhereTheyLie)?
    };
    let wanted = gpu.options().blocks.unwrap_or_else(|| batch.useful_blocks(device.card()));
    let launch = Launch {
        blocks: wanted.min(kernel.resident).min(batch.tickets()),
        threads: 32 * family.warps(kernel.config),
        shared_bytes: kernel.shared_bytes,
        cooperative: false,
    };
    // SAFETY: the caller vouches for the stream and the memory, and the kernel takes these parameters.
    unsafe {
        let stream = device.borrowed_stream(stream.handle);
        stream.zero_at(scratch, batch.counter_bytes())?;
        stream.zero_at(params.gradient, if pass.is_reverse { batch.bytes_to_zero() } else { 0 })?;
        stream.launch(&kernel.function, launch, &bytemuck::pod_collect_to_vec(&[params]))
    }
}
