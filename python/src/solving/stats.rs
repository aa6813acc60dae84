//! The stats of several solvers as one.

use pyo3::IntoPyObject;
use wavetile::{Backend, GpuStats, Stats};

/// The fields of `wavetile.Stats`.
#[derive(Default, IntoPyObject)]
pub struct Totals {
    backend: String,
    device: String,
    cells: u64,
    computed_cells: u64,
    solve_seconds: f64,
    kernel_seconds: Option<f64>,
    blocks: Option<usize>,
    resident_blocks: Option<usize>,
    notes: Vec<String>,
}

impl FromIterator<Stats> for Totals {
    fn from_iter<I: IntoIterator<Item = Stats>>(all: I) -> Self {
        let mut totals = Self::default();
        for Stats { backend, device, cells, computed_cells, solve_time, gpu, mut notes, .. } in all {
            if totals.backend.is_empty() || backend == Backend::Gpu {
                (totals.backend, totals.device) = (backend.to_string(), device);
            }
            totals.cells += cells;
            totals.computed_cells += computed_cells;
            totals.solve_seconds += solve_time.as_secs_f64();
            if let Some(GpuStats { kernel_time, blocks, resident_blocks, .. }) = gpu {
                *totals.kernel_seconds.get_or_insert_default() += kernel_time.as_secs_f64();
                if Some(blocks) > totals.blocks {
                    (totals.blocks, totals.resident_blocks) = (Some(blocks), Some(resident_blocks));
                }
            }
            notes.retain(|note| !totals.notes.contains(note));
            totals.notes.extend(notes);
        }
        totals
    }
}
