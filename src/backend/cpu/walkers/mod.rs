//! How a tile's cells lie in vector lanes. A walker does not know who runs next.
//!
//! `striped` is for alignment. `diagonal` is for one number a cell, and is fed by `skewed` or `series`.

pub(super) mod diagonal;
pub(super) mod inputs;
pub(super) mod series;
pub(super) mod skewed;
pub(super) mod striped;
