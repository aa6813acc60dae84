//! The results of aligning records, and the formats in which they are written.

mod answer;
mod blast6;
mod hit;
mod json;
mod paf;
mod sam;
mod text;
mod writer;

pub use answer::Answer;
pub use hit::Hit;
pub use writer::{HitFormat, HitWriter};
