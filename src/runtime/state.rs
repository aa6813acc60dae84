//! What a solver keeps from one call to the next.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{panic, thread};

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::free_memory::free_host_memory;
use super::options::{Backend, Options};
use super::ranks::Ranks;
use super::stats::Stats;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{GpuBackend, LaunchOptions};
use crate::error::{Error, Result};

pub(crate) struct Runtime {
    pub options: Options,
    pool: Option<ThreadPool>,
    pub(super) cpu: Cpu,
    /// Started on first need, so that small jobs never pay for them. None, if they cannot be.
    pub(super) gpus: OnceLock<Vec<GpuBackend>>,
    /// Each worker's share of the whole team's pace.
    pub(super) paces: Mutex<Vec<f64>>,
    /// What every rank can have of its host's memory. They must cut their work alike.
    pub(super) agreed_host_budget: Option<usize>,
    /// Set once `Auto` has found that the GPU's kernels do not load.
    pub(super) gpu_is_unusable: AtomicBool,
    /// The seconds that a GPU, started and with its kernels compiled, would have saved on the calls so far.
    pub(super) missed_gpu_seconds: Mutex<f64>,
    pub(super) stats: Mutex<Stats>,
}

impl Runtime {
    pub fn new(options: Options) -> Result<Self> {
        options.validate()?;
        let pool = options.threads.map(|threads| {
            (ThreadPoolBuilder::new().num_threads(threads).build())
                .map_err(|error| Error::invalid(format!("cannot start {threads} threads: {error}")))
        });
        let gpus = match options.backend {
            Backend::Auto => OnceLock::new(),
            Backend::Gpu => open_gpus(&options)?.into(),
            Backend::Cpu | Backend::Reference => Vec::new().into(),
        };
        let agree = |ranks: &(dyn Ranks + 'static)| -> Result<_> {
            let own = options.memory.unwrap_or_else(|| free_host_memory() / 2 / ranks.place_on_machine().1);
            Ok(ranks.gather(own)?.into_iter().fold(own, usize::min))
        };
        Ok(Self {
            cpu: Cpu::new(options.vector_level)?,
            pool: pool.transpose()?,
            gpus,
            paces: Mutex::default(),
            agreed_host_budget: options.ranks.as_deref().map(agree).transpose()?,
            gpu_is_unusable: false.into(),
            missed_gpu_seconds: Mutex::default(),
            stats: Mutex::default(),
            options,
        })
    }

    pub fn take_stats(&self) -> Stats {
        let mut stats = std::mem::take(&mut *self.stats.lock());
        (stats.backend, stats.device) = match (self.options.backend, self.gpus.get()) {
            (Backend::Reference, _) => (Backend::Reference, "CPU".into()),
            (backend, Some(gpus)) if backend == Backend::Gpu || stats.gpu.is_some() => {
                (Backend::Gpu, Vec::from_iter(gpus.iter().map(GpuBackend::name)).join(", "))
            }
            _ => (Backend::Cpu, self.in_pool(|| self.cpu.describe())),
        };
        if stats.cells > 0 && stats.gpu.is_none() && self.options.launches != LaunchOptions::default() {
            stats.note("no GPU did any of the work, so the options for its blocks had no effect".into());
        }
        stats
    }

    pub(super) fn running_gpus(&self) -> &[GpuBackend] {
        self.gpus.get().filter(|_| !self.gpu_is_unusable.load(Relaxed)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn in_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// One for each worker. They open side by side, since each takes a third of a second, and workers on one card share it.
pub(super) fn open_gpus(options: &Options) -> Result<Vec<GpuBackend>> {
    let (ordinals, open) = (options.ordinals()?, |ordinal| GpuBackend::open(ordinal, options.launches));
    let others = BTreeSet::from_iter(ordinals.iter().copied().filter(|&ordinal| ordinal != ordinals[0]));
    let cards: Vec<_> = thread::scope(|scope| {
        let others = Vec::from_iter(others.into_iter().map(|ordinal| scope.spawn(move || open(ordinal))));
        let others =
            others.into_iter().map(|other| other.join().unwrap_or_else(|why| panic::resume_unwind(why)));
        std::iter::once(open(ordinals[0])).chain(others).collect::<Result<_>>()
    })?;
    Ok(ordinals
        .iter()
        .flat_map(|&ordinal| cards.iter().find(|card| card.ordinal() == ordinal).cloned())
        .collect())
}
