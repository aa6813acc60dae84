//! Each rule's host side: it picks a family of kernels, and uploads their inputs.

pub(super) mod align;
pub(super) mod align_batch;
pub(super) mod align_list;
pub(super) mod dtw;
mod feed;
pub(super) mod formula;
mod formula_source;
pub(super) mod front;
pub(super) mod matrix;
mod operations;
mod packing;
pub(super) mod pairs;
pub(super) mod path_list;
pub(super) mod stencil;
pub(super) mod trellis;
