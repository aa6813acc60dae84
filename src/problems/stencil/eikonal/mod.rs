//! Travel times. The `problem`'s `sources` give seeds and a `distance` to each cell, `solve` spreads the fronts, and
//! `rays` reads times and rays off a table.

mod distance;
mod problem;
mod rays;
mod solve;
mod sources;

pub use self::problem::{EachSource, Eikonal, Scheme};
