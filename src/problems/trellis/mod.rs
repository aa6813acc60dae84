//! Alignments with gradients, for training models.

mod problem;
mod queued;

pub use self::problem::{Scored, Trellis};
pub use self::queued::Taped;
