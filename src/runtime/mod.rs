//! Chooses a back end for each piece of work, gives it a budget, and falls back.
//!
//! A problem runs in a `SolveContext`, and asks it for one of the kinds of `work`. Each kind has an estimate from
//! `cost` and a form for every back end, and `dispatch` picks one. A call whose arrays are `resident` on a GPU has no
//! choice.

mod context;
mod cost;
mod dispatch;
mod free_memory;
mod options;
mod resident;
mod state;
mod stats;
mod trial;
mod work;

pub(crate) use self::context::SolveContext;
pub(crate) use self::cost::BatchSize;
pub use self::options::{Backend, Options};
pub(crate) use self::resident::{Held, common_stream};
pub(crate) use self::state::Runtime;
pub use self::stats::{GpuStats, Stats};
pub(crate) use self::work::front::FrontRule;
pub(crate) use self::work::grid::Rule;
pub(crate) use self::work::pairs::PairRule;
