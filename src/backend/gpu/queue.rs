//! An open GPU, and the queues through which sweeps use it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytemuck::Pod;
use parking_lot::Mutex;

use super::kernel::{LoadedKernel, no_kernel_fits};
use super::kernel_table::{KernelConfig, KernelFamily, WalkerKind};
use super::options::{LaunchOptions, Schedule};
use super::params::{Address, COUNTER_BYTES, Control, DEADLINE_COUNTER, SHARED_COUNTERS};
use super::slowdown::Resource;
use super::transfer::Transfers;
use super::watch::{Watch, pause};
use crate::backend::gpu::driver::{Buffer, Card, Device, Event, Launch, Stream};
use crate::backend::usage::Usage;
use crate::error::{Error, Result};
use crate::grid::{GpuStream, Monitor, try_zeros};

/// On a card with a display watchdog, blocks stop drawing tickets after this long, and the kernel is launched again.
const TIME_SLICE: Duration = Duration::from_millis(200);
/// Other processes come and go, but asking the driver what is free is too slow for every small solve.
const SHELF_LIFE_OF_FREE_MEMORY: Duration = Duration::from_secs(1);
/// What a solver keeps for its next call, on a card whose memory the caller's own library is managing too.
const MOST_IDLE_BYTES_OF_A_GUEST: usize = 256 << 20;

#[derive(Clone)]
pub(crate) struct GpuBackend(Arc<Shared>);

struct Shared {
    device: Device,
    options: LaunchOptions,
    /// In bytes, and when that was measured.
    free_memory: Mutex<(usize, Instant)>,
    /// A sweep takes a queue out instead of holding a lock, because its copies call into rayon, which may
    /// start another sweep on the same thread.
    idle: Mutex<Vec<StreamState>>,
    /// The end of the last chain that fills the card. Two at once take half as long again as one after the other.
    turn: Mutex<Event>,
}

/// The reusable part of a queue.
pub(super) struct StreamState {
    pub stream: Stream,
    pub transfers: Transfers,
    pub watch: Watch,
}

/// A panic in a callback must not leave a kernel running on memory that goes back to the pool.
impl Drop for StreamState {
    fn drop(&mut self) {
        self.watch.abort(&self.stream);
        let _ = self.stream.synchronize();
    }
}

/// One sweep's ordered line of copies and launches.
pub(crate) struct Queue {
    pub(super) gpu: GpuBackend,
    pub(super) state: StreamState,
    pub(super) usage: Usage,
    /// The caller's stream, if that is the one in `state`.
    borrowed: Option<GpuStream>,
    /// Kept from the pool until the stream is idle, even when a sweep fails half way.
    scratch: Vec<Arc<Buffer>>,
    in_flight: Option<InFlight>,
}

impl GpuBackend {
    pub fn open(ordinal: usize, options: LaunchOptions) -> Result<Self> {
        let device = Device::open(ordinal)?;
        let Card { name, cooperative, has_watchdog, .. } = device.card();
        if options.schedule == Schedule::GridSync && (!cooperative || *has_watchdog) {
            return Err(Error::unusable_gpu(format!(
                "{name} cannot run one long cooperative launch, which grid-sync needs; use the chain"
            )));
        }
        let idle = Mutex::new(vec![StreamState::new(&device)?]);
        let free_memory = Mutex::new((device.free_memory()?, Instant::now()));
        let turn = Mutex::new(device.event()?);
        Ok(Self(Arc::new(Shared { free_memory, device, options, idle, turn })))
    }

    pub fn name(&self) -> &str {
        &self.device().card().name
    }

    pub fn ordinal(&self) -> usize {
        self.device().card().ordinal
    }

    pub fn multiprocessors(&self) -> usize {
        self.device().card().multiprocessors
    }

    /// How many times as long as an H100 it takes for a kernel that is bound by `resource`.
    pub fn slowdown(&self, resource: Resource) -> f64 {
        self.device().card().slowdown(resource)
    }

    /// The bytes that were free a moment ago.
    pub fn free_memory(&self) -> usize {
        self.free_memory_within(SHELF_LIFE_OF_FREE_MEMORY)
    }

    /// Frees what is idle and measures again, for when memory has run out.
    pub fn make_room(&self) {
        self.device().free_idle_memory();
        self.free_memory_within(Duration::ZERO);
    }

    /// Frees most of what is idle, after a call on the caller's arrays.
    pub fn give_way(&self) {
        self.device().trim_idle_memory(MOST_IDLE_BYTES_OF_A_GUEST);
    }

    /// A driver that cannot say will fail the next call too, which reports it.
    fn free_memory_within(&self, age: Duration) -> usize {
        let mut known = self.0.free_memory.lock();
        if known.1.elapsed() >= age
            && let Ok(bytes) = self.device().free_memory()
        {
            *known = (bytes, Instant::now());
        }
        known.0
    }

    /// Waits for the work that the caller has queued, which may take any time, and obeys a cancel.
    pub fn await_caller(&self, stream: GpuStream, monitor: &Monitor) -> Result<()> {
        // SAFETY: a stream comes only from a view, whose maker vouches for it.
        let (stream, began) = (unsafe { self.device().borrowed_stream(stream.handle) }, Instant::now());
        while !stream.is_done()? {
            monitor.advance(0)?;
            pause(began);
        }
        Ok(())
    }

    pub(super) fn device(&self) -> &Device {
        &self.0.device
    }

    pub(super) fn options(&self) -> LaunchOptions {
        self.0.options
    }

    /// Lends `work` a queue, on the `borrowed` stream or one of its own, and returns once that is idle again.
    pub fn with_queue<T>(
        &self,
        borrowed: Option<GpuStream>,
        work: impl FnOnce(&mut Queue) -> Result<T>,
    ) -> (Result<T>, Usage) {
        let idle = self.0.idle.lock().pop();
        let mut state = match idle.map_or_else(|| StreamState::new(self.device()), Ok) {
            Ok(state) => state,
            Err(error) => return (Err(error), Usage::default()),
        };
        // SAFETY: a stream comes only from a view, whose maker vouches for it.
        let lent = borrowed.map(|stream| unsafe { self.device().borrowed_stream(stream.handle) });
        let own = lent.map(|lent| std::mem::replace(&mut state.stream, lent));
        let mut queue = Queue {
            gpu: self.clone(),
            state,
            usage: Usage::default(),
            borrowed,
            scratch: Vec::new(),
            in_flight: None,
        };
        let outcome = work(&mut queue);
        let Queue { mut state, usage, scratch: _kept_until_drained, .. } = queue;
        state.watch.abort(&state.stream);
        let drained = state.stream.synchronize();
        if drained.is_ok() {
            own.into_iter().for_each(|own| state.stream = own);
            self.0.idle.lock().push(state);
        }
        (outcome.and_then(|answer| drained.map(|()| answer)), usage)
    }
}

impl StreamState {
    fn new(device: &Device) -> Result<Self> {
        Ok(Self { stream: device.stream()?, transfers: Transfers::new(device), watch: Watch::new(device)? })
    }
}

/// The launches that share one set of counters.
pub(super) struct LaunchRequest {
    pub kernel: LoadedKernel,
    pub blocks: usize,
    pub cooperative: bool,
    /// From [`Queue::counters`].
    pub counters: Arc<Buffer>,
    /// How many tickets its blocks draw, if any.
    pub tickets: usize,
    /// What they add to the caller's progress.
    pub cells: u64,
    pub monitor: Monitor,
}

impl LaunchRequest {
    /// Whether it is a chain with a block on nearly every warp scheduler.
    fn fills(&self, card: &Card) -> bool {
        matches!(self.kernel.family.walker, WalkerKind::Sequence { .. })
            && self.tickets > 0
            && self.blocks > 3 * card.multiprocessors
    }
}

/// Kernels that have been enqueued, and not yet waited for.
struct InFlight {
    request: LaunchRequest,
    /// Those of the last launch, in words so that they are aligned.
    params: Vec<u64>,
    reported: u64,
}

impl InFlight {
    /// # Safety
    /// As for [`Queue::enqueue`].
    unsafe fn launch(&self, stream: &Stream) -> Result<()> {
        let LaunchRequest { ref kernel, blocks, cooperative, .. } = self.request;
        let (threads, shared_bytes) = (32 * kernel.family.warps(kernel.config), kernel.shared_bytes);
        // SAFETY: the caller vouches for the parameters.
        unsafe {
            stream.launch(
                &kernel.function,
                Launch { blocks, threads, shared_bytes, cooperative },
                &self.params,
            )
        }
    }

    /// Blocks store their totals in any order, and count whole tiles, which may stick out of a band.
    fn advance_to(&mut self, done: u64) -> Result<()> {
        let done = done.clamp(self.reported, self.request.cells);
        self.request.monitor.advance(done - std::mem::replace(&mut self.reported, done))
    }
}

impl Queue {
    /// The caller's stream, in a call whose arrays lie on the card.
    pub(super) fn borrowed(&self) -> Option<GpuStream> {
        self.borrowed
    }

    pub(super) fn borrowed_stream(&self) -> GpuStream {
        self.borrowed.expect("only a call on the caller's arrays has views on the card")
    }

    /// Counters for a chain of up to `strips`, and what tells a kernel of them.
    pub(super) fn counters(&mut self, strips: usize) -> Result<(Arc<Buffer>, Control)> {
        let buffer = self.allocate::<[u8; COUNTER_BYTES]>(SHARED_COUNTERS + strips)?;
        let time_slice_ns = if self.card().has_watchdog { TIME_SLICE.as_nanos() as i64 } else { 0 };
        let control = Control {
            counters: buffer.address(),
            signals: self.state.watch.signals_address(),
            time_slice_ns,
        };
        Ok((buffer, control))
    }

    /// Zeroes the counters, and launches once for each of `params`. Follow it with [`wait`](Self::wait), which
    /// several may share. After an abort the later ones still start, on whatever the earlier ones left.
    ///
    /// # Safety
    /// They are what the kernel takes, and their addresses are of this queue's memory.
    pub(super) unsafe fn enqueue(
        &mut self,
        mut request: LaunchRequest,
        params: impl IntoIterator<Item: Pod>,
    ) -> Result<()> {
        // A launch that is cut into time slices ends only in `wait`.
        if self.card().has_watchdog {
            self.wait()?;
        }
        let turn = request.fills(self.card()).then(|| self.gpu.0.turn.lock());
        let StreamState { stream, watch, .. } = &mut self.state;
        turn.iter().try_for_each(|last| stream.follow(last))?;
        stream.zero(&request.counters, 0..request.counters.len())?;
        match self.in_flight.take() {
            Some(InFlight { request: earlier, reported, .. }) => {
                self.usage.add_kernel(Duration::ZERO, earlier.blocks, earlier.kernel.resident);
                request.cells += earlier.cells - reported;
            }
            None => watch.start(stream)?,
        }
        let in_flight = self.in_flight.insert(InFlight { request, params: Vec::new(), reported: 0 });
        for params in params {
            // A long row of launches blocks, so progress is reported between them.
            if !in_flight.params.is_empty() {
                in_flight.advance_to(watch.cells_done())?;
            }
            in_flight.params = bytemuck::pod_collect_to_vec(&[params]);
            // SAFETY: the caller vouches for the parameters.
            unsafe { in_flight.launch(stream) }?;
        }
        turn.iter().try_for_each(|last| stream.record(last))?;
        watch.mark_end(stream)
    }

    /// Waits for the kernels in flight, reporting progress and obeying a cancel.
    pub(super) fn wait(&mut self) -> Result<()> {
        let Some(mut in_flight) = self.in_flight.take() else { return Ok(()) };
        loop {
            let duration = self.state.watch.wait(|done| in_flight.advance_to(done))?;
            let LaunchRequest { ref kernel, ref counters, blocks, tickets, cells, .. } = in_flight.request;
            self.usage.add_kernel(duration, blocks, kernel.resident);
            if !self.card().has_watchdog || self.read::<u64>(counters, 0, 1)?[0] >= tickets as u64 {
                return in_flight.advance_to(cells);
            }
            let StreamState { stream, watch, .. } = &mut self.state;
            stream
                .zero(counters, DEADLINE_COUNTER * COUNTER_BYTES..(DEADLINE_COUNTER + 1) * COUNTER_BYTES)?;
            watch.start(stream)?;
            // SAFETY: it is the same launch again, which goes on from the next ticket.
            unsafe { in_flight.launch(stream) }?;
            watch.mark_end(stream)?;
        }
    }

    pub(super) fn card(&self) -> &Card {
        self.gpu.device().card()
    }

    /// The kernels of `family` for which `rule_bytes` gives the rule's shared memory, and that fit on the card.
    pub(super) fn load_kernels(
        &mut self,
        family: KernelFamily,
        rule_bytes: impl Fn(KernelConfig) -> Option<usize>,
    ) -> Result<Vec<LoadedKernel>> {
        let device = self.gpu.device();
        let load = |&config: &KernelConfig| {
            LoadedKernel::load(device, family, config, rule_bytes(config)?).transpose()
        };
        self.usage.uncounted.time(|| family.configs.iter().filter_map(load).collect())
    }

    /// The same for a family of one config.
    pub(super) fn load_kernel(&mut self, family: KernelFamily, rule_bytes: usize) -> Result<LoadedKernel> {
        self.load_kernels(family, |_| Some(rule_bytes))?.pop().ok_or_else(no_kernel_fits)
    }

    /// Says so if the user asked for more blocks than are `resident`.
    pub(super) fn note_residency(&mut self, resident: usize) {
        if let Some(blocks) = self.gpu.options().blocks.filter(|&blocks| blocks > resident) {
            self.note(format!("{blocks} blocks cannot be resident at once; using at most {resident}"));
        }
    }

    /// The blocks for `work` that has no choice of schedule: the user's count, or else as many as are `wanted`.
    pub(super) fn blocks_for_unscheduled(&mut self, work: &str, wanted: usize, resident: usize) -> usize {
        let LaunchOptions { schedule, blocks, .. } = self.gpu.options();
        if schedule != Schedule::Chain {
            self.note(format!("the {schedule} schedule serves single grids, so it was not used for {work}"));
        }
        self.note_residency(resident);
        blocks.unwrap_or(wanted).min(resident)
    }

    fn note(&mut self, note: String) {
        if !self.usage.notes.contains(&note) {
            self.usage.notes.push(note);
        }
    }

    /// Room for `count` values on the device, which lasts at least as long as the sweep.
    pub(super) fn allocate<T>(&mut self, count: usize) -> Result<Arc<Buffer>> {
        let buffer = Arc::new(self.gpu.device().buffer(count.saturating_mul(size_of::<T>()))?);
        self.scratch.push(Arc::clone(&buffer));
        Ok(buffer)
    }

    /// Gives the pool back what has been allocated so far, once the stream is done with it.
    pub(super) fn release_memory(&mut self) -> Result<()> {
        self.state.stream.synchronize().map(|()| self.scratch.clear())
    }

    /// A copy of `values` on the device, for the rest of the sweep.
    pub(super) fn upload<T: Pod>(&mut self, values: &[T]) -> Result<Address> {
        let buffer = self.allocate::<T>(values.len())?;
        self.write(values, &buffer, 0)?;
        Ok(buffer.address())
    }

    /// `index` counts values, here and in `read`.
    pub(super) fn write<T: Pod>(&mut self, values: &[T], to: &Buffer, index: usize) -> Result<()> {
        self.state.transfers.upload(&self.state.stream, values, to, index * size_of::<T>())
    }

    pub(super) fn read<T: Pod>(&mut self, from: &Buffer, index: usize, count: usize) -> Result<Vec<T>> {
        let mut values = try_zeros(count)?;
        self.state.transfers.download(&self.state.stream, from, index * size_of::<T>(), &mut values)?;
        Ok(values)
    }
}
