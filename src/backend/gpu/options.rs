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

/// How a GPU holds an alignment's scores, from the slowest way to the fastest. All give the same answer.
///
/// A card that lacks one, or a scoring that does not fit it, gets a slower one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Packing {
    /// One 32-bit integer to a register.
    Wide,
    /// Two half-precision numbers, which hold small integers exactly.
    Halves,
    /// Two 16-bit integers, from compute capability 9.0.
    #[default]
    Shorts,
}

display_names!(Packing: Wide "wide", Halves "halves", Shorts "shorts");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LaunchOptions {
    pub schedule: Schedule,
    pub packing: Packing,
    pub blocks: Option<usize>,
    pub strip_rows: Option<usize>,
    pub span_columns: Option<usize>,
}
