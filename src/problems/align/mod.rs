//! Pairwise alignment: one pair, many pairs, and the search of a database.

mod aligner;
mod alignment;
mod batch;
mod bounds;
mod legs;
mod pair;
mod scored_grid;
mod statistics;

pub use self::aligner::{Aligner, Strands};
pub use self::alignment::{Alignment, Score, Strand};
pub use self::batch::{Hit, HitScore, Search};
pub use self::statistics::KarlinAltschul;
