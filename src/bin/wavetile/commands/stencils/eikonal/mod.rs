//! `wavetile eikonal`: travel times, and the times and rays of a survey.

mod args;
mod run;
mod survey;

pub use self::args::Args;
pub use self::run::run;
