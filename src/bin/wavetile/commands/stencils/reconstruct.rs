//! `wavetile reconstruct` and `wavetile fill`: greyscale reconstruction, in the file's own type.

use std::path::PathBuf;

use anyhow::Result;
use wavetile::{Connectivity, Pixel, Reconstruct};

use super::sweeps::{LimitArgs, settle};
use crate::choice::{Choice, one_of};
use crate::commands::tables::{TableArgs, TableRun};
use crate::formats::matrices::{Array, AtNoData, ElementType, with_element};

const DETAILS: &str = "\
Dilation starts from R = SEED, which must be nowhere above MASK, and repeats
  R[i, j] = min(MASK[i, j], max of R over the cell and its neighbours)
until nothing changes. Erosion swaps min and max. The table has the mask's type, which must hold the seed.

Examples:
  wavetile reconstruct data/terrain-lowered.csv data/terrain.csv \\
      -o without-peaks.csv";

const FILL_DETAILS: &str = "\
Raises each depression to the level at which it spills over the grid's edge, so that every cell drains there \
without climbing. The table has the input's type. No-data, which NaN is too, stays no-data, and water \
drains into it.

Examples:
  wavetile fill data/terrain.csv -o filled.tiff --plot filled.png";

const CONNECTIVITIES: &[Choice<Connectivity>] = &[
    ("8", Connectivity::Eight, "Cells that share a side or a corner"),
    ("4", Connectivity::Four, "Cells that share a side"),
];

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// Raise the seed, up to the mask
    Dilation,
    /// Lower the seed, down to the mask
    Erosion,
}

#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// The image to spread: .npy, CSV, TSV or other text, PNG, TIFF or Matrix Market
    seed: PathBuf,

    /// The image that bounds it, in the same shape
    mask: PathBuf,

    /// Which way the seed moves
    #[arg(long, value_enum, default_value = "dilation")]
    method: Method,

    #[command(flatten)]
    spread: SpreadArgs,
}

#[derive(clap::Args)]
#[command(after_help = FILL_DETAILS)]
pub struct FillArgs {
    /// The elevations: .npy, CSV, TSV or other text, PNG, TIFF or Matrix Market; `-` is standard input
    dem: PathBuf,

    #[command(flatten)]
    spread: SpreadArgs,
}

#[derive(clap::Args)]
struct SpreadArgs {
    /// The neighbours of a cell
    #[arg(long, default_value = "8", value_parser = one_of(CONNECTIVITIES))]
    connectivity: Connectivity,

    #[command(flatten)]
    limit: LimitArgs,

    #[command(flatten)]
    table: TableArgs,
}

impl SpreadArgs {
    fn apply<'a, T: Pixel>(&self, problem: Reconstruct<'a, T>) -> Reconstruct<'a, T> {
        self.limit.sweeps.into_iter().fold(problem.connectivity(self.connectivity), Reconstruct::max_sweeps)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let mut run = TableRun::updating(&args.spread.table, &[&args.seed, &args.mask])?;
    let (seed, mask) = (run.read_matrix(&args.seed)?, run.read_matrix(&args.mask)?);
    run.georeference_like([&mask, &seed]);
    let summary = with_element!(mask.array.element_beside(&seed.array), Value => {
        let mask = mask.get(|mask| mask.matrix_like::<Value>("the seed"))?;
        let seed = seed.get(|seed| seed.matrix_like::<Value>("the mask"))?;
        let problem = match args.method {
            Method::Dilation => Reconstruct::dilation(seed.view(), mask.view()),
            Method::Erosion => Reconstruct::erosion(seed.view(), mask.view()),
        };
        settle(&mut run, &args.spread.apply(problem), mask.dim())?
    });
    run.finish(&format!("{} reconstructed from {}", mask.name, seed.name), &summary)
}

pub fn fill(args: &FillArgs) -> Result<()> {
    let mut run = TableRun::updating(&args.spread.table, &[&args.dem])?;
    let dem = run.read_raster(&args.dem, AtNoData::Nothing)?;
    let summary = with_element!(dem.array.element, Value => {
        let elevations = dem.get(Array::stored::<Value>)?;
        let problem = dem.nodata().into_iter().fold(Reconstruct::fill(elevations), Reconstruct::nodata);
        settle(&mut run, &args.spread.apply(problem), elevations.dim())?
    });
    run.finish(&format!("{} with its depressions filled", dem.name), &summary)
}
