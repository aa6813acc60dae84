//! The commands that sweep a grid again and again, and what they share.

pub mod eikonal;
pub mod reconstruct;
pub mod sor;

use anyhow::Result;
use serde_json::{Value, json};
use wavetile::{Problem, Settled};

use super::Format;
use super::tables::{Outputs, TableArgs, check_equal, print_summary};
use crate::formats::matrices::Element;
use crate::session::{Session, SolveArgs};

#[derive(clap::Args)]
struct CommonArgs {
    #[command(flatten)]
    table: TableArgs,

    /// The form of the summary
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    solve: SolveArgs,
}

#[derive(clap::Args)]
struct LimitArgs {
    /// Stop after K sweeps at the latest, each a pass from one corner [default: no limit]
    #[arg(long, value_name = "K")]
    sweeps: Option<u64>,
}

impl LimitArgs {
    fn most(&self) -> u64 {
        self.sweeps.unwrap_or(u64::MAX)
    }
}

/// One run of such a command.
struct Run {
    outputs: Outputs,
    session: Session,
    format: Format,
}

impl Run {
    fn start(args: &CommonArgs, outputs: Outputs) -> Result<Self> {
        Ok(Self { outputs, session: Session::start(&args.solve)?, format: args.format })
    }

    /// Solves a problem that sweeps until nothing changes, and returns its summary.
    fn settle<T: Element>(
        &mut self,
        problem: &impl Problem<Cell = T, Solution = Settled<T>>,
        (rows, columns): (usize, usize),
    ) -> Result<Value> {
        let Settled { sweeps, converged, .. } =
            self.outputs.solve(&self.session, problem, (rows, columns), |found, expected| {
                check_equal("the number of sweeps", found.sweeps, expected.sweeps)?;
                check_equal("converged", found.converged, expected.converged)
            })?;
        if !converged {
            self.session.note(format_args!(
                "not converged after {}; raise --sweeps, or leave it out",
                counted(sweeps)
            ));
        }
        Ok(json!({ "rows": rows, "columns": columns, "sweeps": sweeps, "converged": converged }))
    }

    fn finish(self, title: &str, summary: &Value) -> Result<()> {
        self.outputs.commit(title, &[])?;
        print_summary(self.format, summary)?;
        self.session.finish();
        Ok(())
    }
}

fn counted(sweeps: u64) -> String {
    format!("{sweeps} sweep{}", if sweeps == 1 { "" } else { "s" })
}

/// Parses a spacing.
fn positive(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|&number: &f64| number > 0.0 && number.is_finite());
    number.ok_or_else(|| "expected a number above 0".into())
}
