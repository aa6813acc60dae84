//! Chooses a kernel, its block count and the width of its tasks, from a model of the time they take.
//!
//! Residency caps the block count but is seldom the best one. A chain moves at the pace of its slowest block,
//! so every warp scheduler should carry the same load, and each further block lengthens the chain's run-up.

use crate::backend::gpu::driver::Card;
use crate::backend::gpu::kernel::LoadedKernel;
use crate::backend::gpu::kernel_table::{KernelConfig, KernelFamily, WalkerKind};
use crate::backend::gpu::options::{LaunchOptions, Schedule};
use crate::backend::gpu::queue::Queue;
use crate::error::Result;

/// Kernels index the columns of a task in 32 bits.
const WIDEST_SPAN: usize = 1 << 29;
/// The matrix walker reports, and hears of an abort, only between tasks.
const WIDEST_MATRIX_SPAN: usize = 1 << 20;

/// About 10 ms: the longest task on a card with a display watchdog, which may be ten times slower than the model.
const BRIEF_TASK_CYCLES: f64 = 1.6e7;

// In cycles, fitted to runs on an H200.
const HAND_OFF: f64 = 1500.0;
const SHUFFLE: f64 = 60.0;
/// What a compute warp spends on each column beside its cells, and on each tile.
const COLUMN_WITH_IO_WARP: f64 = 28.0;
const TILE_WITH_IO_WARP: f64 = 200.0;
const BARRIER_BETWEEN_DIAGONALS: f64 = 12_000.0;
const MEMORY_BYTES_PER_CYCLE_AND_MULTIPROCESSOR: f64 = 11.0;

impl LoadedKernel {
    /// The columns by which a strip's last place trails its first.
    fn skew(&self) -> usize {
        (self.family.places() - 1) * self.config.step
    }

    /// The columns by which a strip trails the one above it.
    fn lag(&self) -> usize {
        if self.config.has_io_warp {
            // The tiles of the run-in are masked, and so a third slower.
            return self.skew() * 4 / 3 + self.config.tile + (HAND_OFF / self.compute_pace()) as usize;
        }
        let tiles_in_hand_off = if self.family.walker == WalkerKind::Matrix { 3 } else { 1 };
        (self.skew().div_ceil(self.config.tile) + tiles_in_hand_off) * self.config.tile
    }

    /// How many blocks give every warp scheduler, or for a matrix every multiprocessor, one more to run.
    fn blocks_per_layer(&self, multiprocessors: usize) -> usize {
        multiprocessors * if self.family.walker == WalkerKind::Matrix { 1 } else { 4 }
    }

    fn compute_pace(&self) -> f64 {
        self.config.rows as f64 * self.family.cycles
            + COLUMN_WITH_IO_WARP
            + TILE_WITH_IO_WARP / self.config.tile as f64
    }

    /// The cycles that one column of a strip takes while `blocks` run.
    fn pace(&self, blocks: usize, multiprocessors: usize) -> f64 {
        let KernelConfig { rows, step, tile, has_io_warp } = self.config;
        let issue = rows as f64 * self.family.cycles + 15.0;
        let (shuffle, hand_off) = (SHUFFLE / step as f64, HAND_OFF / tile as f64);
        if self.family.walker == WalkerKind::Matrix {
            let bytes = 2 * blocks * self.strip_rows() * 16 / step;
            let memory = bytes as f64 / (MEMORY_BYTES_PER_CYCLE_AND_MULTIPROCESSOR * multiprocessors as f64);
            return (issue + shuffle).max(1.5 * hand_off).max(memory);
        }
        let layers = blocks.div_ceil(self.blocks_per_layer(multiprocessors)) as f64;
        if has_io_warp {
            return self.compute_pace() * layers;
        }
        // Other warps fill the gaps in which one waits.
        issue * layers + (shuffle + hand_off + 0.5 * rows as f64) / (layers * layers)
    }
}

/// How a launch is run.
#[derive(Clone)]
pub(crate) struct Tiling {
    pub kernel: LoadedKernel,
    pub schedule: Schedule,
    pub blocks: usize,
    pub span: usize,
}

/// The size of a launch, and the distance between the borders that it saves.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// How many rectangles there are, of this size at most.
    pub rectangles: usize,
    pub height: usize,
    pub width: usize,
    pub spacing: usize,
    /// Whether any of them is taller than that.
    pub saves_rows: bool,
    /// Whether any of them has a band.
    pub has_band: bool,
    /// The diagonals in the band, if it leaves out most of a row.
    pub narrow_band: Option<usize>,
}

impl Tiling {
    /// The fastest way to run any of `families`, among the configs for which `rule_bytes` gives the rule's shared
    /// memory.
    pub fn choose(
        queue: &mut Queue,
        families: &[KernelFamily],
        extent: Extent,
        rule_bytes: impl Fn(KernelConfig) -> Option<usize>,
    ) -> Result<Option<Self>> {
        let mut kernels = Vec::new();
        for &family in families {
            let stays_in_panel =
                |config| !extent.saves_rows || extent.spacing.is_multiple_of(family.strip_rows(config));
            kernels.extend(
                queue.load_kernels(family, |config| rule_bytes(config).filter(|_| stays_in_panel(config)))?,
            );
        }
        if let Some(rows) = queue.gpu.options().strip_rows {
            let distance = |kernel: &LoadedKernel| kernel.strip_rows().abs_diff(rows);
            let nearest = kernels.iter().map(distance).min();
            kernels.retain(|kernel| Some(distance(kernel)) == nearest);
        }
        Ok(Self::among(queue, &kernels, extent))
    }

    /// The fastest way to run any of `kernels`.
    pub fn among(queue: &mut Queue, kernels: &[LoadedKernel], extent: Extent) -> Option<Self> {
        let (&Card { multiprocessors, has_watchdog, .. }, mut options) = (queue.card(), queue.gpu.options());
        if extent.rectangles > 1 {
            options.schedule = Schedule::Chain;
        }
        let model = Model { extent, options, multiprocessors, has_watchdog };
        let candidates = kernels.iter().flat_map(|kernel| model.candidates(kernel));
        let (_, kernel, blocks, span) = candidates.min_by(|a, b| a.0.total_cmp(&b.0))?;
        queue.note_residency(kernel.resident);
        Some(Self { kernel: kernel.clone(), schedule: options.schedule, blocks, span })
    }
}

struct Model {
    extent: Extent,
    options: LaunchOptions,
    multiprocessors: usize,
    has_watchdog: bool,
}

impl Model {
    /// The ways to run `kernel`, each as its cycles, the kernel, its blocks and its span.
    fn candidates<'a>(&self, kernel: &'a LoadedKernel) -> Vec<(f64, &'a LoadedKernel, usize, usize)> {
        let strips = kernel.strips(self.extent.height) * self.extent.rectangles;
        let (most, layer) = (kernel.resident.min(strips), kernel.blocks_per_layer(self.multiprocessors));
        let block_counts = match self.options.blocks {
            Some(blocks) => vec![blocks.min(most)],
            // A compute warp that never waits starves any other on its scheduler, and the whole chain keeps that one's pace.
            None if kernel.config.has_io_warp => vec![layer.min(most)],
            // One matrix's chain is slower for sharing multiprocessors, but the matrices of a stack wait for nothing.
            None if kernel.family.walker == WalkerKind::Matrix => {
                vec![if self.extent.rectangles > 1 { most } else { layer.min(most) }]
            }
            // Two tall ones fill a scheduler. With a third, long DTW falls from 6.2 Tcell/s to 5.3.
            None if kernel.config.rows >= 32 => vec![layer.min(most), (2 * layer).min(most)],
            None => (layer..most).step_by(layer).chain([most]).collect(),
        };
        let widest =
            if kernel.family.walker == WalkerKind::Matrix { WIDEST_MATRIX_SPAN } else { WIDEST_SPAN };
        // A time slice ends only when its tasks do, and each of them may wait for all the others.
        let brief = self
            .has_watchdog
            .then(|| (BRIEF_TASK_CYCLES / kernel.pace(most, self.multiprocessors)) as usize + 1);
        let widest = brief.map_or(widest, |columns| columns.min(widest));
        let mut candidates = Vec::new();
        for blocks in block_counts {
            let blocks = brief.map_or(blocks, |columns| blocks.min(4 * columns / kernel.lag()).max(1));
            let span_counts: Vec<usize> = match self.options.schedule {
                Schedule::Chain if blocks == strips || self.extent.narrow_band.is_some() => vec![1],
                // Short spans leave no block idle in the last wave, but one must hold every block, with slack.
                Schedule::Chain => {
                    let slack = if kernel.config.has_io_warp { 1.05 } else { 2.0 };
                    let spans = self.extent.width as f64 / (slack * (blocks * kernel.lag()) as f64);
                    vec![1, (spans as usize).max(1)]
                }
                Schedule::GridSync | Schedule::Launches => (0..13).map(|power| 1 << power).collect(),
            };
            candidates.extend(span_counts.into_iter().map(|spans| {
                let span = self.options.span_columns.unwrap_or(self.extent.width.div_ceil(spans));
                let span = span.clamp(1, widest).next_multiple_of(kernel.config.tile);
                (self.cycles(kernel, blocks, span), kernel, blocks, span)
            }));
        }
        candidates
    }

    fn cycles(&self, kernel: &LoadedKernel, blocks: usize, span: usize) -> f64 {
        let Extent { rectangles, height, width, spacing, narrow_band, .. } = self.extent;
        let (strips, spans) = (kernel.strips(height), width.div_ceil(span));
        // Under a band each strip starts its own height further to the right.
        let offset = narrow_band.map_or(0, |_| kernel.strip_rows());
        let span = span.min(narrow_band.map_or(width, |diagonals| diagonals + offset));
        // Each piece ends with a run-out of its own.
        let task = span + span.div_ceil(spacing) * kernel.skew();
        if self.options.schedule == Schedule::Chain {
            // Rectangles take turns at the tickets, so each has an even share of the blocks.
            let (last, lag, each) = (strips * spans - 1, kernel.lag() + offset, blocks.div_ceil(rectangles));
            let columns =
                (last / each) as f64 * task.max(each * lag) as f64 + (last % each * lag + task) as f64;
            let busy = blocks.min(rectangles * task.div_ceil(lag));
            return columns * (each * rectangles) as f64 / blocks as f64
                * kernel.pace(busy, self.multiprocessors);
        }
        let abreast = strips.min(spans);
        let walking =
            (abreast.div_ceil(blocks) * task) as f64 * kernel.pace(abreast.min(blocks), self.multiprocessors);
        (strips + spans - 1) as f64 * (walking + BARRIER_BETWEEN_DIAGONALS)
    }
}
