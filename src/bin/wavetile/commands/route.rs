//! What `path`, `dtw` and `frechet` share: their options, and how a route is checked and reported.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use wavetile::{Problem, Route};

use super::summary::{Format, print_summary};
use super::tables::{Outputs, Precision, TableArgs, check_equal, check_paths, matrix_path};
use crate::formats::json;
use crate::formats::matrices::{Float, MatrixPath};
use crate::session::{Session, SolveArgs};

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
    #[command(flatten)]
    pub table: TableArgs,

    /// Write the path as rows of i, j, counted from 0; with no path, an earlier FILE is emptied
    #[arg(long, value_name = "FILE", value_parser = matrix_path())]
    path: Option<MatrixPath>,

    /// The type in which cells are computed and the table is written
    #[arg(long, value_enum, default_value = "f64")]
    pub precision: Precision,

    /// The form of the summary
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,

    #[command(flatten)]
    solve: SolveArgs,
}

impl RouteArgs {
    pub fn start(&self, inputs: &[&Path]) -> Result<(Outputs, Session)> {
        Ok((Outputs::create(&self.table, self.path.as_ref(), inputs)?, Session::start(&self.solve)?))
    }

    /// Solves `problem`, writes its files and prints the summary.
    pub fn finish<T: Float>(
        &self,
        (mut outputs, session): (Outputs, Session),
        problem: &impl Problem<Cell = T, Solution = Route<T>>,
        (rows, columns): (usize, usize),
        channels: Option<usize>,
        limits: &Limits,
        title: &str,
    ) -> Result<()> {
        let route = outputs.solve(&session, problem, (rows, columns), compare)?;
        if self.path.is_some() && route.path.is_none() {
            session.note("there is no path");
        }
        outputs.commit(title, cells(&route))?;
        let mut summary = json!({ "rows": rows, "columns": columns, "value": json::number(route.value) });
        if let Some(channels) = channels {
            summary["channels"] = json!(channels);
        }
        if limits.subsequence {
            (summary["start"], summary["end"]) = (json!(route.start), json!(route.end));
        }
        print_summary(self.format, &summary)?;
        session.finish();
        Ok(())
    }
}

fn cells<T>(route: &Route<T>) -> &[(usize, usize)] {
    route.path.as_deref().unwrap_or_default()
}

fn compare<T: Float>(found: &Route<T>, expected: &Route<T>) -> Result<()> {
    check_equal("the value", found.value, expected.value)?;
    check_equal("the start", found.start, expected.start)?;
    check_equal("the end", found.end, expected.end)?;
    check_paths(cells(found), cells(expected))
}
