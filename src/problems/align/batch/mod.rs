//! Many pairs in one call.
//!
//! | File | Job |
//! | --- | --- |
//! | `pairs`, `search` | the public calls |
//! | `pair_set` | checks the pairs, and cuts them into parts that fit the budget |
//! | `part` | encodes each part, and settles its strands |
//! | `solve` | offers a part to a back end's lanes, and solves singly what they decline |

mod pair_set;
mod pairs;
mod part;
mod search;
mod solve;

pub use self::search::{Hit, HitScore, Search};
