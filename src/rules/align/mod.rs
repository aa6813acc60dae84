//! Pairwise alignment with affine gaps. The query runs down the grid's rows and the target along its columns.

mod affine;
mod alphabet;
mod batch;
mod cigar;
mod gaps;
mod lookup;
mod matrix;
mod mode;
mod score_range;
mod scoring;
mod traced;

pub(crate) use self::affine::*;
pub(crate) use self::alphabet::*;
pub use self::alphabet::{Alphabet, Composition, reverse_complement};
pub(crate) use self::batch::*;
pub use self::cigar::{Cigar, Operation, Run};
pub(crate) use self::gaps::{GapCosts, with_pieces};
pub(crate) use self::score_range::*;
pub(crate) use self::scoring::codes_in;
pub(crate) use self::traced::*;
pub use self::{gaps::Gap, matrix::Matrix, mode::Mode, scoring::Scoring};
