//! Measures the limits of a card, with `kernels/ceilings.cu`.

use std::time::Duration;

use bytemuck::{Zeroable, pod_collect_to_vec};

use super::options::LaunchOptions;
use super::params::{COUNTER_BYTES, CeilingParams, Control, SHARED_COUNTERS};
use super::queue::{GpuBackend, Queue, StreamState};
use crate::backend::gpu::driver::{Buffer, Launch, Stream};
use crate::error::{Error, Result};

const UNIT: &str = "card_limits";
const ISSUING_THREADS: usize = 256;
const INSTRUCTIONS_IN_A_ROUND: usize = 256;
/// More would overflow the 16-bit values.
const MOST_ROUNDS: usize = 1000;
/// About a hundred times the second-level cache, counting both ends.
const LARGEST_COPY: usize = 2 << 30;
const MOST_HAND_OFFS: usize = 1 << 14;

/// What no kernel can beat on one GPU. Rates of instructions are for the whole card, and count each lane.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ceilings {
    /// Bytes read plus bytes written by a large copy within the card's memory.
    pub copy_bytes_per_second: f64,
    /// `max(a + b, c)` on two 16-bit integers at once. It is one instruction from compute capability 9.0.
    pub add_max_16x2_per_second: f64,
    /// The same on one 32-bit integer.
    pub add_max_32_per_second: f64,
    /// Additions in `f32`. No instruction issues faster.
    pub add_f32_per_second: f64,
    /// Additions in `f64`.
    pub add_f64_per_second: f64,
    /// From one block's raising its progress counter to the next block's raising its own.
    pub hand_off_time: Duration,
}

impl Ceilings {
    /// Measures the GPU with this ordinal, in a fraction of a second. Other work on the card lowers the results.
    ///
    /// # Errors
    /// [`Error::NoGpu`] if it cannot be used or gets a result wrong, or a fault of the driver.
    pub fn measure(device: usize) -> Result<Self> {
        let measure = |queue: &mut Queue| {
            Ok(Self {
                copy_bytes_per_second: copy_rate(queue)?,
                add_max_16x2_per_second: issue_rate(queue, "add_max_16x2")?,
                add_max_32_per_second: issue_rate(queue, "add_max_32")?,
                add_f32_per_second: issue_rate(queue, "add_f32")?,
                add_f64_per_second: issue_rate(queue, "add_f64")?,
                hand_off_time: Duration::from_secs_f64(hand_off_rate(queue)?.recip()),
            })
        };
        GpuBackend::open(device, LaunchOptions::default())?.with_queue(None, measure).0
    }
}

fn copy_rate(queue: &mut Queue) -> Result<f64> {
    let most = (queue.gpu.free_memory() / 4).min(LARGEST_COPY);
    let (from, to) = (queue.allocate::<u8>(most)?, queue.allocate::<u8>(most)?);
    let mut mark = 0u8;
    let copied = best_rate(most, |bytes| {
        mark += 1;
        queue.write(&[mark], &from, bytes - 1)?;
        let time = timed(queue, |stream| stream.copy(&from, &to, bytes))?;
        expect(queue.read::<u8>(&to, bytes - 1, 1)? == [mark], "copy", time)
    })?;
    Ok(2.0 * copied)
}

fn issue_rate(queue: &mut Queue, entry: &str) -> Result<f64> {
    let device = queue.gpu.device().clone();
    let kernel = device.kernel(UNIT, entry)?;
    let blocks =
        device.blocks_per_multiprocessor(&kernel, ISSUING_THREADS, 0)? * device.card().multiprocessors;
    let threads = blocks * ISSUING_THREADS;
    let (totals, (_, control)) = (queue.allocate::<i32>(threads)?, queue.counters(0)?);
    let launch = Launch { blocks, threads: ISSUING_THREADS, shared_bytes: 0, cooperative: false };
    let params = CeilingParams { control, totals: totals.address(), step: 1, ..Zeroable::zeroed() };
    let rounds = best_rate(MOST_ROUNDS, |rounds| {
        let params = pod_collect_to_vec(&[CeilingParams { repeats: rounds as i32, ..params }]);
        zero(queue, &totals)?;
        // SAFETY: the kernel takes these, and writes one total for each thread.
        let time = timed(queue, |stream| unsafe { stream.launch(&kernel, launch, &params) })?;
        let each = (rounds * INSTRUCTIONS_IN_A_ROUND) as i32;
        expect(queue.read::<i32>(&totals, 0, threads)?.iter().all(|&total| total == each), entry, time)
    })?;
    Ok(rounds * (INSTRUCTIONS_IN_A_ROUND * threads) as f64)
}

fn hand_off_rate(queue: &mut Queue) -> Result<f64> {
    let device = queue.gpu.device().clone();
    let kernel = device.kernel(UNIT, "hand_off")?;
    let (counters, control) = queue.counters(MOST_HAND_OFFS + 1)?;
    let control = Control { time_slice_ns: 0, ..control };
    let params = CeilingParams { control, step: 1, ..Zeroable::zeroed() };
    let launch =
        Launch { blocks: device.card().multiprocessors, threads: 32, shared_bytes: 0, cooperative: false };
    best_rate(MOST_HAND_OFFS, |count| {
        let params = pod_collect_to_vec(&[CeilingParams { repeats: count as i32, ..params }]);
        zero(queue, &counters)?;
        // SAFETY: the kernel takes these, and touches one counter more than it has hand-offs.
        let time = timed(queue, |stream| unsafe { stream.launch(&kernel, launch, &params) })?;
        let last = (SHARED_COUNTERS + count) * COUNTER_BYTES / size_of::<i64>();
        expect(queue.read::<i64>(&counters, last, 1)? == [count as i64], "hand_off", time)
    })
}

/// The highest rate of a few runs. The amount of work rises to `most`, unless less already takes long enough to time.
fn best_rate(most: usize, mut run: impl FnMut(usize) -> Result<Duration>) -> Result<f64> {
    const LONG_ENOUGH: Duration = Duration::from_millis(5);
    const RUNS: usize = 5;
    let mut amount = most.div_ceil(256);
    loop {
        let fastest = (0..RUNS).try_fold(Duration::MAX, |best, _| run(amount).map(|time| time.min(best)))?;
        if amount == most || fastest >= LONG_ENOUGH {
            return Ok(amount as f64 / fastest.as_secs_f64());
        }
        amount = most.min(4 * amount);
    }
}

fn timed(queue: &mut Queue, enqueue: impl FnOnce(&Stream) -> Result<()>) -> Result<Duration> {
    let StreamState { stream, watch, .. } = &mut queue.state;
    watch.start(stream)?;
    enqueue(stream)?;
    watch.mark_end(stream)?;
    watch.wait(|_| Ok(()))
}

fn zero(queue: &Queue, buffer: &Buffer) -> Result<()> {
    queue.state.stream.zero(buffer, 0..buffer.len())
}

/// A time counts only if the work was done.
fn expect(is_right: bool, work: &str, time: Duration) -> Result<Duration> {
    is_right
        .then_some(time)
        .ok_or_else(|| Error::unusable_gpu(format!("the card got a wrong result in `{work}`")))
}
