//! Bit scores and e-values, as BLAST computes them.
//!
//! An e-value is `K * area * exp(-lambda * score)`, where the area counts the cells at which so good an alignment
//! has room to start. That is less than the product of the lengths, and `finite_size` says by how much.

mod finite_size;
mod karlin_altschul;
mod published;

pub use self::karlin_altschul::KarlinAltschul;
