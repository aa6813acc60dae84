//! What a user can solve: each problem's builder, the checks of its inputs, and the steps from them to its answer.

pub(crate) mod align;
pub(crate) mod custom;
pub(crate) mod dtw;
pub(crate) mod formula;
mod input;
pub(crate) mod integral;
pub(crate) mod number;
pub(crate) mod pairs;
pub(crate) mod path;
pub(crate) mod pixel;
pub(crate) mod route;
pub(crate) mod series;
pub(crate) mod solver;
pub(crate) mod stencil;
mod summation;
mod table;
pub(crate) mod trellis;
