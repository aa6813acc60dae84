//! `wavetile path`: the cheapest monotone path through a cost matrix.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wavetile::{CheapestPath, Route};

use super::Format;
use super::tables::{
    Input, Outputs, Precision, TableArgs, check_equal, check_paths, matrix_path, print_summary,
};
use crate::json;
use crate::matrices::{Float, MatrixPath};
use crate::session::{Session, SolveArgs};

const DETAILS: &str = "\
The path runs from the first cell to the last, moving east, south or south-east:
  D[i, j] = COST[i, j] + min(D[i-1, j-1], D[i, j-1], D[i-1, j])
Costs may be negative, and inf forbids a cell. With no path the value is inf.
Tracing back, ties prefer the diagonal, then west, then north.";

#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// The cost of each cell: .npy, CSV, TSV or other text, PNG, TIFF or Matrix Market; `-` is standard input
    cost: PathBuf,

    #[command(flatten)]
    table: TableArgs,

    /// Write the path as rows of i, j, counted from 0; no file is written if there is no path
    #[arg(long, value_name = "FILE", value_parser = matrix_path())]
    path: Option<MatrixPath>,

    /// The type in which costs are summed and the table is written
    #[arg(long, value_enum, default_value = "f64")]
    precision: Precision,

    /// The form of the summary
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    solve: SolveArgs,
}

pub fn run(args: &Args) -> Result<()> {
    match args.precision {
        Precision::F64 => run_in::<f64>(args),
        Precision::F32 => run_in::<f32>(args),
    }
}

fn run_in<T: Float>(args: &Args) -> Result<()> {
    let mut outputs = Outputs::create(&args.table, args.path.as_ref())?;
    let session = Session::start(&args.solve)?;
    let input = Input::read(&args.cost, &session)?;
    let cost = input.matrix::<T>()?;

    let problem = CheapestPath::new(cost.view());
    let problem = if outputs.want_path() { problem.with_path() } else { problem };
    let route = outputs.solve(&session, &problem, cost.dim(), compare).map_err(|error| input.blame(error))?;

    if args.path.is_some() && route.path.is_none() {
        session.note("there is no path, so no path file was written");
    }
    outputs.commit(&format!("cheapest cost through {}", input.name), cells(&route))?;
    let summary =
        json!({ "rows": cost.nrows(), "columns": cost.ncols(), "value": json::number(route.value) });
    print_summary(args.format, &summary)?;
    session.finish();
    Ok(())
}

fn cells<T>(route: &Route<T>) -> &[(usize, usize)] {
    route.path.as_deref().unwrap_or_default()
}

fn compare<T: Float>(found: &Route<T>, expected: &Route<T>) -> Result<()> {
    check_equal("the value", found.value, expected.value)?;
    check_paths(cells(found), cells(expected))
}
