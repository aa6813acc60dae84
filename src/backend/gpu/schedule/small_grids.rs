//! Launches the walkers that give each of many small grids a lane, or eight.

use bytemuck::Pod;

use crate::backend::gpu::kernel::LoadedKernel;
use crate::backend::gpu::kernel_table::WalkerKind;
use crate::backend::gpu::params::{BatchParams, BatchPlan};
use crate::backend::gpu::queue::{LaunchRequest, Queue};
use crate::error::Result;
use crate::grid::Monitor;

/// The groups of lanes in a warp.
const GROUPS: usize = 4;
/// What a step costs beside its cells, in cycles for each column.
const STEP_CYCLES: f64 = 30.0;
/// More warps than this only slow the longest task, which a launch must wait for.
const WARPS_PER_MULTIPROCESSOR: usize = 16;
/// Allocating takes time too.
const MOST_SCRATCH_BYTES: usize = 4 << 30;

/// The index of the kernel that gets through `height` rows soonest, padding included.
pub(crate) fn fastest_for(kernels: &[LoadedKernel], height: usize) -> Option<usize> {
    let cycles = |kernel: &LoadedKernel| {
        height.div_ceil(kernel.strip_rows()) as f64
            * (kernel.config.rows as f64 * kernel.family.cycles + STEP_CYCLES)
    };
    (0..kernels.len()).min_by(|&a, &b| cycles(&kernels[a]).total_cmp(&cycles(&kernels[b])))
}

/// The steps in which a group crosses `width` columns.
pub(crate) fn steps(kernel: &LoadedKernel, width: usize) -> usize {
    width.div_ceil(kernel.config.step) + kernel.family.places() - 1
}

/// One launch's grids, largest first.
pub(crate) struct SmallGrids<'a> {
    pub kernel: &'a LoadedKernel,
    pub queries: &'a [u32],
    pub targets: &'a [u32],
    /// Whether each query meets every target, and not just the one at its own place in the list.
    pub crossed: bool,
    pub widest: usize,
    /// The scratch memory that the rule needs in each block.
    pub rule_bytes: usize,
    pub cells: u64,
}

impl SmallGrids<'_> {
    pub fn pairs(&self) -> usize {
        self.targets.len() * if self.crossed { self.queries.len() } else { 1 }
    }

    /// The query and the target of the result at `place`.
    pub fn pair(&self, place: usize) -> [usize; 2] {
        let query = if self.crossed { place / self.targets.len() } else { place };
        [self.queries[query] as usize, self.targets[place % self.targets.len()] as usize]
    }

    /// # Safety
    /// `inputs` are what the kernel's rule takes. They hold every listed sequence, and room for each result.
    pub unsafe fn run(
        &self,
        queue: &mut Queue,
        inputs: impl Pod,
        budget: usize,
        monitor: &Monitor,
    ) -> Result<()> {
        let kernel = self.kernel;
        // The walker reads one step ahead.
        let line_steps = (steps(kernel, self.widest) + 1).next_multiple_of(8);
        let (tickets, scratch_bytes) = match kernel.family.walker {
            WalkerKind::Batch { parts, carry_bytes } => (
                self.targets.len().div_ceil(GROUPS * parts)
                    * if self.crossed { self.queries.len() } else { 1 },
                GROUPS * line_steps * kernel.config.step * carry_bytes + self.rule_bytes,
            ),
            WalkerKind::Myers if self.crossed => (self.pairs().div_ceil(32), 0),
            _ => unreachable!("a batch's family"),
        };
        let wanted = WARPS_PER_MULTIPROCESSOR * queue.card().multiprocessors;
        let affordable = (budget.min(MOST_SCRATCH_BYTES) / scratch_bytes.max(1)).max(1);
        let blocks = queue
            .blocks_for_unscheduled("a batch of small ones", wanted, kernel.resident)
            .min(tickets)
            .min(affordable);

        let (counters, control) = queue.counters(0)?;
        let plan = BatchPlan {
            tasks: tickets as i64,
            queries: if self.crossed { self.queries.len() as i64 } else { 0 },
            targets: self.targets.len() as i64,
            query_list: queue.upload(self.queries)?,
            target_list: queue.upload(self.targets)?,
            scratch: queue.allocate::<u8>(blocks * scratch_bytes)?.address(),
            scratch_bytes: scratch_bytes as i64,
            line_steps: line_steps as i64,
            control,
        };
        let (kernel, cells, monitor) = (kernel.clone(), self.cells, monitor.clone());
        let request = LaunchRequest { kernel, blocks, cooperative: false, counters, tickets, cells, monitor };
        // SAFETY: the plan's buffers were sized above, and the caller vouches for the inputs.
        unsafe { queue.enqueue(request, [BatchParams { plan, inputs }]) }?;
        queue.wait()
    }
}
