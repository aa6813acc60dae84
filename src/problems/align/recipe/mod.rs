//! From the options that a user gives, and the sequences' first letters, to an aligner and its thresholds.
//!
//! The command line and the Python package both go this way, so they agree on every default.

mod detect;
mod options;
mod plan;
mod preset;
mod wording;

pub use self::detect::Interpretation;
pub use self::options::{GapCost, Recipe, Task};
pub use self::plan::{Criteria, Plan};
pub use self::preset::Preset;
pub use self::wording::Wording;
