//! The file formats that the commands read and write.

pub mod hits;
pub mod json;
pub mod matrices;
pub mod sequences;
