//! The search of a database.
//!
//! | File | Job |
//! | --- | --- |
//! | `calls`, `session`, `hit`, `thresholds` | the public calls, and their answers |
//! | `chunk` | scans one chunk of the database, for the three selections below |
//! | `shares` | deals it out to cards or ranks |
//! | `standings` | keeps the best of the chunks so far |
//! | `frames` | shows DNA to the engine as six proteins, and turns its answers back |
//! | `leaders` | keeps each query's best targets |
//! | `stretches` | takes alignments out of a target, best first |
//! | `every_hit` | does so until none passes the thresholds |
//! | `places` | does so until one is by chance, and says how sure a read's place is |
//! | `best` | keeps the best few of many |

mod best;
mod calls;
mod chunk;
mod every_hit;
mod frames;
mod hit;
mod leaders;
mod places;
mod session;
mod shares;
mod standings;
mod stretches;
mod thresholds;

pub use self::hit::{Hit, HitScore};
pub use self::places::{Place, Role};
pub use self::session::Search;
pub use self::thresholds::Thresholds;
