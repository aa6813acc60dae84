//! `wavetile eikonal`: travel times by fast sweeping.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use wavetile::Eikonal;

use super::sweeps::{LimitArgs, positive, settle};
use crate::commands::tables::{Precision, TableArgs, TableRun};
use crate::formats::matrices::{Array, AtNoData, Float};

const DETAILS: &str = "\
The table is the first-order Godunov solution of |grad T| = 1 / SPEED, with T = 0 at the sources. A speed of 0 is \
an obstacle, as is no-data; obstacles, and cells that they cut off, stay at inf. Sweeps start from the four corners in turn, \
until two in a row change nothing. --plot draws contours at round times.

Examples:
  wavetile eikonal data/speed.csv --source 20,5 --source 65,115 \\
      -o times.npy --plot times.png";

const SPACING_ADVICE: &str = "give the distances between rows and between columns with --spacing HY,HX";

#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// The speed at each cell: .npy, CSV, TSV or other text, PNG, TIFF or Matrix Market; `-` is standard input
    speed: PathBuf,

    /// The row and column of a source, counted from 0; repeat it for several
    #[arg(long, value_name = "I,J", required = true, value_parser = source, allow_hyphen_values = true)]
    source: Vec<(usize, usize)>,

    /// The distances between rows and between columns, or one for both [default: a GeoTIFF's pixel size, or 1]
    #[arg(long, value_name = "HY,HX", value_parser = spacing, allow_hyphen_values = true)]
    spacing: Option<(f64, f64)>,

    #[command(flatten)]
    limit: LimitArgs,

    /// The type in which times are computed and written
    #[arg(long, value_enum, default_value = "f64")]
    precision: Precision,

    #[command(flatten)]
    table: TableArgs,
}

fn source(text: &str) -> Result<(usize, usize), &'static str> {
    let cell = text.split_once(',').and_then(|(i, j)| Some((i.trim().parse().ok()?, j.trim().parse().ok()?)));
    cell.ok_or("expected a row and a column, both whole numbers from 0, such as 0,250")
}

fn spacing(text: &str) -> Result<(f64, f64), String> {
    let (between_rows, between_columns) = text.split_once(',').unwrap_or((text, text));
    Ok((positive(between_rows)?, positive(between_columns)?))
}

pub fn run(args: &Args) -> Result<()> {
    match args.precision {
        Precision::F64 => run_in::<f64>(args),
        Precision::F32 => run_in::<f32>(args),
    }
}

fn run_in<T: Float>(args: &Args) -> Result<()> {
    let mut run = TableRun::start(&args.table, None, &[&args.speed])?;
    run.overlay.contours = true;
    let input = run.read_raster(&args.speed, AtNoData::Infinity)?;
    let speed = input.get(Array::matrix::<T>)?;
    let (between_rows, between_columns) = match (args.spacing, &input.array.georeference) {
        (None, Some(georeference)) => {
            georeference.spacing().map_err(|cause| anyhow!("{}: {cause}; {SPACING_ADVICE}", input.name))?
        }
        (spacing, _) => spacing.unwrap_or((1.0, 1.0)),
    };
    let problem =
        Eikonal::new(speed.view(), args.source.iter().copied()).spacing(between_rows, between_columns);
    let problem = args.limit.sweeps.into_iter().fold(problem, Eikonal::max_sweeps);
    let problem = input.nodata().into_iter().fold(problem, Eikonal::nodata);
    let summary = settle(&mut run, &problem, speed.dim())?;
    run.finish(&format!("travel times through {}", input.name), &summary)
}
