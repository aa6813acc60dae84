//! Each rule's cell in vector form, with its choice of walker and tile.

pub(super) mod align;
pub(super) mod closure;
pub(super) mod dtw;
pub(super) mod dtw_pairs;
pub(super) mod floats;
pub(super) mod formula;
pub(super) mod formula_machine;
pub(super) mod min_plus;
pub(super) mod summed_area;
mod trellis;
