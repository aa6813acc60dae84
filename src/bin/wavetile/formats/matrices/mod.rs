//! Matrix files. A file's first bytes tell its format when reading, and its extension when writing.

mod annotations;
mod args;
mod array;
mod bands;
mod element;
mod market;
mod missing;
mod nodata;
mod npy;
mod png;
mod read;
mod records;
mod series;
mod text;
mod tiff;
mod write;

pub use self::args::ReadArgs;
pub use self::array::Array;
pub(crate) use self::element::with_element;
pub use self::element::{Element, ElementType, Float};
pub use self::missing::Missing;
#[cfg(test)]
pub use self::read::parse;
pub use self::read::{read, read_with_nodata};
pub use self::records::Records;
pub use self::series::{Series, SeriesArgs};
pub use self::text::Purpose;
pub use self::tiff::Georeference;
pub use self::write::{AtNoData, MatrixFile, MatrixPath, Raster};
