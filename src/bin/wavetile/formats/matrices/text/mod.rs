//! CSV, TSV and blank-separated text, as spreadsheets, pandas, R and NumPy save it.
//!
//! A file's first lines settle, once and in this order, its [`dialect`], its [`header`] and what its [`columns`]
//! are for. All [`rows`] must then bear that out. Whatever could be read in two ways is an error that names the
//! option that settles it.

mod columns;
mod content;
mod decimal_marks;
mod dialect;
mod fields;
mod header;
mod lines;
mod names;
mod numbers;
mod read;
mod rows;
mod skipped;
#[cfg(test)]
mod tests;

pub use self::content::{is_missing, is_number, parse_real};
pub use self::lines::Lines;
pub(super) use self::read::read;
