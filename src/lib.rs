//! Exact dynamic-programming and stencil grids on NVIDIA GPUs and vector CPUs.

mod error;
mod problems;

pub use error::{Error, Result, Side};
pub use problems::align::{
    Aligner, Alignment, Alphabet, Cigar, Gap, KarlinAltschul, Matrix, Mode, Operation, Run, Score, Scoring,
    Strand, Strands, reverse_complement,
};
