//! One call in progress: its progress, its budget, and what it has cost.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;

use super::checkpoint::Key;
use super::free_memory::free_host_memory;
use super::options::Backend;
use super::state::Runtime;
use super::stats::GpuStats;
use crate::backend::gpu::GpuBackend;
use crate::backend::usage::Usage;
use crate::error::{Error, Memory, Result};
use crate::grid::{GpuStream, Monitor};

#[derive(Clone)]
pub(crate) struct SolveContext<'a> {
    pub(super) runtime: &'a Runtime,
    monitor: Monitor,
    pub(super) usage: Arc<Mutex<Usage>>,
    /// Measured when the call first needs it.
    free_host_memory: Arc<OnceLock<usize>>,
    pub(super) host_only: bool,
    /// The caller's, if the call's arrays lie on a GPU.
    pub(super) stream: Option<GpuStream>,
    /// How many pieces of work are drawing on the budget at once.
    sharers: usize,
    /// Which of the solver's GPUs it uses.
    card: usize,
    /// Whether all workers and any checkpoint are at its disposal. Every rank is then at the same point of the call.
    pub(super) is_joint: bool,
    /// The long grid whose sweeps it may relay.
    pub(super) leads: Option<Key>,
    /// Whether it has only some of the call's cells.
    is_part: bool,
}

impl<'a> SolveContext<'a> {
    /// Runs one call of `cells` cells on the runtime's threads, and adds it to the stats.
    pub fn run<T: Send>(
        runtime: &'a Runtime,
        stream: Option<GpuStream>,
        cells: u64,
        call: impl FnOnce(&Self) -> Result<T> + Send,
    ) -> Result<T> {
        let (started, options) = (Instant::now(), &runtime.options);
        let has_team =
            options.has_several_devices() || options.ranks.is_some() || options.checkpoint.is_some();
        let context = Self {
            runtime,
            monitor: Monitor::new(runtime.options.progress.clone(), cells),
            usage: Arc::default(),
            free_host_memory: Arc::default(),
            host_only: false,
            stream,
            sharers: 1,
            card: 0,
            is_joint: has_team && stream.is_none(),
            leads: None,
            is_part: false,
        };
        let joined = stream.map_or(Ok(()), |stream| context.join(stream));
        let answer = joined.and_then(|()| runtime.in_pool(|| call(&context)));
        if let Some(gpu) = stream.and_then(|_| context.gpu()) {
            gpu.give_way();
        }
        let (usage, mut stats) = (std::mem::take(&mut *context.usage.lock()), runtime.stats.lock());
        if answer.is_ok() {
            let cells = usage.recounted.unwrap_or(cells);
            stats.cells += cells;
            stats.computed_cells += cells.wrapping_add(usage.extra_cells);
        }
        let kernel_time = usage.kernels.covered();
        stats.solve_time += started.elapsed().saturating_sub(usage.uncounted.covered()).max(kernel_time);
        if let Some((blocks, resident_blocks)) = usage.largest_launch {
            stats.gpu.get_or_insert_default().add(GpuStats { kernel_time, blocks, resident_blocks });
        }
        usage.notes.into_iter().for_each(|note| stats.note(note));
        answer
    }

    /// The same call, for cells that were counted once already.
    pub fn without_counting(&self) -> Self {
        Self { monitor: self.monitor.without_counting(), ..self.clone() }
    }

    /// The same call, kept off the GPU.
    pub fn on_host(&self) -> Self {
        Self { host_only: true, ..self.clone() }
    }

    /// The same call, for each of `sharers` pieces of work that run side by side.
    pub fn shared_by(&self, sharers: usize) -> Self {
        Self { sharers: self.sharers * sharers.max(1), ..self.clone() }
    }

    /// The same call, for work that one worker does by itself.
    pub fn alone(&self) -> Self {
        Self { is_joint: false, leads: None, ..self.clone() }
    }

    pub(super) fn leading(&self, key: Key) -> Self {
        Self { leads: Some(key), ..self.alone() }
    }

    pub(super) fn on_card(self, card: usize) -> Self {
        Self { card, ..self }
    }

    pub(super) fn for_a_part(&self) -> Self {
        Self { is_part: true, ..self.clone() }
    }

    /// Its GPU, if they are running.
    pub(super) fn gpu(&self) -> Option<&'a GpuBackend> {
        self.runtime.running_gpus().get(self.card)
    }

    pub fn backend(&self) -> Backend {
        if self.is_resident() { Backend::Gpu } else { self.runtime.options.backend }
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// The bytes of host memory to aim for.
    pub fn host_budget(&self) -> usize {
        match self.runtime.agreed_host_budget {
            Some(bytes) => bytes / self.sharers,
            None => self.budget(|| *self.free_host_memory.get_or_init(free_host_memory)),
        }
    }

    /// The same for the GPU, if one is running.
    pub fn gpu_budget(&self) -> Option<usize> {
        self.gpu().map(|gpu| self.budget(|| gpu.free_memory()))
    }

    pub(super) fn budget(&self, free: impl FnOnce() -> usize) -> usize {
        self.runtime.options.memory.unwrap_or_else(|| free() / 2) / self.sharers
    }

    /// Refuses a grid whose `bytes` must all be held at once, if neither the budget nor the machine has them.
    pub(super) fn validate_room(&self, bytes: usize, is_for_gpu: bool) -> Result<()> {
        if let Some(budget) = self.runtime.options.memory.filter(|&budget| bytes > budget) {
            let budget =
                if budget < 1 << 20 { format!("{budget} bytes") } else { format!("{} MiB", budget >> 20) };
            let needed = bytes.div_ceil(1 << 20);
            return Err(Error::invalid(format!(
                "the grid must be held whole, in {needed} MiB, and the memory budget is {budget}"
            )));
        }
        let Some(gpu) = self.gpu().filter(|_| is_for_gpu) else {
            return self.validate_host_room(bytes);
        };
        if bytes > gpu.free_memory() {
            gpu.make_room();
        }
        match gpu.free_memory() {
            free if bytes <= free => Ok(()),
            _ if self.backend() == Backend::Auto => self.validate_host_room(bytes),
            _ => Err(Error::OutOfMemory { memory: Memory::Gpu, bytes: Some(bytes) }),
        }
    }

    /// The system may promise memory that it lacks, and then kill the process.
    pub(super) fn validate_host_room(&self, bytes: usize) -> Result<()> {
        match *self.free_host_memory.get_or_init(free_host_memory) {
            free if bytes <= free => Ok(()),
            _ => Err(Error::OutOfMemory { memory: Memory::Host, bytes: Some(bytes) }),
        }
    }

    pub(super) fn note(&self, note: String) {
        self.usage.lock().notes.push(note);
    }

    /// States the call's cells, where they were not known at its start.
    pub fn recount(&self, cells: u64) {
        self.usage.lock().recounted = Some(cells);
    }

    /// States the cells of the whole call before its work begins, unless this is a part of it.
    pub fn count(&self, cells: u64) {
        if !self.is_part {
            self.recount(cells);
            self.monitor.expect(cells);
        }
    }

    /// As `Usage` has them.
    pub(super) fn extra_cells(&self) -> u64 {
        self.usage.lock().extra_cells
    }

    /// States that so many cells will be `computed` in place of those `planned`.
    pub fn revise_cells(&self, planned: u64, computed: u64) {
        if self.monitor.is_counting() {
            self.monitor.revise(planned, computed);
            let extra = &mut self.usage.lock().extra_cells;
            *extra = extra.wrapping_add(computed.wrapping_sub(planned));
        }
    }

    /// Runs `receive`, which hands rows to the caller. That is no part of the solving time, and cannot be undone.
    pub fn deliver<T>(&self, receive: impl FnOnce() -> T) -> T {
        self.usage.lock().deliveries += 1;
        self.uncounted(receive)
    }

    /// Keeps `work` out of the solving time.
    pub(super) fn uncounted<T>(&self, work: impl FnOnce() -> T) -> T {
        let (started, result) = (Instant::now(), work());
        self.usage.lock().uncounted.add(started..Instant::now());
        result
    }
}
