//! The options of every command that fills a table.

use std::path::PathBuf;

use crate::commands::summary::Format;
use crate::formats::matrices::{ReadArgs, matrix_path};
use crate::plot;
use crate::session::SolveArgs;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Precision {
    F64,
    F32,
}

#[derive(clap::Args)]
pub struct TableArgs {
    /// Write the table, as .npy, .csv, .tsv or .tiff
    #[arg(short, long, value_name = "FILE", value_parser = matrix_path())]
    pub output: Option<PathBuf>,

    /// Draw the table as a heat map, with any path that the command finds
    #[arg(long, value_name = "FILE.png", value_parser = plot::png_path())]
    pub plot: Option<PathBuf>,

    #[command(flatten)]
    pub read: ReadArgs,

    /// The form of the summary
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,

    #[command(flatten)]
    pub solve: SolveArgs,
}
