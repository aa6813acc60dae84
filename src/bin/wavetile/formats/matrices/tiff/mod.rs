//! TIFF and GeoTIFF, read as GDAL reads them.
//!
//! The `tiff` crate reads and writes the tags. The pixels are decoded here, as its decoder lacks sparse tiles,
//! `FillOrder` and packed samples, and needs a C library for Zstandard.

mod codec;
mod gdal;
pub(super) mod georeference;
mod image;
mod read;
mod samples;
mod sidecars;
mod tags;
mod write;

pub use self::georeference::Georeference;
pub use self::read::read;
pub use self::sidecars::write_sidecar;
pub use self::write::{Extras, header};
