//! The options of a `wavetile.Solver`.

use std::num::NonZeroUsize;

use pyo3::PyResult;
use pyo3::exceptions::PyRuntimeError;
use wavetile::{Backend, Options, Schedule, VectorLevel};

use super::fork;
use crate::keywords::Keywords;

/// Measuring the free memory takes a lock, which another thread of the parent may have held at the fork.
const BUDGET_AFTER_FORK: usize = 1 << 30;

const BACKENDS: &[Backend] = &[Backend::Auto, Backend::Gpu, Backend::Cpu, Backend::Reference];
const SCHEDULES: &[Schedule] = &[Schedule::Chain, Schedule::GridSync, Schedule::Launches];
const VECTOR_LEVELS: &[VectorLevel] =
    &[VectorLevel::Avx512, VectorLevel::Avx2, VectorLevel::Neon, VectorLevel::Portable];

pub struct Settings {
    /// The GPUs for arrays on the host. `None` stands for all.
    devices: Option<Vec<usize>>,
    backend: Backend,
    threads: Option<usize>,
    memory: Option<usize>,
    /// Those that a fork leaves as they are.
    others: Options,
}

impl Settings {
    pub fn read(keywords: &Keywords<'_>) -> PyResult<Self> {
        let others = Options::default();
        let others = keywords.variant("schedule", SCHEDULES)?.into_iter().fold(others, Options::schedule);
        let others = keywords.positive_count("blocks")?.into_iter().fold(others, Options::blocks);
        let level = keywords.variant("vector_level", VECTOR_LEVELS)?;
        Ok(Self {
            devices: read_devices(keywords)?,
            backend: keywords.variant("backend", BACKENDS)?.unwrap_or_default(),
            threads: keywords.positive_count("threads")?,
            memory: keywords.parsed("memory", parse_bytes)?,
            others: level.into_iter().fold(others, Options::vector_level),
        })
    }

    /// Refuses, in a forked child, a call that cannot do without a GPU.
    pub fn validate_process(&self, has_gpu_arrays: bool) -> PyResult<()> {
        if fork::generation() > 0 && (has_gpu_arrays || self.backend == Backend::Gpu) {
            return Err(PyRuntimeError::new_err(
                "a forked process cannot use the GPU; start it with multiprocessing's \"spawn\" method, or keep its \
                 arrays on the host and use backend=\"auto\" or \"cpu\"",
            ));
        }
        Ok(())
    }

    /// The GPU of a worker for arrays that are on this `device`, or on the host. `None` stands for several.
    pub fn device_for(&self, device: Option<usize>) -> Option<usize> {
        device.or(match self.devices.as_deref() {
            Some(&[only]) => Some(only),
            _ => None,
        })
    }

    /// The library's options in this process, for such a worker.
    pub fn options(&self, device: Option<usize>) -> Options {
        let Self { mut backend, mut threads, mut memory, .. } = *self;
        if fork::generation() > 0 {
            if backend == Backend::Auto {
                backend = Backend::Cpu;
            }
            // Rayon's global pool would wait for threads that only the parent has.
            threads.get_or_insert_with(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get));
            memory.get_or_insert(BUDGET_AFTER_FORK);
        }
        let options = self.others.clone().backend(backend);
        let options = match (device, &self.devices) {
            (Some(device), _) => options.device(device),
            (None, Some(devices)) => options.devices(devices.clone()),
            (None, None) => options.all_devices(),
        };
        memory.into_iter().fold(threads.into_iter().fold(options, Options::threads), Options::memory)
    }
}

fn read_devices(keywords: &Keywords<'_>) -> PyResult<Option<Vec<usize>>> {
    const EXPECTED: &str = "a whole number from 0, a list of them, or \"all\"";
    if keywords.get::<String>("device", EXPECTED).is_ok_and(|word| word.as_deref() == Some("all")) {
        return Ok(None);
    }
    match keywords.get::<Vec<usize>>("device", EXPECTED) {
        Ok(Some(devices)) => Ok(Some(devices)),
        _ => Ok(Some(vec![keywords.get("device", EXPECTED)?.unwrap_or(0)])),
    }
}

fn parse_bytes(text: &str) -> Result<usize, &'static str> {
    match parse_size::Config::new().with_binary().parse_size(text) {
        Ok(bytes @ 1..) => Ok(bytes.try_into().unwrap_or(usize::MAX)),
        _ => Err("expected a number of bytes from 1, or a size such as \"500M\" or \"1.5G\""),
    }
}
