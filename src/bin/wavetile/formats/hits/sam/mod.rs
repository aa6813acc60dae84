//! SAM 1.6 and BAM: a line for each placed hit, or one unmapped line for a query that has none.

mod header;
mod names;
mod record;
mod writer;

pub use header::ReadGroup;
pub use writer::Sam;
