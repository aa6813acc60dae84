//! Work that several *workers* share, or that a checkpoint follows. The workers are a solver's cards, or else the ranks
//! of its job. Worker 0 is the *leader*, which decides and keeps the checkpoint.
//!
//! | File | Job |
//! | --- | --- |
//! | `workers` | who they are, how fast, and how a card gets its threads |
//! | `baton` | keeps their outputs in order |
//! | `workload`, `spread` | many grids: cuts them into steps for a checkpoint, and each step into shares |
//! | `lead` | one long grid: the leader sweeps and traces it, and the others help with its sweeps |
//! | `relay`, `plan` | one sweep: deals out ribbons of columns, and gathers their borders |
//! | `ribbon` | one worker's way down a ribbon |
//! | `link` | the messages of a relay, between threads or ranks |

mod baton;
mod lead;
mod link;
mod plan;
mod relay;
mod ribbon;
mod spread;
mod workers;
mod workload;

pub(crate) use self::baton::Baton;
pub(crate) use self::workload::Workload;
