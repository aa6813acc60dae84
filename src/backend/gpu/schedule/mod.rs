//! Cuts work into launches and blocks. It knows no rule.
//!
//! `tiling` chooses a kernel and its blocks, and `launch` runs it over rectangles and their `borders`. `slabs` does
//! that for a grid too large to hold, and `small_grids` launches a batch.

mod borders;
pub(super) mod launch;
pub(super) mod slabs;
pub(super) mod small_grids;
pub(super) mod tiling;
