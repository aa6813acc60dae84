//! `wavetile sor`: Poisson's equation by successive over-relaxation.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wavetile::{Relaxed, Sor};

use super::sweeps::{counted, positive};
use crate::choice::OrAuto;
use crate::commands::tables::{Precision, TableArgs, TableRun, check_equal};
use crate::formats::json;
use crate::formats::matrices::{Array, Float};
use crate::process::exit::{self, NotConverged};

const DETAILS: &str = "\
Solves -laplace(u) = F. The outer ring of U0 is the boundary, and never changes. A sweep visits the interior in \
place, rows top to bottom and each row left to right:
  u[i, j] = (1 - W) u[i, j] + W (u[i-1, j] + u[i, j-1] + u[i, j+1] + u[i+1, j] + H^2 F[i, j]) / 4
A run stops when its error is within the tolerance, when rounding stalls it, or after 10,000 sweeps or 20 times the \
longer side, whichever is more. If it has not converged then, the exit code is 4.

Examples:
  wavetile sor data/plate.csv -o heat.npy --plot heat.png
  wavetile sor data/plate.csv --omega 1 --sweeps 100 -o gauss-seidel.csv";

#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// The boundary and the first guess: .npy, CSV, TSV or other text, PNG, TIFF or Matrix Market
    u0: PathBuf,

    /// The right-hand side, in the shape of U0 [default: 0]
    #[arg(long, value_name = "F")]
    rhs: Option<PathBuf>,

    /// The distance between neighbours
    #[arg(long, value_name = "H", default_value = "1", value_parser = positive, allow_negative_numbers = true)]
    spacing: f64,

    /// The factor, between 0 and 2; 1 is Gauss-Seidel, and auto is the best for the rectangle
    #[arg(long, value_name = "W|auto", default_value = "auto", value_parser = omega, allow_negative_numbers = true)]
    omega: OrAuto<f64>,

    /// Run exactly K sweeps or, with --tolerance, at most K
    #[arg(long, value_name = "K")]
    sweeps: Option<u64>,

    /// The largest error, as a share of the solution's range [default: 1e-6, or 1e-3 if rounding stalls the run]
    #[arg(long, value_name = "T", value_parser = tolerance, allow_negative_numbers = true)]
    tolerance: Option<f64>,

    /// The type in which the grid is swept and written
    #[arg(long, value_enum, default_value = "f64")]
    precision: Precision,

    #[command(flatten)]
    table: TableArgs,
}

fn omega(text: &str) -> Result<Option<f64>, &'static str> {
    match text.parse() {
        Ok(factor) if 0.0 < factor && factor < 2.0 => Ok(Some(factor)),
        _ if text == "auto" => Ok(None),
        _ => Err("expected a number between 0 and 2, or auto"),
    }
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..f64::INFINITY).contains(share)).ok_or("expected a number from 0")
}

pub fn run(args: &Args) -> Result<()> {
    match args.precision {
        Precision::F64 => run_in::<f64>(args),
        Precision::F32 => run_in::<f32>(args),
    }
}

fn run_in<T: Float>(args: &Args) -> Result<()> {
    let paths: Vec<_> = [Some(args.u0.as_path()), args.rhs.as_deref()].into_iter().flatten().collect();
    let mut run = TableRun::updating(&args.table, &paths)?;
    let inputs = paths.iter().map(|path| run.read_matrix(path)).collect::<Result<Vec<_>>>()?;
    run.georeference_like(&inputs);
    let start = inputs[0].get(Array::matrix::<T>)?;
    let rhs = inputs.get(1).map(|rhs| rhs.get(Array::matrix::<T>)).transpose()?;

    let problem = Sor::new(start.view()).spacing(args.spacing);
    let problem = rhs.iter().map(|rhs| rhs.view()).fold(problem, Sor::rhs);
    let problem = args.omega.into_iter().fold(problem, Sor::omega);
    let limit = if args.tolerance.is_some() { Sor::max_sweeps } else { Sor::sweeps };
    let problem = args.sweeps.into_iter().fold(problem, limit);
    let problem = args.tolerance.into_iter().fold(problem, Sor::tolerance);
    let Relaxed { sweeps, converged, stalled, residual, omega, .. } =
        run.solve(&problem, start.dim(), |found, expected| {
            check_equal("the number of sweeps", found.sweeps, expected.sweeps)?;
            check_equal("the residual", found.residual, expected.residual)?;
            check_equal("converged", found.converged, expected.converged)
        })?;

    let summary = json!({
        "rows": start.nrows(),
        "columns": start.ncols(),
        "sweeps": sweeps,
        "converged": converged,
        "residual": json::number(residual),
        "omega": omega,
    });
    let has_failed = !converged && (args.sweeps.is_none() || args.tolerance.is_some());
    if has_failed {
        let remedy = match (stalled, args.precision) {
            (true, Precision::F32) => "rounding in f32 has stalled it; use --precision f64",
            (true, Precision::F64) => "rounding has stalled it; give a larger --tolerance",
            (false, _) if args.omega.is_some() => "use --omega auto, or raise --sweeps with a --tolerance",
            (false, _) => "raise --sweeps with a --tolerance",
        };
        exit::tell(format_args!("error: not converged after {}: {remedy}", counted(sweeps)));
    } else if !converged {
        run.session.note(format_args!("not converged after {}, as --sweeps asked", counted(sweeps)));
    }
    run.finish(&format!("{} after {}", inputs[0].name, counted(sweeps)), &summary)?;
    if has_failed { Err(NotConverged.into()) } else { Ok(()) }
}
