//! `wavetile solve`: a recurrence of the user's own.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ndarray::Array1;
use serde_json::json;
use wavetile::Formula;

use super::tables::{Precision, TableArgs, TableRun, check_close};
use crate::formats::json;
use crate::formats::matrices::{Array, Element, Float, Purpose, SeriesArgs};

const DETAILS: &str = "\
In a rule:
  n, w, nw                 the cells (i-1, j), (i, j-1) and (i-1, j-1)
  i, j, inf, bound names   rows and columns count from 0
  + - * / ^                a power is a whole number from 1 to 16
  min max abs sqrt exp log
  < <= > >= == !=          true is 1 and false is 0
  if(test, a, b)
A rule has at most 1000 characters, 32 levels of nesting and 32 bound names. A cell that is NaN is an error.
With exp or log, --check allows a difference of 1e-9 (1e-3 in f32), absolute or relative.

Examples:
  wavetile solve 'n + w' --shape 11,11 --border 'j == 0'
  wavetile solve 'cost + min(n, w)' --grid cost=data/cost.csv \\
      --border 'if(j == 0, 0, inf)' -o table.npy
  wavetile solve '(x - y)^2 + min(n, w, nw)' --border 'if(i == j, 0, inf)' \\
      --rows x=data/pulses-steady.csv --columns y=data/pulses-uneven.csv";

#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// The expression for cell (i, j), in quotes
    #[arg(allow_hyphen_values = true)]
    rule: String,

    /// Bind NAME to the cell i, j of a matrix
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file)]
    grid: Vec<(String, PathBuf)>,

    /// Bind NAME to the element i of a series
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file)]
    rows: Vec<(String, PathBuf)>,

    /// Bind NAME to the element j of a series
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file)]
    columns: Vec<(String, PathBuf)>,

    /// Bind NAME to a number
    #[arg(long = "let", value_name = "NAME=NUMBER", value_parser = named_number)]
    numbers: Vec<(String, f64)>,

    /// The cells at i = -1 or j = -1. Along the top it may read w and --columns, and down the left n and --rows
    #[arg(long, value_name = "EXPR", default_value = "0", allow_hyphen_values = true)]
    border: String,

    /// The table's size, where the bound files leave it open
    #[arg(long, value_name = "ROWS,COLUMNS", value_parser = shape)]
    shape: Option<(usize, usize)>,

    #[command(flatten)]
    series: SeriesArgs,

    /// The type in which cells are computed and the table is written
    #[arg(long, value_enum, default_value = "f64")]
    precision: Precision,

    #[command(flatten)]
    table: TableArgs,
}

fn named_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) =
        text.split_once('=').filter(|(_, file)| !file.is_empty()).ok_or("expected NAME=FILE")?;
    Ok((name.trim().into(), file.into()))
}

fn named_number(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text
        .split_once('=')
        .and_then(|(name, number)| Some((name.trim().into(), number.trim().parse().ok()?)));
    parsed.ok_or("expected NAME=NUMBER, as in gap=1.5")
}

fn shape(text: &str) -> Result<(usize, usize), &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|&side| side > 0);
    let parsed = text.split_once(',').and_then(|(rows, columns)| side(rows).zip(side(columns)));
    parsed.ok_or("expected two whole numbers from 1, as in 300,400")
}

pub fn run(args: &Args) -> Result<()> {
    match args.precision {
        Precision::F64 => run_in::<f64>(args, 1e-9),
        Precision::F32 => run_in::<f32>(args, 1e-3),
    }
}

/// `tolerance` serves `--check`, for a rule with `exp` or `log`.
fn run_in<T: Float>(args: &Args, tolerance: f64) -> Result<()> {
    let bound = || args.grid.iter().chain(&args.rows).chain(&args.columns);
    let mut formula = Formula::<T>::new(&args.rule).border(&args.border);
    for (name, number) in &args.numbers {
        let fits = Element::to_f64(T::nearest(*number)).is_finite() == number.is_finite();
        ensure!(fits, "--let {name}={number:e} is too large for f32; use --precision f64");
        formula = formula.number(name, T::nearest(*number));
    }
    // With stand-ins for the files, a slip in the rule shows before they are read.
    let is_exact =
        bound().fold(formula.clone(), |rule, (name, _)| rule.number(name, T::zero())).is_exact()?;
    let tolerance = (!is_exact).then_some(tolerance);

    let mut run =
        TableRun::start(&args.table, None, &Vec::from_iter(bound().map(|(_, path)| path.as_path())))?;
    run.tolerance = tolerance;
    let grids = args.grid.iter().map(|(_, path)| run.read_matrix(path)).collect::<Result<Vec<_>>>()?;
    run.georeference_like(&grids);
    let matrices = grids.iter().map(|grid| grid.get(Array::matrix::<T>)).collect::<Result<Vec<_>>>()?;
    let read = |(_, path): &(_, PathBuf)| read_channel::<T>(&run, path, &args.series);
    let series = args.rows.iter().chain(&args.columns).map(read).collect::<Result<Vec<_>>>()?;
    for ((name, _), matrix) in args.grid.iter().zip(&matrices) {
        formula = formula.grid(name, matrix.view());
    }
    for (k, ((name, _), series)) in args.rows.iter().chain(&args.columns).zip(&series).enumerate() {
        let bind = if k < args.rows.len() { Formula::rows } else { Formula::columns };
        formula = bind(formula, name, series.view());
    }
    let formula = args.shape.into_iter().fold(formula, Formula::shape);

    let (rows, columns) = formula.dim()?;
    let filled = run.solve(&formula, (rows, columns), |found, expected| {
        check_close("the value", found.value, expected.value, tolerance)
    })?;
    let summary = json!({ "rows": rows, "columns": columns, "value": json::number(filled.value) });
    run.finish(&args.rule.split_whitespace().collect::<Vec<_>>().join(" "), &summary)
}

fn read_channel<T: Float>(run: &TableRun, path: &Path, args: &SeriesArgs) -> Result<Array1<T>> {
    let input = run.read(path, &run.args.read, Purpose::Series(args))?;
    let series = input.get(|array| array.series(args))?.samples;
    let (rows, columns) = series.dim();
    ensure!(
        rows == 1 || columns == 1,
        "{} is {rows} x {columns}, but --rows and --columns take one row or one column; pick one with --channels, or bind a matrix with --grid",
        input.name
    );
    Ok(series.into_owned().into_flat())
}
