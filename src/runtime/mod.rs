//! Chooses a back end for each piece of work, gives it a budget, and falls back.
//!
//! A problem runs in a `SolveContext`, and asks it for one of the kinds of `work`. Each kind has an estimate from
//! `cost` and a form for every back end, and `dispatch` picks one. A call whose arrays are `resident` on a GPU has no
//! choice. A `team` of cards or `ranks` shares work out before that, and notes it in a `checkpoint`.

mod checkpoint;
mod context;
mod cost;
mod dispatch;
mod free_memory;
mod options;
mod ranks;
mod resident;
mod state;
mod stats;
mod team;
mod trial;
mod work;

pub use self::checkpoint::Checkpoint;
pub(crate) use self::checkpoint::Key;
pub(crate) use self::context::SolveContext;
pub(crate) use self::cost::BatchSize;
pub use self::options::{Backend, Options};
pub use self::ranks::Ranks;
pub(crate) use self::resident::{Held, common_stream};
pub(crate) use self::state::Runtime;
pub use self::stats::{GpuStats, Stats};
pub(crate) use self::team::{Baton, Workload};
pub(crate) use self::work::front::FrontRule;
pub(crate) use self::work::grid::Rule;
pub(crate) use self::work::pairs::PairRule;
