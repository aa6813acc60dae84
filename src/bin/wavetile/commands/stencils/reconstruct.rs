//! `wavetile reconstruct` and `wavetile fill`: greyscale reconstruction, in the file's own type.

use std::path::PathBuf;

use anyhow::Result;
use ndarray::IxDyn;
use serde_json::Value;
use wavetile::{Connectivity, Pixel, Reconstruct, Settled};

use super::sweeps::{LimitArgs, settle, summary_of};
use crate::choice::{Choice, one_of};
use crate::commands::tables::{TableArgs, TableRun};
use crate::formats::matrices::{Array, AtNoData, Element, ElementType, Volumes, with_element};

const DETAILS: &str = "\
Dilation starts from R = SEED, which must be nowhere above MASK, and repeats
  R[i, j] = min(MASK[i, j], max of R over the cell and its neighbours)
until nothing changes. Erosion swaps min and max. The table has the mask's type, which must hold the seed. Both may be volumes: .npy files of 3 axes, or TIFFs of several pages.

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
    ("8", Connectivity::Eight, "In a matrix, cells that share a side or a corner"),
    ("4", Connectivity::Four, "In a matrix, cells that share a side"),
    ("26", Connectivity::TwentySix, "In a volume, cells that share a face, an edge or a corner"),
    ("6", Connectivity::Six, "In a volume, cells that share a face"),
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
    /// The neighbours of a cell [default: 8, or in a volume 26]
    #[arg(long, value_parser = one_of(CONNECTIVITIES))]
    connectivity: Option<Connectivity>,

    #[command(flatten)]
    limit: LimitArgs,

    #[command(flatten)]
    table: TableArgs,
}

impl SpreadArgs {
    /// Gives the summary.
    fn solve<T: Pixel + Element>(
        &self,
        run: &mut TableRun,
        problem: Reconstruct<'_, T, IxDyn>,
        shape: &[usize],
    ) -> Result<Value> {
        let problem = self.connectivity.into_iter().fold(problem, Reconstruct::connectivity);
        let problem = self.limit.sweeps.into_iter().fold(problem, Reconstruct::max_sweeps);
        let Settled { sweeps, converged, .. } = settle(run, &problem, shape)?;
        Ok(summary_of(shape, sweeps, converged))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let mut run = TableRun::updating(&args.spread.table, &[&args.seed, &args.mask])?;
    let is_flat = matches!(args.spread.connectivity, Some(Connectivity::Four | Connectivity::Eight));
    run.reading = run.reading.with_volumes(if is_flat { Volumes::Thick } else { Volumes::Any });
    let (seed, mask) = (run.read_matrix(&args.seed)?, run.read_matrix(&args.mask)?);
    run.georeference_like([&mask, &seed]);
    let summary = with_element!(mask.array.element_beside(&seed.array), Level => {
        let mask = mask.get(|mask| mask.shaped(mask.matrix_like::<Level>("the seed")?))?;
        let seed = seed.get(|seed| seed.shaped(seed.matrix_like::<Level>("the mask")?))?;
        let problem = match args.method {
            Method::Dilation => Reconstruct::dilation(seed.view(), mask.view()),
            Method::Erosion => Reconstruct::erosion(seed.view(), mask.view()),
        };
        args.spread.solve(&mut run, problem, mask.shape())?
    });
    run.finish(&format!("{} reconstructed from {}", mask.name, seed.name), &summary)
}

pub fn fill(args: &FillArgs) -> Result<()> {
    let mut run = TableRun::updating(&args.spread.table, &[&args.dem])?;
    let dem = run.read_raster(&args.dem, AtNoData::Nothing)?;
    let summary = with_element!(dem.array.element, Level => {
        let (elevations, nodata) = (dem.get(Array::stored::<Level>)?, dem.nodata().map(|mask| mask.into_dyn()));
        let problem = nodata.into_iter().fold(Reconstruct::fill(elevations.into_dyn()), Reconstruct::nodata);
        args.spread.solve(&mut run, problem, elevations.shape())?
    });
    run.finish(&format!("{} with its depressions filled", dem.name), &summary)
}
