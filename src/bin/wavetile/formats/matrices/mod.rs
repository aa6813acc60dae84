//! Matrix files. A file's first bytes tell its format when reading, and its extension when writing.

mod annotations;
mod args;
mod array;
mod bands;
mod element;
mod input;
mod market;
mod missing;
mod nodata;
mod npy;
mod parse;
mod png;
mod records;
mod series;
mod text;
mod tiff;
mod write;

pub use self::args::{Purpose, ReadArgs};
pub use self::array::Array;
pub(crate) use self::element::with_element;
pub use self::element::{Element, ElementType, Float};
pub use self::input::Input;
pub use self::missing::Missing;
pub use self::nodata::place;
#[cfg(test)]
pub use self::parse::parse;
pub use self::records::Records;
pub use self::series::SeriesArgs;
pub use self::write::{AtNoData, MatrixFile, Raster, matrix_path};
