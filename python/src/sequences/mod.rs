//! `align` and `search`.

mod hits;
mod job;
mod recipe;
mod records;
mod wording;

pub use job::{align, search};
pub use recipe::{Recipe, builtin_matrices};
