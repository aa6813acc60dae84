//! What solving cost.

use std::time::Duration;

use super::options::Backend;

/// Totals over the calls since [`Solver::take_stats`](crate::Solver::take_stats) was last called.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The back end that did the work: the GPU if it did any. A solver never reports [`Backend::Auto`].
    pub backend: Backend,
    /// The GPU's name, or the CPU's vector level and thread count, in words for people.
    pub device: String,
    /// Cells in the grids of the calls that succeeded. Each counts once for each strand or sweep, and those outside a
    /// window not at all.
    pub cells: u64,
    /// The cells that it took to solve them. An alignment leaves out those that cannot matter, and counts twice those
    /// where the windows of a long target overlap. What a checkpoint had is left out too. Divide these by a time to get a rate.
    pub computed_cells: u64,
    /// With several devices or ranks, the cells of the work that was dealt to each. Rank 0 alone knows them all.
    pub shares: Vec<u64>,
    /// Time in the solver, transfers included. GPU start-up and the receivers of tables are left out.
    pub solve_time: Duration,
    /// Present if a kernel ran.
    pub gpu: Option<GpuStats>,
    /// Things that the user may want to know, such as a block count that was lowered. None repeats, and
    /// their wording may change.
    pub notes: Vec<String>,
}

/// The GPU's part of [`Stats`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuStats {
    /// The time during which at least one kernel ran.
    pub kernel_time: Duration,
    /// The blocks of the largest launch.
    pub blocks: usize,
    /// How many blocks of that launch's kernel fit on the card at once.
    pub resident_blocks: usize,
}

impl Stats {
    pub(super) fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

impl GpuStats {
    pub(super) fn add(&mut self, more: Self) {
        self.kernel_time += more.kernel_time;
        if more.blocks > self.blocks {
            (self.blocks, self.resident_blocks) = (more.blocks, more.resident_blocks);
        }
    }
}
