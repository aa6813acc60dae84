//! The options of `wavetile solve`.

use std::path::{Path, PathBuf};

use wavetile::{Extreme, Window};

use crate::choice::{Choice, one_of};
use crate::commands::all_pairs::PairArgs;
use crate::commands::route::RouteArgs;
use crate::formats::matrices::SeriesArgs;
use crate::session::JobArgs;

const DETAILS: &str = "\
In a rule:
  n, w, nw                 the cells (i-1, j), (i, j-1) and (i-1, j-1)
  i, j, inf, bound names   rows and columns count from 0
  x[i-1], y[j+1, 2]        another sample of a series, or 0 outside it; its channel 2
  'A'                      a letter's code point
  + - * / ^                a power is a whole number from 1 to 16
  min max abs sqrt exp log logaddexp
  sum(expression)          adds over the channels
  < <= > >= == !=          true is 1 and false is 0
  if(test, a, b)
  E = ...; F = ...; ...    statements, of which the last is the cell
  E, E.n, E.w, E.nw        a statement in this cell and in its neighbours
A rule has at most 1000 characters, 32 levels of nesting, 32 bound names and 8 states. A cell that is NaN is an error.
With exp, log or logaddexp, --check allows a difference of 1e-9 (1e-3 in f32), absolute or relative.

Examples:
  wavetile solve 'n + w' --shape 11,11 --border 'j == 0'
  wavetile solve 'cost + min(n, w)' --grid cost=data/cost.csv \\
      --border 'if(j == 0, 0, inf)' -o table.npy
  wavetile solve '(x - y)^2 + min(n, w, nw)' --border 'if(i == j, 0, inf)' \\
      --rows x=data/pulses-steady.csv --columns y=data/pulses-uneven.csv \\
      --window 10% --path path.csv
  wavetile solve 'max(0, nw + if(a == b, 2, -1), n - 2, w - 2)' --best max \\
      --rows a=data/protein-queries.fa --columns b=data/proteins.fa \\
      --all-pairs --top 2";

const EXTREMES: &[Choice<Extreme>] =
    &[("min", Extreme::Min, "The least cell"), ("max", Extreme::Max, "The greatest cell")];

pub type NamedFile = (String, PathBuf);

#[derive(clap::Args)]
#[command(after_help = DETAILS)]
#[command(mut_arg("all_pairs", |arg| arg.conflicts_with_all(["grid", "shape"]).help(
    "Take one --rows and one --columns as sets of series, lines or records. List the nearest neighbour of each, or \
     write all values to -o. With one file for both, no series is its own neighbour"
)))]
pub struct Args {
    /// The expression for cell (i, j), in quotes, after any statements
    #[arg(allow_hyphen_values = true)]
    pub(super) rule: String,

    /// Bind NAME to the cell i, j of a matrix
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file)]
    pub(super) grid: Vec<NamedFile>,

    /// Bind NAME to the sample i of a series, or the letter i of FASTA, FASTQ or a text without numbers
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file)]
    pub(super) rows: Vec<NamedFile>,

    /// Bind NAME to the sample or the letter j
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file)]
    pub(super) columns: Vec<NamedFile>,

    /// Read the files of these names as plain text, even if they hold numbers
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub(super) letters: Vec<String>,

    /// Bind NAME to a number
    #[arg(long = "let", value_name = "NAME=NUMBER", value_parser = named_number)]
    pub(super) numbers: Vec<(String, f64)>,

    /// The cells at i = -1 or j = -1, after a statement for any state that differs. Along the top it may read w and
    /// --columns, and down the left n and --rows
    #[arg(long, value_name = "EXPR", default_value = "0", allow_hyphen_values = true)]
    pub(super) border: String,

    /// The table's size, where the bound files leave it open
    #[arg(long, value_name = "ROWS,COLUMNS", value_parser = shape)]
    pub(super) shape: Option<(usize, usize)>,

    /// Fill only the cells within R of the diagonal, as dtw does; `10%` is a tenth of the longer side
    #[arg(long, value_name = "R")]
    pub(super) window: Option<Window>,

    /// What the cells outside the window hold [default: inf for a rule that takes the min of its neighbours, -inf
    /// for the max, else 0]
    #[arg(long, value_name = "NUMBER", requires = "window", allow_hyphen_values = true)]
    pub(super) outside: Option<f64>,

    /// Report this cell, with its `row` and `column`, and not the last one
    #[arg(long, value_parser = one_of(EXTREMES))]
    pub(super) best: Option<Extreme>,

    #[command(flatten)]
    pub(super) series: SeriesArgs,

    #[command(flatten)]
    pub(super) pairs: PairArgs,

    #[command(flatten)]
    pub(super) route: RouteArgs,

    /// Share --all-pairs among the ranks that mpirun or srun has started; rank 0 writes the results
    #[arg(long, requires = "all_pairs", help_heading = "Long jobs")]
    mpi: bool,
}

impl Args {
    pub fn job(&self) -> (JobArgs, Vec<&Path>) {
        (JobArgs::with_mpi(self.mpi), self.series().map(|(_, path)| path.as_path()).collect())
    }

    /// The files of the rows, and then those of the columns.
    pub(super) fn series(&self) -> impl Iterator<Item = &NamedFile> {
        self.rows.iter().chain(&self.columns)
    }
}

fn named_file(text: &str) -> Result<NamedFile, &'static str> {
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
