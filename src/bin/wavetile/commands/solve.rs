//! `wavetile solve`: a recurrence of the user's own.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ndarray::{ArrayView1, ArrayView2};
use serde_json::json;
use wavetile::Formula;

use super::tables::{CommonArgs, Input, Outputs, Precision, TableRun, check_close};
use crate::formats::json;
use crate::formats::matrices::{Element, Float, Purpose, SeriesArgs};
use crate::process::exit::UsageError;
use crate::process::files::is_standard_stream;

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
    common: CommonArgs,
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
    let mut paths: Vec<&Path> = Vec::new();
    for (_, path) in bound() {
        paths.extend((!paths.contains(&&**path)).then_some(&**path));
    }
    let piped = bound().filter(|(_, path)| is_standard_stream(path)).count();
    ensure!(piped <= 1, UsageError("only one name can be bound to standard input".into()));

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

    let table = &args.common.table;
    let mut run = TableRun::start(&args.common, Outputs::create(table, None, &paths)?.within(tolerance))?;
    let read = |(k, (_, path)): (_, &(_, PathBuf))| match k < args.grid.len() {
        true => run.read(path),
        false => Input::read(path, &table.read, Purpose::Series(&args.series), &run.session),
    };
    let inputs = bound().enumerate().map(read).collect::<Result<Vec<_>>>()?;
    let (grids, series) = inputs.split_at(args.grid.len());
    run.outputs.georeference_like(grids);
    let arrays = grids
        .iter()
        .map(Input::matrix::<T>)
        .chain(series.iter().map(|input| Ok(input.series(&args.series)?.samples)));
    let arrays = arrays.collect::<Result<Vec<_>>>()?;
    for (k, ((name, _), (input, array))) in bound().zip(inputs.iter().zip(&arrays)).enumerate() {
        formula = match k.checked_sub(args.grid.len()) {
            None => formula.grid(name, array.view()),
            Some(k) if k < args.rows.len() => formula.rows(name, one_channel(input, array.view())?),
            Some(_) => formula.columns(name, one_channel(input, array.view())?),
        };
    }
    let formula = args.shape.into_iter().fold(formula, Formula::shape);

    let (rows, columns) = formula.dim()?;
    let filled = run.outputs.solve(&run.session, &formula, (rows, columns), |found, expected| {
        check_close("the value", found.value, expected.value, tolerance)
    })?;
    let summary = json!({ "rows": rows, "columns": columns, "value": json::number(filled.value) });
    run.finish(&args.rule.split_whitespace().collect::<Vec<_>>().join(" "), &summary)
}

fn one_channel<'a, T>(input: &Input, series: ArrayView2<'a, T>) -> Result<ArrayView1<'a, T>> {
    let (rows, columns) = series.dim();
    ensure!(
        rows == 1 || columns == 1,
        "{} is {rows} x {columns}, but --rows and --columns take one row or one column; pick one with --channels, or bind a matrix with --grid",
        input.name
    );
    Ok(series.index_axis_move(ndarray::Axis(usize::from(columns == 1)), 0))
}
