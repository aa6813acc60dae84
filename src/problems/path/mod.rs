//! The cheapest monotone path through a cost matrix, or through each of a stack.

mod costs;
mod single;
mod stack;

pub use self::single::CheapestPath;
pub use self::stack::{CheapestPaths, Routes};
