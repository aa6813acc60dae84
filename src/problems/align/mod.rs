//! Pairwise alignment: one pair, many pairs, and the search of a database.

mod aligner;
mod alignment;
mod batch;
mod bounds;
mod genetic_code;
mod legs;
mod pair;
mod recipe;
mod scored_grid;
mod search;
mod statistics;

pub use self::aligner::{Aligner, Strands};
pub use self::alignment::{Alignment, Score, Strand};
pub use self::genetic_code::GeneticCode;
pub use self::recipe::{Criteria, GapCost, Interpretation, Plan, Preset, Recipe, Task, Wording};
pub use self::search::{Hit, HitScore, Place, Role, Search, Thresholds};
pub use self::statistics::KarlinAltschul;
