//! What the commands that sweep share.

use anyhow::Result;
use ndarray::Dimension;
use serde_json::{Map, Value};
use wavetile::{Problem, Settled};

use crate::commands::tables::{TableRun, check_equal};
use crate::formats::matrices::Element;

#[derive(clap::Args)]
pub struct LimitArgs {
    /// Stop at the latest when the work comes to K passes over the grid [default: no limit]
    #[arg(long, value_name = "K")]
    pub sweeps: Option<u64>,
}

/// Those of one option, with commas between them.
#[derive(Clone)]
pub struct Numbers(pub Vec<f64>);

/// Solves a problem that sweeps until nothing changes.
pub fn settle<T: Element, D: Dimension>(
    run: &mut TableRun,
    problem: &impl Problem<Cell = T, Solution = Settled<T, D>>,
    shape: &[usize],
) -> Result<Settled<T, D>> {
    let settled = run.solve(problem, shape, |found, expected| {
        check_equal("the number of sweeps", found.sweeps, expected.sweeps)?;
        check_equal("converged", found.converged, expected.converged)?;
        let mut times = found.times.iter().zip(&expected.times);
        times.try_for_each(|(found, expected)| check_equal("a receiver's time", found, expected))?;
        found
            .rays
            .iter()
            .zip(&expected.rays)
            .try_for_each(|(found, expected)| check_equal("a ray", found, expected))
    })?;
    if !settled.converged {
        let sweeps = counted(settled.sweeps);
        run.session.note(format_args!("not converged after {sweeps}; raise --sweeps, or leave it out"));
    }
    Ok(settled)
}

/// The fields with which every summary begins.
pub fn summary_of(shape: &[usize], sweeps: u64, converged: bool) -> Value {
    let lengths = ["planes", "rows", "columns"][3 - shape.len()..]
        .iter()
        .zip(shape.iter().map(|&length| length.into()));
    let fields = lengths.chain([(&"sweeps", sweeps.into()), (&"converged", converged.into())]);
    Map::from_iter(fields.map(|(&name, value)| (name.to_owned(), value))).into()
}

pub fn counted(sweeps: u64) -> String {
    format!("{sweeps} sweep{}", if sweeps == 1 { "" } else { "s" })
}

pub fn spacings(text: &str) -> Result<Numbers, &'static str> {
    let positive =
        |text: &str| text.trim().parse().ok().filter(|&number: &f64| number > 0.0 && number.is_finite());
    let numbers = text.split(',').map(positive).collect::<Option<Vec<_>>>();
    numbers
        .filter(|numbers| numbers.len() <= 3)
        .map(Numbers)
        .ok_or("expected a number above 0, or one for each axis")
}
