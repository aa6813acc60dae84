//! The distance from each series of one set to each of another.

mod leaders;
mod problem;
mod rounds;
mod set;
mod shares;
mod solve;

pub use self::leaders::Nearest;
pub use self::problem::{AllPairs, Neighbours};
pub use self::set::SeriesSet;
