//! `--soft`, for `path` and `dtw`: soft-DTW's value, and the expected alignment as the table.

use anyhow::{Result, ensure};
use serde_json::json;
use wavetile::{Problem, Route, Trellis};

use super::route::Limits;
use super::tables::{TableRun, check_close};
use crate::formats::json;
use crate::formats::matrices::Float;
use crate::process::exit::CheckFailed;

/// Solves a `trellis` of one item, writes its files and prints its summary.
///
/// A trellis refuses no cell, so a value that is not finite is explained by the `hard` problem on the same input.
pub fn finish<T: Float>(
    mut run: TableRun,
    trellis: Trellis<T>,
    hard: &impl Problem<Solution = Route<T>>,
    limits: &Limits,
    channels: Option<usize>,
) -> Result<()> {
    // Back ends round exp and log in their own ways.
    let tolerance = Some(if size_of::<T>() == 4 { 1e-3 } else { 1e-6 });
    run.tolerance = tolerance;
    let (_, rows, columns) = trellis.gradient_shape();
    let trellis = limits.window.into_iter().fold(trellis, Trellis::window);
    let outcome = run.solve(&trellis, &[rows, columns], |found, expected| {
        check_close("the value", found.values[0], expected.values[0], tolerance)
    });
    let outcome = outcome.map(|found| found.values[0]);
    let is_doubtful =
        outcome.as_ref().map_or_else(|error| error.is::<CheckFailed>(), |value| !value.is_finite());
    let cheapest = is_doubtful.then(|| run.session.solve(|solver| solver.solve(hard)));
    let cheapest = cheapest.transpose().map_err(|error| run.blame(error))?;
    let value = outcome?;
    ensure!(
        cheapest.is_none_or(|cheapest| cheapest.value == value),
        "the soft value overflows: scale the numbers down, or bring --soft nearer to their size"
    );

    let mut summary = json!({ "rows": rows, "columns": columns, "value": json::number(value) });
    if let Some(channels) = channels {
        summary["channels"] = json!(channels);
    }
    run.finish("expected alignment", &summary)
}
