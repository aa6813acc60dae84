//! Matrix files. A file's first bytes tell its format when reading, and its extension when writing.

mod annotations;
mod args;
mod array;
mod bands;
mod element;
mod input;
mod letters;
mod market;
mod missing;
mod nodata;
mod npy;
mod parse;
mod png;
mod records;
mod series;
mod set;
mod text;
mod tiff;
mod ts;
mod write;

pub use self::args::{Letters, Purpose, ReadArgs, Volumes};
pub use self::array::Array;
pub(crate) use self::element::with_element;
pub use self::element::{Element, ElementType, Float};
pub use self::input::Input;
#[cfg(test)]
pub use self::missing::Missing;
pub use self::nodata::place;
#[cfg(test)]
pub use self::parse::parse;
pub use self::records::Records;
pub use self::series::{Series, SeriesArgs};
pub use self::set::Set;
pub use self::write::{AtNoData, MatrixFile, Raster, matrix_path};
