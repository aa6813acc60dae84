//! Many pairs in one call.
//!
//! | File | Job |
//! | --- | --- |
//! | `pairs` | the public calls |
//! | `scan` | scores queries against each window of their targets |
//! | `located` | scores or traces windows that have been picked out |
//! | `windows` | cuts long targets into overlapping windows |
//! | `pair_set` | checks the pairs, and cuts them into parts that fit the budget |
//! | `shares` | deals them out to cards or ranks |
//! | `part` | encodes each part, and settles its strands |
//! | `solve` | offers a part to a back end's lanes, and gives the chain what they decline |

mod located;
mod pair_set;
mod pairs;
mod part;
mod records;
mod scan;
mod shares;
mod solve;
mod windows;

pub(super) use self::located::{Located, Sides, score_located, trace_located};
pub(super) use self::pair_set::{Layout, PairSet};
pub(super) use self::part::StrandsWanted;
pub(super) use self::records::Records;
pub(super) use self::scan::{Row, scan};
pub(super) use self::windows::longest_span;
