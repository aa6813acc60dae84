//! The results of aligning records, and the formats in which they are written.

mod answer;
mod blast6;
mod format;
mod hit;
mod json;
mod paf;
mod sam;
mod text;

pub use answer::Answer;
pub use format::HitFormat;
pub use hit::{Hit, HitWriter};
