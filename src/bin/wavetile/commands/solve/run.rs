//! Binding a rule's names to files, and solving one table or all pairs.

use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use serde_json::json;
use wavetile::{AllPairs, Filled, Formula, Steps};

use super::args::{Args, NamedFile};
use crate::commands::all_pairs::{Pairs, SetFile};
use crate::commands::tables::{Precision, check_close, check_equal, check_paths};
use crate::formats::json;
use crate::formats::matrices::{Array, Element, Float, Input, Letters, Purpose, ReadArgs};
use crate::process::exit::UsageError;

pub fn run(args: &Args) -> Result<()> {
    if let Some(name) = args.letters.iter().find(|&name| args.series().all(|(bound, _)| bound != name)) {
        bail!(UsageError(format!(
            "--letters takes names that --rows or --columns bind, and `{name}` is none"
        )));
    }
    match args.route.precision {
        Precision::F64 => run_in::<f64>(args, 1e-9),
        Precision::F32 => run_in::<f32>(args, 1e-3),
    }
}

/// `tolerance` serves `--check`, for a rule that is not exact.
fn run_in<T: Float>(args: &Args, tolerance: f64) -> Result<()> {
    let formula = unbound::<T>(args)?;
    // With stand-ins for the files, a slip in the rule shows before they are read.
    let empty = Array2::zeros((0, 1));
    let stand_ins = std::iter::repeat(empty.view());
    let is_exact = bind(formula.clone(), args, stand_ins.clone(), stand_ins).is_exact()?;
    let solve = if args.pairs.all_pairs { all_pairs } else { one_table };
    solve(args, formula, (!is_exact).then_some(tolerance))
}

/// The formula with all but its files.
fn unbound<'a, T: Float>(args: &Args) -> Result<Formula<'a, T>> {
    let fitting = |option: &str, number: f64| {
        let fits = Element::to_f64(T::nearest(number)).is_finite() == number.is_finite();
        ensure!(fits, "{option}{number:e} is too large for f32; use --precision f64");
        Ok(T::nearest(number))
    };
    let mut formula = Formula::new(&args.rule).border(&args.border);
    for (name, number) in &args.numbers {
        formula = formula.number(name, fitting(&format!("--let {name}="), *number)?);
    }
    if let Some(outside) = args.outside {
        formula = formula.outside(fitting("--outside ", outside)?);
    }
    let formula = args.window.into_iter().fold(formula, Formula::window);
    let formula = if args.route.writes_path() { formula.with_path() } else { formula };
    Ok(args.best.into_iter().fold(formula, Formula::best))
}

/// `series` are those of the rows, and then those of the columns.
fn bind<'a, T: Float>(
    mut formula: Formula<'a, T>,
    args: &Args,
    grids: impl Iterator<Item = ArrayView2<'a, T>>,
    series: impl Iterator<Item = ArrayView2<'a, T>>,
) -> Formula<'a, T> {
    for ((name, _), grid) in args.grid.iter().zip(grids) {
        formula = formula.grid(name, grid);
    }
    for (at, ((name, _), series)) in args.series().zip(series).enumerate() {
        formula =
            if at < args.rows.len() { formula.rows(name, series) } else { formula.columns(name, series) };
    }
    formula
}

/// The options for reading a file that is bound to `names`.
fn reading(args: &Args, names: &[&String]) -> ReadArgs {
    let is_text = names.iter().any(|name| args.letters.contains(name));
    args.route.table.read.with_letters(if is_text { Letters::Always } else { Letters::WithoutNumbers })
}

fn one_table<T: Float>(args: &Args, formula: Formula<T>, tolerance: Option<f64>) -> Result<()> {
    let paths = Vec::from_iter(args.grid.iter().chain(args.series()).map(|(_, path)| path.as_path()));
    let mut run = args.route.start(&paths)?;
    run.tolerance = tolerance;
    let grids = args.grid.iter().map(|(_, path)| run.read_matrix(path)).collect::<Result<Vec<_>>>()?;
    run.georeference_like(&grids);
    let matrices = grids.iter().map(|grid| grid.get(Array::matrix::<T>)).collect::<Result<Vec<_>>>()?;
    let read =
        |(name, path): &NamedFile| run.read(path, &reading(args, &[name]), Purpose::Series(&args.series));
    let inputs = args.series().map(read).collect::<Result<Vec<_>>>()?;
    let series = matched_series::<T>(&inputs, args)?;

    let formula =
        bind(formula, args, matrices.iter().map(|grid| grid.view()), series.iter().map(|one| one.view()));
    let formula = args.shape.into_iter().fold(formula, Formula::shape);
    let (rows, columns) = formula.dim().map_err(|error| run.blame(error.into()))?;
    let filled =
        run.solve(&formula, &[rows, columns], |found, expected| compare(found, expected, tolerance))?;

    let mut summary = json!({ "rows": rows, "columns": columns, "value": json::number(filled.value) });
    if let Some((row, column)) = filled.best {
        (summary["row"], summary["column"]) = (json!(row), json!(column));
    }
    if filled.path.is_none() {
        args.route.note_no_path(&run, None);
    }
    run.overlay.paths.extend(filled.path);
    run.finish(&args.rule.split_whitespace().collect::<Vec<_>>().join(" "), &summary)
}

/// The samples of `inputs`. Those with the same number of channels have them in the order of the first.
fn matched_series<'a, T: Float>(inputs: &'a [Input], args: &Args) -> Result<Vec<CowArray<'a, T, Ix2>>> {
    // One row is a series of one channel, unless an option says what its columns are.
    let turns_rows = args.series.time_axis.is_none() && args.series.channels.is_empty();
    let mut all = Vec::new();
    for input in inputs {
        let mut series = input.get(|array| array.series::<T>(&args.series))?;
        if turns_rows {
            series.turn_single_step();
        }
        all.push(series);
    }
    for at in 1..all.len() {
        let (earlier, [series, ..]) = all.split_at_mut(at) else { break };
        let channels = series.samples.ncols();
        if let Some(first) =
            earlier.iter().position(|other| channels > 1 && other.samples.ncols() == channels)
        {
            let both = || format!("{} and {}", inputs[first].name, inputs[at].name);
            earlier[first].match_channels(series).with_context(both)?;
        }
    }
    Ok(all.into_iter().map(|series| series.samples).collect())
}

/// Under a `tolerance`, rounding may settle a near tie either way, so places are not compared.
fn compare<T: Float>(found: &Filled<T>, expected: &Filled<T>, tolerance: Option<f64>) -> Result<()> {
    check_close("the value", found.value, expected.value, tolerance)?;
    if tolerance.is_none() {
        check_equal("the best cell", found.best, expected.best)?;
        check_paths("the path", found.path.as_deref(), expected.path.as_deref())?;
    }
    Ok(())
}

fn all_pairs<T: Float>(args: &Args, formula: Formula<T>, tolerance: Option<f64>) -> Result<()> {
    let ([(x_name, x_path)], [(y_name, y_path)]) = (&args.rows[..], &args.columns[..]) else {
        bail!(UsageError("--all-pairs takes one --rows and one --columns, each a set of series".into()));
    };
    // Opening a named pipe to compare it would wait for a writer, and lose what it holds.
    let is_one_file = x_path == y_path
        || x_path.is_file() && y_path.is_file() && same_file::is_same_file(x_path, y_path).unwrap_or(false);
    let paths = [x_path.as_path(), y_path.as_path()];
    let mut run = args.route.start(if is_one_file { &paths[..1] } else { &paths })?;
    run.tolerance = tolerance;
    let read =
        |path, names: &[_]| SetFile::read(path, &args.pairs, &reading(args, names), &args.series, &run);
    let (x, y) = match is_one_file {
        true => (read(x_path, &[x_name, y_name])?, None),
        false => (read(x_path, &[x_name])?, Some(read(y_path, &[y_name])?)),
    };
    let problem = match &y {
        Some(y) => AllPairs::formula(formula, (x_name, x.series()), (y_name, y.series())),
        None => AllPairs::formula_within(formula, [x_name, y_name], x.series()),
    };
    Pairs { x: &x, y: y.as_ref().unwrap_or(&x), args: &args.pairs }.finish(run, problem, Steps::default())
}
