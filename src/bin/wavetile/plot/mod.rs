//! Pictures of grids and charts of rates, written as PNG. A grid's rows run down the picture and its columns across it.

mod alignment;
mod bitmap;
mod canvas;
mod chart;
mod contours;
mod frame;
mod heat_map;
mod matches;
mod numbers;
mod series;
mod table;

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};

pub use alignment::alignment;
pub use chart::{Chart, Line};
pub use series::Trace;
pub use table::{Overlay, Survey, TablePlot};

/// Accepts the name of a picture on the command line.
pub fn png_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.extension() {
        Some(extension) if extension.eq_ignore_ascii_case("png") => Ok(path),
        _ => Err("plots are PNG files, so the name must end in .png"),
    })
}
