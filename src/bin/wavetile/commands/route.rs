//! What `path`, `dtw` and `frechet` share: their options, and how a route is checked and reported.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use wavetile::{Problem, Route};

use super::tables::{Precision, TableArgs, TableRun, check_equal, check_paths};
use crate::formats::json;
use crate::formats::matrices::{Float, matrix_path};

/// Which paths are allowed.
#[derive(clap::Args, Default)]
pub struct Limits {
    /// Keep within R cells of the diagonal (a Sakoe-Chiba band), widened as needed to reach the last cell
    #[arg(long, value_name = "R", conflicts_with = "subsequence")]
    pub window: Option<usize>,

    /// Let the path start and end in any column, and report those as `start` and `end`
    #[arg(long)]
    pub subsequence: bool,
}

#[derive(clap::Args)]
pub struct RouteArgs {
    /// Write the path as rows of i, j, counted from 0; with no path, an earlier FILE is emptied
    #[arg(long, value_name = "FILE", value_parser = matrix_path())]
    path: Option<PathBuf>,

    /// The type in which cells are computed and the table is written
    #[arg(long, value_enum, default_value = "f64")]
    pub precision: Precision,

    #[command(flatten)]
    pub table: TableArgs,
}

impl RouteArgs {
    pub fn start(&self, inputs: &[&Path]) -> Result<TableRun<'_>> {
        TableRun::start(&self.table, self.path.as_deref(), inputs)
    }

    pub fn wants_path(&self) -> bool {
        self.path.is_some() || self.table.plot.is_some()
    }

    /// Solves `problem`, writes its files and prints the summary.
    pub fn finish<T: Float>(
        &self,
        mut run: TableRun,
        problem: &impl Problem<Cell = T, Solution = Route<T>>,
        (rows, columns): (usize, usize),
        channels: Option<usize>,
        limits: &Limits,
        title: &str,
    ) -> Result<()> {
        let route = run.solve(problem, (rows, columns), compare)?;
        if self.path.is_some() && route.path.is_none() {
            run.session.note("there is no path");
        }
        let mut summary = json!({ "rows": rows, "columns": columns, "value": json::number(route.value) });
        if let Some(channels) = channels {
            summary["channels"] = json!(channels);
        }
        if limits.subsequence {
            (summary["start"], summary["end"]) = (json!(route.start), json!(route.end));
        }
        run.overlay.path = route.path.unwrap_or_default();
        run.finish(title, &summary)
    }
}

fn compare<T: Float>(found: &Route<T>, expected: &Route<T>) -> Result<()> {
    check_equal("the value", found.value, expected.value)?;
    check_equal("the start", found.start, expected.start)?;
    check_equal("the end", found.end, expected.end)?;
    check_paths(found.path.as_deref().unwrap_or_default(), expected.path.as_deref().unwrap_or_default())
}
