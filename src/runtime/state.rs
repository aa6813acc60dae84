//! What a solver keeps from one call to the next.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::options::{Backend, Options};
use super::stats::Stats;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{GpuBackend, LaunchOptions};
use crate::error::{Error, Result};

pub(crate) struct Runtime {
    pub options: Options,
    pool: Option<ThreadPool>,
    pub(super) cpu: Cpu,
    /// Started on first need, so that small jobs never pay for it. `None` if it cannot be.
    pub(super) gpu: OnceLock<Option<GpuBackend>>,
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
        let gpu = match options.backend {
            Backend::Auto => OnceLock::new(),
            Backend::Gpu => Some(GpuBackend::open(options.device, options.launches)?).into(),
            Backend::Cpu | Backend::Reference => None.into(),
        };
        Ok(Self {
            cpu: Cpu::new(options.vector_level)?,
            pool: pool.transpose()?,
            gpu,
            gpu_is_unusable: false.into(),
            missed_gpu_seconds: Mutex::default(),
            stats: Mutex::default(),
            options,
        })
    }

    pub fn take_stats(&self) -> Stats {
        let mut stats = std::mem::take(&mut *self.stats.lock());
        (stats.backend, stats.device) = match (self.options.backend, self.gpu.get()) {
            (Backend::Reference, _) => (Backend::Reference, "CPU".into()),
            (backend, Some(Some(gpu))) if backend == Backend::Gpu || stats.gpu.is_some() => {
                (Backend::Gpu, gpu.name().into())
            }
            _ => (Backend::Cpu, self.in_pool(|| self.cpu.describe())),
        };
        if stats.cells > 0 && stats.gpu.is_none() && self.options.launches != LaunchOptions::default() {
            stats.note("no GPU did any of the work, so the options for its blocks had no effect".into());
        }
        stats
    }

    pub(super) fn running_gpu(&self) -> Option<&GpuBackend> {
        self.gpu.get()?.as_ref().filter(|_| !self.gpu_is_unusable.load(Relaxed))
    }

    pub(super) fn in_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}
