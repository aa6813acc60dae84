//! The three ways to sweep a rectangle.

pub(crate) mod cpu;
pub(crate) mod gpu;
pub(crate) mod reference;

use std::time::Duration;

use crate::GpuStats;

/// A recurrence that every back end can sweep.
pub(crate) trait Rule: cpu::CpuRule + gpu::GpuRule {}

impl<R: cpu::CpuRule + gpu::GpuRule> Rule for R {}

/// What a back end has to report beside its answer.
#[derive(Default)]
pub(crate) struct Usage {
    pub gpu: Option<GpuStats>,
    /// Time that is not solving: start-up, and the caller's receiver of rows.
    pub uncounted: Duration,
    pub notes: Vec<String>,
}

impl Usage {
    pub fn add(&mut self, more: Self) {
        if let Some(gpu) = more.gpu {
            self.gpu.get_or_insert_default().add(gpu);
        }
        self.uncounted += more.uncounted;
        self.notes.extend(more.notes);
    }
}
