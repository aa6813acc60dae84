//! The user's say in how kernels are launched.

/// How the blocks of a GPU are ordered. All schedules walk the same tiles, and give the same answer.
///
/// Those beside the chain are baselines to compare it with, and serve single grids. Stencils and batches of small grids
/// have only their own order, and say so in [`Stats::notes`](crate::Stats::notes).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Schedule {
    /// One launch, in which each block waits only for the strip above its own.
    #[default]
    Chain,
    /// One cooperative launch, with a barrier across the grid after each anti-diagonal of tiles.
    GridSync,
    /// One launch for each anti-diagonal of tiles.
    Launches,
}

display_names!(Schedule: Chain "chain", GridSync "grid-sync", Launches "launches");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LaunchOptions {
    pub schedule: Schedule,
    pub blocks: Option<usize>,
    pub strip_rows: Option<usize>,
    pub span_columns: Option<usize>,
}
