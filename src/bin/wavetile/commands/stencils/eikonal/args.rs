//! The command's options.

use std::path::PathBuf;

use wavetile::Scheme;

use crate::choice::{Choice, one_of};
use crate::commands::stencils::sweeps::{LimitArgs, Numbers, spacings};
use crate::commands::tables::{Precision, TableArgs};
use crate::formats::matrices::matrix_path;

const DETAILS: &str = "\
The table is the solution of |grad T| = 1 / SPEED, with T = 0 at the sources. A speed of 0 is an obstacle, as is \
no-data; obstacles, and cells that they cut off, stay at inf. A position is a row and a column, or in a volume a plane, \
a row and a column, counted from 0, and may lie between the nodes. A file of positions has one on each line. \
--plot draws contours at round times.

Examples:
  wavetile eikonal data/speed.csv --source 20,5 --source 65,115 \\
      -o times.npy --plot times.png
  wavetile eikonal data/speed.csv --source 20,5 \\
      --receivers data/receivers.csv --rays rays.csv --plot rays.png";

const SCHEMES: &[Choice<Scheme>] = &[
    (
        "corrected",
        Scheme::Corrected,
        "Without the error of a point source, and of second order where speeds are smooth",
    ),
    ("plain", Scheme::Plain, "Godunov's first-order scheme"),
];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Positions {
    /// Indices of the nodes
    Index,
    /// Distances from the first node, in the units of the spacing
    Distance,
}

#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// The speed at each node: .npy, CSV, TSV or other text, PNG, TIFF or Matrix Market; `-` is standard input
    pub(super) speed: PathBuf,

    /// The position of a source; repeat it for several
    #[arg(long, value_name = "I,J", value_parser = position, allow_hyphen_values = true)]
    #[arg(required_unless_present = "sources")]
    pub(super) source: Vec<Numbers>,

    /// A file with the positions of sources
    #[arg(long, value_name = "FILE")]
    pub(super) sources: Option<PathBuf>,

    /// Solve for each source by itself: the table gets a first axis for them, and the times a row for each
    #[arg(long)]
    pub(super) each: bool,

    /// A file with the positions at which to give the time
    #[arg(long, value_name = "FILE")]
    pub(super) receivers: Option<PathBuf>,

    /// Write the receivers' times, with a column for each, and leave them out of the summary
    #[arg(long, value_name = "FILE", requires = "receivers", value_parser = matrix_path())]
    pub(super) times: Option<PathBuf>,

    /// Write the ray to each receiver; a line has the numbers of the source under --each and of the receiver, and a position
    #[arg(long, value_name = "FILE", requires = "receivers", value_parser = matrix_path())]
    pub(super) rays: Option<PathBuf>,

    /// What the numbers of a position are
    #[arg(long, value_enum, default_value = "index")]
    pub(super) positions: Positions,

    /// The distance between nodes along each axis, or one for all [default: a GeoTIFF's pixel size, or 1]
    #[arg(long, value_name = "HY,HX", value_parser = spacings, allow_hyphen_values = true)]
    pub(super) spacing: Option<Numbers>,

    /// How the equation is made discrete
    #[arg(long, default_value = "corrected", value_parser = one_of(SCHEMES))]
    pub(super) scheme: Scheme,

    #[command(flatten)]
    pub(super) limit: LimitArgs,

    /// The type in which times are computed and written
    #[arg(long, value_enum, default_value = "f64")]
    pub(super) precision: Precision,

    #[command(flatten)]
    pub(super) table: TableArgs,
}

fn position(text: &str) -> Result<Numbers, &'static str> {
    let number = |text: &str| text.trim().parse().ok().filter(|number| (0.0..f64::INFINITY).contains(number));
    let numbers = text.split(',').map(number).collect::<Option<Vec<_>>>();
    (numbers.filter(|numbers| matches!(numbers.len(), 2 | 3)).map(Numbers))
        .ok_or("expected a row and a column from 0, such as 0,250, or in a volume a plane before them")
}
