//! `wavetile sor`: Poisson's equation by successive over-relaxation.

use std::path::PathBuf;

use anyhow::Result;
use wavetile::{Face, Relaxed, Sor};

use super::sweeps::{Numbers, counted, spacings, summary_of};
use crate::choice::{Choice, OrAuto, one_of};
use crate::commands::tables::{Precision, TableArgs, TableRun, check_equal};
use crate::formats::json;
use crate::formats::matrices::{Float, Volumes};
use crate::process::exit::{self, NotConverged};

const DETAILS: &str = "\
Solves -laplace(u) = F. The outer ring of U0 is the boundary, and never changes, but for the sides that --neumann \
names. A sweep visits the interior in place, a volume plane by plane, rows top to bottom and each row left to right:
  u[i, j] = (1 - W) u[i, j] + W (u[i-1, j] + u[i, j-1] + u[i, j+1] + u[i+1, j] + H^2 F[i, j]) / 4
A run stops when its error is within the tolerance, when rounding stalls it, or at a limit of 10,000 sweeps or \
more, as the grid needs. If it has not converged then, the exit code is 4.

Examples:
  wavetile sor data/plate.csv -o heat.npy --plot heat.png
  wavetile sor data/plate.csv --omega 1 --sweeps 100 -o gauss-seidel.csv";

/// `None` is every side.
const SIDES: &[Choice<Option<Face>>] = &[
    ("top", Some(Face::Top), "The first row"),
    ("bottom", Some(Face::Bottom), "The last row"),
    ("left", Some(Face::Left), "The first column"),
    ("right", Some(Face::Right), "The last column"),
    ("front", Some(Face::Front), "A volume's first plane"),
    ("back", Some(Face::Back), "A volume's last plane"),
    ("all", None, "Every side"),
];

#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// The boundary and the first guess: .npy, CSV, TSV or other text, PNG, TIFF or Matrix Market
    u0: PathBuf,

    /// The right-hand side, in the shape of U0 [default: 0]
    #[arg(long, value_name = "F")]
    rhs: Option<PathBuf>,

    /// Hold at their values in U0 the cells where this file, of the same shape, is not 0
    #[arg(long, value_name = "MASK")]
    fixed: Option<PathBuf>,

    /// Insulate these sides, with commas between them: their cells are swept too, and nothing flows across them
    #[arg(long, value_name = "SIDES", value_delimiter = ',', value_parser = one_of(SIDES))]
    neumann: Vec<Option<Face>>,

    /// The distance between neighbours, or one for each axis
    #[arg(long, value_name = "H", default_value = "1", value_parser = spacings, allow_hyphen_values = true)]
    spacing: Numbers,

    /// The factor, between 0 and 2; 1 is Gauss-Seidel, and auto is the best for the grid's shape and sides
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
    let paths = [Some(args.u0.as_path()), args.rhs.as_deref(), args.fixed.as_deref()];
    let mut run = TableRun::updating(&args.table, &Vec::from_iter(paths.into_iter().flatten()))?;
    run.reading = run.reading.with_volumes(Volumes::Thick);
    let u0 = run.read_matrix(&args.u0)?;
    let [rhs, fixed] =
        [&args.rhs, &args.fixed].map(|path| path.as_deref().map(|path| run.read_matrix(path)).transpose());
    let (rhs, fixed) = (rhs?, fixed?);
    run.georeference_like([&u0].into_iter().chain(&rhs));
    let start = u0.get(|array| array.shaped(array.matrix::<T>()?))?;
    let rhs = rhs.as_ref().map(|rhs| rhs.get(|array| array.shaped(array.matrix::<T>()?))).transpose()?;
    let fixed =
        fixed.as_ref().map(|mask| mask.get(|array| array.shaped(array.mask()?.into()))).transpose()?;
    let sides = args
        .neumann
        .iter()
        .flat_map(|side| side.as_ref().map_or(Face::all(start.ndim()), std::slice::from_ref));

    let problem = Sor::new(start.view()).spacings(&args.spacing.0).neumann(sides.copied());
    let problem = rhs.iter().map(|rhs| rhs.view()).fold(problem, Sor::rhs);
    let problem = fixed.iter().map(|mask| mask.view()).fold(problem, Sor::fixed);
    let problem = args.omega.into_iter().fold(problem, Sor::omega);
    let limit = if args.tolerance.is_some() { Sor::max_sweeps } else { Sor::sweeps };
    let problem = args.sweeps.into_iter().fold(problem, limit);
    let problem = args.tolerance.into_iter().fold(problem, Sor::tolerance);
    let Relaxed { sweeps, converged, stalled, residual, omega, .. } =
        run.solve(&problem, start.shape(), |found, expected| {
            check_equal("the number of sweeps", found.sweeps, expected.sweeps)?;
            check_equal("the residual", found.residual, expected.residual)?;
            check_equal("converged", found.converged, expected.converged)
        })?;

    let mut summary = summary_of(start.shape(), sweeps, converged);
    (summary["residual"], summary["omega"]) = (json::number(residual), omega.into());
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
    run.finish(&format!("{} after {}", u0.name, counted(sweeps)), &summary)?;
    if has_failed { Err(NotConverged.into()) } else { Ok(()) }
}
