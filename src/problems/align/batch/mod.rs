//! Many pairs in one call.
//!
//! | File | Job |
//! | --- | --- |
//! | `pairs`, `search` | the public calls |
//! | `ranking` | keeps each query's best targets, and the window of each that holds its alignment |
//! | `windows` | cuts long targets into overlapping windows |
//! | `pair_set` | checks the pairs, and cuts them into parts that fit the budget |
//! | `part` | encodes each part, and settles its strands |
//! | `solve` | offers a part to a back end's lanes, and gives the chain what they decline |

mod pair_set;
mod pairs;
mod part;
mod ranking;
mod records;
mod search;
mod solve;
mod windows;

pub use self::search::{Hit, HitScore, Search};
