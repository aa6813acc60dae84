//! What `path`, `dtw` and `frechet` share: their options, and how a route is checked and reported.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use wavetile::{Match, Route, Steps, Window};

use super::summary::print_list;
use super::tables::{Precision, TableArgs, TableRun, check_equal, check_paths};
use crate::choice::{Choice, one_of};
use crate::formats::json;
use crate::formats::matrices::{Float, matrix_path};
use crate::process::exit::UsageError;

const STEPS: &[Choice<Steps>] = &[
    ("symmetric1", Steps::Symmetric1, "East, south or south-east"),
    ("symmetric2", Steps::Symmetric2, "The same, with a diagonal step costing double; dtw-python's default"),
    ("asymmetric", Steps::Asymmetric, "One row down, and 0, 1 or 2 columns on"),
    ("symmetricP1", Steps::SymmetricP1, "As symmetric2, with a slope between 1/2 and 2"),
    ("monotonic", Steps::Monotonic, "One row down, and 0 or 1 columns on, as in speech alignment"),
];

/// Which paths are allowed.
#[derive(clap::Args, Default)]
pub struct Limits {
    /// The steps that a path may take. All but symmetric1 add the cost per step, `normalized`
    #[arg(long, value_name = "PATTERN", default_value = "symmetric1", value_parser = one_of(STEPS))]
    pub steps: Steps,

    /// Keep within R cells of the diagonal (a Sakoe-Chiba band), widened as needed to reach the last cell; `10%` is
    /// a tenth of the longer side
    #[arg(long, value_name = "R", conflicts_with = "subsequence")]
    pub window: Option<Window>,

    /// Let the path start and end in any column, and report those as `start` and `end`
    #[arg(long)]
    pub subsequence: bool,

    /// Soft-DTW: weigh every path by exp(-cost / GAMMA). The table is then the expected alignment, each cell's share
    /// of the paths
    #[arg(long, value_name = "GAMMA", value_parser = parse_gamma, conflicts_with_all = ["subsequence", "path"])]
    pub soft: Option<f64>,
}

fn parse_gamma(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|gamma: &f64| gamma.is_finite() && *gamma > 0.0)
        .ok_or("expected a number above 0")
}

impl Limits {
    pub fn validate(&self) -> Result<()> {
        ensure!(
            self.soft.is_none() || self.steps == Steps::Symmetric1,
            UsageError(format!("--soft takes only the steps symmetric1, and not --steps {}", self.steps))
        );
        Ok(())
    }

    /// Why no path crosses a grid of this shape, whatever its costs.
    pub fn obstacle(&self, (rows, columns): (usize, usize)) -> Option<String> {
        self.steps.obstacle(rows, columns, self.subsequence)
    }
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

    pub fn writes_path(&self) -> bool {
        self.path.is_some()
    }

    pub fn wants_path(&self) -> bool {
        self.writes_path() || self.table.plot.is_some()
    }

    /// Tells the user that there is no path, if a `reason` is known or a file was to hold it.
    pub fn note_no_path(&self, run: &TableRun, reason: Option<String>) {
        match reason {
            Some(reason) => run.session.note(format_args!("there is no path: {reason}")),
            None if self.writes_path() => run.session.note("there is no path"),
            None => {}
        }
    }
}

/// Writes the files of a route through a grid of `shape`, and prints its summary.
pub fn finish<T: Float>(
    mut run: TableRun,
    route: Route<T>,
    (rows, columns): (usize, usize),
    channels: Option<usize>,
    limits: &Limits,
    title: &str,
) -> Result<()> {
    let mut summary = json!({ "rows": rows, "columns": columns });
    add_values(&mut summary, route.value, route.normalized);
    if let Some(channels) = channels {
        summary["channels"] = json!(channels);
    }
    if limits.subsequence {
        (summary["start"], summary["end"]) = (json!(route.start), json!(route.end));
    }
    run.overlay.paths.extend(route.path);
    run.finish(title, &summary)
}

/// Writes the files of `matches`, of which `wanted` were asked for, and lists them.
pub fn finish_matches<T: Float>(
    mut run: TableRun,
    mut matches: Vec<Match<T>>,
    wanted: usize,
    title: &str,
) -> Result<()> {
    run.overlay.paths.extend(matches.iter_mut().filter_map(|found| found.path.take()));
    let (format, session) = (run.args.format, run.commit(title)?);
    let line = |(found, rank): (&Match<T>, usize)| {
        let mut line = json!({ "rank": rank, "start": found.start, "end": found.end });
        add_values(&mut line, found.value, found.normalized);
        line
    };
    print_list(format, matches.iter().zip(1..).map(line))?;
    if (1..wanted).contains(&matches.len()) {
        session.note(format_args!("the columns leave room for only {} of {wanted} matches", matches.len()));
    }
    session.finish();
    Ok(())
}

fn add_values<T: Float>(fields: &mut Value, value: T, normalized: Option<T>) {
    fields["value"] = json::number(value);
    if let Some(normalized) = normalized {
        fields["normalized"] = json::number(normalized);
    }
}

pub fn compare<T: Float>(found: &Route<T>, expected: &Route<T>) -> Result<()> {
    check_equal("the value", found.value, expected.value)?;
    check_equal("the normalized value", found.normalized, expected.normalized)?;
    check_equal("the start", found.start, expected.start)?;
    check_equal("the end", found.end, expected.end)?;
    check_paths("the path", found.path.as_deref(), expected.path.as_deref())?;
    for ((found, expected), rank) in found.matches.iter().zip(&expected.matches).zip(1..) {
        let fields = |one: &Match<T>| (one.start..=one.end, one.value, one.normalized);
        check_equal(&format!("match {rank}"), fields(found), fields(expected))?;
        check_paths(&format!("match {rank}'s path"), found.path.as_deref(), expected.path.as_deref())?;
    }
    check_equal("the number of matches", found.matches.len(), expected.matches.len())
}

#[cfg(test)]
mod tests {
    use wavetile::{Backend, Dtw, Solver};

    use super::*;

    #[test]
    fn a_check_covers_every_match() {
        let problem = Dtw::new(&[1.0, 5.0][..], &[1.0, 5.0, 2.0, 5.0][..]).steps(Steps::Monotonic);
        let solver = Solver::new(Backend::Reference).unwrap();
        let expected = solver.solve(&problem.subsequence().top(2).with_path()).unwrap();
        let fault = |spoil: fn(&mut Route<f64>)| {
            let mut found = expected.clone();
            spoil(&mut found);
            compare(&found, &expected).unwrap_err().to_string()
        };
        assert!(fault(|route| route.normalized = None).contains("the normalized value"));
        assert!(fault(|route| route.matches[1].start = 3).contains("match 2 is (3..=3, 1.0, Some(0.5))"));
        assert!(fault(|route| route.matches[1].path = None).contains("match 2's path"));
        assert!(fault(|route| route.matches.truncate(1)).contains("the number of matches"));
    }
}
