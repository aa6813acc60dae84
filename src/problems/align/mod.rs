//! Pairwise alignment with affine gaps. The query runs down the grid's rows and the target along its
//! columns.

mod aligner;
mod alignment;
mod alphabet;
pub(crate) mod batch;
mod cigar;
mod matrix;
pub(crate) mod rule;
mod scoring;
mod solve;
mod statistics;

pub use aligner::{Aligner, Mode, Strands};
pub use alignment::{Alignment, Score, Strand};
pub use alphabet::{Alphabet, reverse_complement};
pub use batch::{Hit, HitScore, Search};
pub use cigar::{Cigar, Operation, Run};
pub use matrix::Matrix;
pub use scoring::{Gap, Scoring};
pub use statistics::KarlinAltschul;
