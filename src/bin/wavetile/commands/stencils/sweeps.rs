//! What the commands that sweep share.

use anyhow::Result;
use serde_json::{Value, json};
use wavetile::{Problem, Settled};

use crate::commands::tables::{TableRun, check_equal};
use crate::formats::matrices::Element;

#[derive(clap::Args)]
pub struct LimitArgs {
    /// Stop after K sweeps at the latest, each a pass from one corner [default: no limit]
    #[arg(long, value_name = "K")]
    pub sweeps: Option<u64>,
}

/// Solves a problem that sweeps until nothing changes, and returns its summary.
pub fn settle<T: Element>(
    run: &mut TableRun,
    problem: &impl Problem<Cell = T, Solution = Settled<T>>,
    (rows, columns): (usize, usize),
) -> Result<Value> {
    let Settled { sweeps, converged, .. } = run.solve(problem, (rows, columns), |found, expected| {
        check_equal("the number of sweeps", found.sweeps, expected.sweeps)?;
        check_equal("converged", found.converged, expected.converged)
    })?;
    if !converged {
        run.session
            .note(format_args!("not converged after {}; raise --sweeps, or leave it out", counted(sweeps)));
    }
    Ok(json!({ "rows": rows, "columns": columns, "sweeps": sweeps, "converged": converged }))
}

pub fn counted(sweeps: u64) -> String {
    format!("{sweeps} sweep{}", if sweeps == 1 { "" } else { "s" })
}

/// Parses a spacing.
pub fn positive(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|&number: &f64| number > 0.0 && number.is_finite());
    number.ok_or_else(|| "expected a number above 0".into())
}
