//! `wavetile path`: the cheapest monotone path through a cost matrix.

use std::path::PathBuf;

use anyhow::Result;
use ndarray::{Axis, CowArray};
use wavetile::{CheapestPath, Trellis};

use super::route::{self, Limits, RouteArgs};
use super::soft;
use super::tables::Precision;
use crate::formats::matrices::{Array, AtNoData, Float};

const DETAILS: &str = "\
The path runs from the first cell to the last, by default moving east, south or south-east:
  D[i, j] = COST[i, j] + min(D[i-1, j-1], D[i, j-1], D[i-1, j])
Costs may be negative, and inf or no-data forbids a cell. With no path the value is inf.
Tracing back, ties prefer the diagonal, then west, then north.

Examples:
  wavetile path data/cost.csv
  wavetile path data/cost.csv -o table.npy --path path.csv --plot table.png
  wavetile path data/cost.csv --steps symmetric2 --window 25%
  wavetile path data/cost.csv --soft 0.5 --plot alignment.png";

#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// The cost of each cell: .npy, CSV, TSV or other text, PNG, TIFF or Matrix Market; `-` is standard input
    cost: PathBuf,

    #[command(flatten)]
    limits: Limits,

    #[command(flatten)]
    route: RouteArgs,
}

pub fn run(args: &Args) -> Result<()> {
    args.limits.validate()?;
    match args.route.precision {
        Precision::F64 => run_in::<f64>(args),
        Precision::F32 => run_in::<f32>(args),
    }
}

fn run_in<T: Float>(Args { cost, limits, route }: &Args) -> Result<()> {
    let mut run = route.start(&[cost])?;
    let input =
        run.read_raster(cost, if limits.soft.is_some() { AtNoData::Value } else { AtNoData::Infinity })?;
    let cost = input.get(Array::matrix::<T>)?;

    let problem = CheapestPath::new(cost.view()).steps(limits.steps);
    let problem = limits.window.into_iter().fold(problem, CheapestPath::window);
    let problem = input.nodata().into_iter().fold(problem, CheapestPath::nodata);
    if let Some(gamma) = limits.soft {
        let mut open = CowArray::from(cost.view());
        if let Some(nodata) = input.nodata() {
            open.zip_mut_with(&nodata, |cost, &is_forbidden| {
                *cost = if is_forbidden { T::infinity() } else { *cost }
            });
        }
        let trellis = Trellis::soft_path(open.view().insert_axis(Axis(0)), gamma);
        return soft::finish(run, trellis, &problem, limits, None);
    }
    let problem = if limits.subsequence { problem.subsequence() } else { problem };
    let problem = if route.wants_path() { problem.with_path() } else { problem };
    let found = run.solve(&problem, cost.shape(), route::compare)?;
    if found.end.is_none() {
        route.note_no_path(&run, limits.obstacle(cost.dim()));
    }
    let title = format!("cheapest cost through {}", input.name);
    route::finish(run, found, cost.dim(), None, limits, &title)
}
