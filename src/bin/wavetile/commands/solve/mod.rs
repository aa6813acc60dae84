//! `wavetile solve`: a recurrence of the user's own.

mod args;
mod run;

pub use args::Args;
pub use run::run;
