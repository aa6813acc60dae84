//! The results of aligning records, and the formats in which they are written.

mod answer;
mod bed;
mod blast6;
mod format;
mod hit;
mod json;
mod meaning;
mod paf;
mod sam;
mod sink;
mod text;
mod writer;

pub use answer::Answer;
pub use format::HitFormat;
pub use hit::{Hit, Target};
pub use meaning::Meaning;
pub use sam::ReadGroup;
pub use writer::{Form, HitWriter};
