//! Rough times for each kind of work, from the back ends' rates.

use rayon::current_num_threads;

use crate::backend::cpu::{Cpu, CpuRule, speed_up, stencil_workers};
use crate::backend::gpu::{GpuBackend, GpuRule, Resource};
use crate::backend::rates;
use crate::backend::rates::Rate;
use crate::grid::front::Stack;
use crate::grid::stencil::Ringed;
use crate::grid::{Band, Rect};
use crate::rules::trellises::Trellises;

#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub cpu_seconds: f64,
    /// On a running H100, copies included.
    pub gpu_seconds: f64,
    /// The part of those that depends on the card, and on what of it.
    kernel: (f64, Resource),
    /// For a kernel that has yet to be compiled.
    pub compile_seconds: f64,
}

/// The amounts that decide how long many alignments take.
#[derive(Clone, Copy)]
pub(crate) struct BatchSize {
    pub cells: f64,
    pub letters: f64,
    /// Of all the tracebacks.
    pub steps: f64,
}

impl Estimate {
    pub const CPU_ONLY: Self = Self::new(0.0, f64::INFINITY, (0.0, Resource::Memory));

    const fn new(cpu_seconds: f64, beside_the_kernel: f64, kernel: (f64, Resource)) -> Self {
        Self { cpu_seconds, gpu_seconds: beside_the_kernel + kernel.0, kernel, compile_seconds: 0.0 }
    }

    /// The same for the card in hand. Only starting the driver tells which that is.
    pub fn on(self, gpu: Option<&GpuBackend>) -> Self {
        let (seconds, resource) = self.kernel;
        let more = seconds * gpu.map_or(0.0, |gpu| gpu.slowdown(resource) - 1.0);
        Self { gpu_seconds: self.gpu_seconds + more, kernel: (0.0, resource), ..self }
    }

    pub fn saving(self) -> f64 {
        self.cpu_seconds - self.gpu_seconds
    }

    pub fn of_grid<R: CpuRule + GpuRule>(
        rule: &R,
        (rect, band): (&Rect, Option<Band>),
        with_table: bool,
        cpu: &Cpu,
        gpu: Option<&GpuBackend>,
    ) -> Self {
        let cells = rect.cells_in(band) as f64;
        let limits = rule.tile_limits(cpu, rect);
        let copies = (rule.matrices().len() + usize::from(with_table)) * size_of::<R::Entry>();
        let (gpu_cells, resource) = rule.cells_per_second();
        let compiled = Self::new(
            limits.map_or(cells / rates::CPU_SCALAR_CELLS, |limits| limits.seconds(rect, band)),
            rates::GPU_LAUNCH_SECONDS
                + (rect.height() + rect.width()) as f64 * rates::GPU_STEP_SECONDS
                + rect.cells() as f64 * copies as f64 / rates::GPU_LINK_BYTES,
            (cells / gpu_cells, resource),
        );
        let compile_seconds =
            if rule.needs_compiling(gpu, with_table) { rates::GPU_COMPILE_SECONDS } else { 0.0 };
        Self { compile_seconds, ..compiled }
    }

    pub fn of_stencil<T>(shape: Ringed, sweeps: u64) -> Self {
        let ([planes, rows, columns], cells, sweeps) =
            (shape.interior(), shape.cells() as f64, sweeps as f64);
        let speed_up = (stencil_workers(shape.cells() as usize) as f64).powf(rates::CPU_STENCIL_SCALING);
        // The cells and their loads go in, and the cells come out.
        let bytes = 3.0 * cells * size_of::<T>() as f64;
        let tiles_across = (rows + columns) as f64 / 32.0 + planes as f64 + 1.0;
        let tiles_in_series = 4.0 * sweeps + tiles_across * (1.0 + sweeps / 64.0);
        let (streaming, waiting) =
            (sweeps * bytes / rates::GPU_MEMORY_BYTES, tiles_in_series * rates::GPU_STENCIL_TILE_SECONDS);
        Self::new(
            cells * sweeps / rates::CPU_STENCIL_CELLS / speed_up,
            bytes / rates::GPU_PACKED_BYTES + (waiting - streaming).max(0.0),
            (streaming, Resource::Memory),
        )
    }

    /// For fronts that cross the grid without much winding.
    pub fn of_fronts<T>(stack: Stack<'_>) -> Self {
        let Rate { cpu_vectors, gpu_cells } = rates::FRONT;
        let solves = f64::from(1 + u8::from(stack.is_corrected));
        let (cells, rounds) =
            (solves * stack.cells() as f64, solves * 2.0 * stack.tiles.counts.iter().sum::<usize>() as f64);
        let workers = (solves * (stack.grids * stack.tiles.count()) as f64 / rounds)
            .clamp(1.0, current_num_threads() as f64);
        Self::new(
            cells / cpu_vectors / speed_up(workers as usize),
            rounds * rates::GPU_ROUND_SECONDS
                + stack.cells() as f64 * (3 * size_of::<T>()) as f64 / rates::GPU_PACKED_BYTES,
            (cells / gpu_cells, Resource::F32),
        )
    }

    pub fn of_align_batch(BatchSize { cells, letters, steps }: BatchSize, cpu: &Cpu) -> Self {
        let Rate { cpu_vectors, gpu_cells } = rates::ALIGN_BATCH;
        let on_one_thread = cells / (cpu_vectors * cpu.lanes::<i16>() as f64)
            + letters / rates::CPU_ENCODED_LETTERS
            + steps / rates::CPU_TRACED_STEPS;
        Self::new(
            on_one_thread / speed_up(current_num_threads()),
            rates::GPU_BATCH_SECONDS + letters / rates::GPU_PACKED_BYTES,
            (cells / gpu_cells + steps / rates::GPU_TRACED_STEPS, Resource::MinMax),
        )
    }

    /// The list ends no sooner than its `longest` pair, whose traceback has one warp.
    pub fn of_align_list(BatchSize { cells, letters, steps }: BatchSize, longest: usize, cpu: &Cpu) -> Self {
        let Rate { cpu_vectors, gpu_cells } = rates::ALIGN_LIST;
        let step_seconds =
            2.0 * rates::GPU_STEP_SECONDS + if steps > 0.0 { rates::GPU_TRACED_STEP_SECONDS } else { 0.0 };
        let on_one_thread =
            cells / (cpu_vectors * cpu.lanes::<i16>() as f64) + steps / rates::CPU_PRUNED_STEPS;
        Self::new(
            on_one_thread / speed_up(current_num_threads()),
            rates::GPU_BATCH_SECONDS + letters / rates::GPU_PACKED_BYTES + longest as f64 * step_seconds,
            (cells / gpu_cells + steps / rates::GPU_TRACED_STEPS, Resource::MinMax),
        )
    }

    /// One pass has so many `cells`.
    pub fn of_trellises<T>(batch: &Trellises<'_, T>, cells: u64, with_gradient: bool) -> Self {
        let (Rate { cpu_vectors, gpu_cells }, grid) = (rates::TRELLIS, batch.largest());
        let (passes, cells) = (f64::from(1 + u8::from(with_gradient)), cells as f64);
        let beside_the_kernel = rates::GPU_BATCH_SECONDS
            + (2 * grid.height() + grid.width()) as f64 * rates::GPU_TRELLIS_STEP_SECONDS
            + cells * size_of::<T>() as f64 / rates::GPU_PACKED_BYTES;
        Self::new(
            passes * cells / cpu_vectors / speed_up(current_num_threads()),
            passes * beside_the_kernel,
            (passes * cells / gpu_cells, Resource::F64),
        )
    }

    /// For many grids side by side, of so many `cells` in all, for which so many numbers cross the link.
    pub fn of_grids<R: CpuRule + GpuRule>(
        rule: &R,
        (cells, largest): (u64, &Rect),
        numbers: usize,
        cpu: &Cpu,
        gpu: Option<&GpuBackend>,
    ) -> Self {
        let rate =
            rule.tile_limits(cpu, largest).map_or(rates::CPU_SCALAR_CELLS, |limits| limits.cells_per_second);
        let (gpu_cells, resource) = rule.cells_per_second();
        let compiled = Self::new(
            cells as f64 / rate / speed_up(current_num_threads()),
            rates::GPU_BATCH_SECONDS
                + (largest.height() + largest.width()) as f64 * rates::GPU_STEP_SECONDS
                + (numbers * size_of::<R::Edge>()) as f64 / rates::GPU_PACKED_BYTES,
            (cells as f64 / gpu_cells, resource),
        );
        Self {
            compile_seconds: Self::of_grid(rule, (largest, None), false, cpu, gpu).compile_seconds,
            ..compiled
        }
    }
}
