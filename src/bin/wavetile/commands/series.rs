//! `wavetile dtw` and `wavetile frechet`: distances between two series, or between all pairs of one or two sets.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ndarray::{ArrayView2, Axis};
use wavetile::{AllPairs, Cost, Dtw, Frechet, Route, Trellis};

use super::all_pairs::{PairArgs, Pairs, SetFile};
use super::route::{self, Limits, RouteArgs};
use super::soft;
use super::tables::{Precision, TableRun};
use crate::choice::{Choice, one_of};
use crate::formats::matrices::{Float, Input, Purpose, ReadArgs, Series, SeriesArgs};
use crate::plot::Trace;
use crate::process::exit::UsageError;
use crate::session::JobArgs;

const DTW_DETAILS: &str = "\
X runs down the rows and Y along the columns; the matrix of costs is never built. With the default steps:
  D[i, j] = cost(X[i], Y[j]) + min(D[i-1, j-1], D[i, j-1], D[i-1, j])
The value is the plain sum, as in aeon: dtaidistance and tslearn print its square root.
--cost euclidean --steps symmetric2 gives dtw-python's defaults.
--window R is tslearn's sakoe_chiba_radius=R and dtaidistance's window=R+1.
--subsequence matches all of X to a stretch of Y.

Examples:
  wavetile dtw data/pulses-steady.csv data/pulses-uneven.csv \\
      --path path.csv --plot warp.png
  wavetile dtw data/take-1.csv data/take-2.csv --cost cosine \\
      --steps symmetric2 --window 10% --format json
  wavetile dtw data/pulses-steady.csv data/pulses-uneven.csv \\
      --soft 0.1 --plot alignment.png
  wavetile dtw data/beat.csv data/heartbeats.csv --subsequence --top 5
  wavetile dtw data/shapes-test.tsv data/shapes-train.tsv --all-pairs \\
      --label-column 0
  wavetile dtw data/gestures-train.ts --all-pairs --top 3 -o distances.npy";

pub const FRECHET_DETAILS: &str = "\
X runs down the rows and Y along the columns. Points have a column for each coordinate:
  F[i, j] = max(cost(X[i], Y[j]), min(F[i-1, j-1], F[i, j-1], F[i-1, j]))

Examples:
  wavetile frechet data/pulses-steady.csv data/pulses-uneven.csv \\
      --path path.csv
  wavetile frechet data/walk-1.csv data/walk-2.csv --cost haversine
  wavetile frechet data/shapes-test.tsv data/shapes-train.tsv --all-pairs \\
      --label-column 0 -o distances.csv";

const COSTS: &[Choice<Cost>] = &[
    ("squared", Cost::Squared, "The squared differences, summed over the channels"),
    ("euclidean", Cost::Euclidean, "The root of that sum; with one channel, the absolute difference"),
    ("manhattan", Cost::Manhattan, "The absolute differences, summed over the channels"),
    ("cosine", Cost::Cosine, "1 less the cosine of the angle between the samples; 1 if either is all zeros"),
    ("haversine", Cost::Haversine, "Metres over the Earth, from latitude and longitude in degrees"),
];

/// A plot of two series is not worth a table of more cells than this, unless that is written anyway.
const MAX_PLOT_CELLS: usize = 1 << 28;

#[derive(clap::Args)]
#[command(after_help = DTW_DETAILS, mut_arg("subsequence", |arg| arg.group("ranked")))]
#[command(mut_arg("top", |arg| arg.help(
    "List the K nearest neighbours of each series, or the K best subsequences that do not overlap"
)))]
#[command(mut_arg("soft", |arg| arg.conflicts_with_all(["all_pairs", "z_normalize", "top"])))]
pub struct DtwArgs {
    #[command(flatten)]
    limits: Limits,

    #[command(flatten)]
    pub common: Args,
}

#[derive(clap::Args)]
pub struct Args {
    /// A series, with a row for each time step and a column for each channel: .npy, CSV or other text; `-` is
    /// standard input
    x: PathBuf,

    /// The series to compare it with. Under --all-pairs without Y, each series of X is compared with the others
    #[arg(required_unless_present = "all_pairs")]
    y: Option<PathBuf>,

    /// The cost of matching two samples [default: squared for dtw, euclidean for frechet]
    #[arg(long, value_parser = one_of(COSTS))]
    cost: Option<Cost>,

    /// Scale each channel of each whole series to mean 0 and standard deviation 1
    #[arg(long)]
    z_normalize: bool,

    #[command(flatten)]
    series: SeriesArgs,

    #[command(flatten)]
    pairs: PairArgs,

    #[command(flatten)]
    route: RouteArgs,

    #[command(flatten)]
    job: JobArgs,
}

#[derive(Clone, Copy, PartialEq)]
enum Distance {
    Dtw,
    Frechet,
}

pub fn dtw(args: &DtwArgs) -> Result<()> {
    args.limits.validate()?;
    let cost = args.common.cost(Distance::Dtw);
    ensure!(
        args.limits.soft.is_none() || cost == Cost::Squared,
        UsageError(format!(
            "--soft takes only squared costs, and not --cost {cost}; `path --soft` takes a matrix of any"
        ))
    );
    args.common.run(Distance::Dtw, &args.limits)
}

pub fn frechet(args: &Args) -> Result<()> {
    args.run(Distance::Frechet, &Limits::default())
}

impl Args {
    pub fn job(&self) -> (JobArgs, Vec<&Path>) {
        (self.job.clone(), self.inputs().map(|(path, _)| path).collect())
    }

    fn run(&self, distance: Distance, limits: &Limits) -> Result<()> {
        let has_table = self.route.table.output.is_some() && !self.pairs.all_pairs;
        if let Some(option) = self.job.reason().filter(|_| has_table || limits.soft.is_some()) {
            bail!(UsageError(format!(
                "{option} serves a pair's value and its --path, but neither -o nor --soft"
            )));
        }
        let solve = match (self.pairs.all_pairs, self.route.precision) {
            (false, Precision::F64) => Self::one_pair::<f64>,
            (false, Precision::F32) => Self::one_pair::<f32>,
            (true, Precision::F64) => Self::all_pairs::<f64>,
            (true, Precision::F32) => Self::all_pairs::<f32>,
        };
        solve(self, self.route.start(&Vec::from_iter(self.inputs().map(|(path, _)| path)))?, distance, limits)
    }

    /// X and any Y, each with the options for reading it.
    fn inputs(&self) -> impl Iterator<Item = (&Path, ReadArgs)> {
        std::iter::once(self.x.as_path())
            .chain(self.y.as_deref())
            .zip(self.route.table.read.for_each_of_two())
    }

    fn cost(&self, distance: Distance) -> Cost {
        self.cost.unwrap_or(if distance == Distance::Dtw { Cost::Squared } else { Cost::Euclidean })
    }

    fn one_pair<T: Float>(&self, mut run: TableRun, distance: Distance, limits: &Limits) -> Result<()> {
        let reading = SeriesArgs { is_track: self.cost == Some(Cost::Haversine), ..self.series.clone() };
        let read = |(path, args)| run.read(path, &args, Purpose::Series(&reading));
        let inputs = self.inputs().map(read).collect::<Result<Vec<_>>>()?;
        let (first, second) = (&inputs[0], &inputs[1]);
        let (x, mut y) = (self.series_in::<T>(first, &reading)?, self.series_in(second, &reading)?);
        x.match_channels(&mut y).with_context(|| format!("{} and {}", first.name, second.name))?;
        let (x, y) = (x.samples.view(), y.samples.view());

        let shape = (x.nrows(), y.nrows());
        let trace = |input: &Input, samples, shown| Trace::new(&input.name, samples, shown, self.z_normalize);
        let traces = |columns| {
            self.route.table.plot.is_some().then(|| [trace(first, x, 0..shape.0), trace(second, y, columns)])
        };
        if let Some(gamma) = limits.soft {
            run.overlay.traces = traces(0..shape.1);
            let trellis = Trellis::soft_dtw(x.insert_axis(Axis(0)), y.insert_axis(Axis(0)), gamma);
            return soft::finish(run, trellis, &Dtw::new(x, y), limits, Some(x.ncols()));
        }
        let is_small = run.args.output.is_some() || shape.0.saturating_mul(shape.1) <= MAX_PLOT_CELLS;
        run.plots_table = is_small && !limits.subsequence;
        let route = self.solve(&mut run, x, y, distance, limits)?;
        if route.end.is_none() {
            self.route.note_no_path(&run, limits.obstacle(shape));
        }
        run.overlay.traces = traces(around(&route, shape.1));
        let title =
            if distance == Distance::Dtw { "cheapest cost of warping" } else { "Fréchet distance so far" };
        match self.pairs.top {
            Some(wanted) => route::finish_matches(run, route.matches, wanted.get(), title),
            None => route::finish(run, route, shape, Some(x.ncols()), limits, title),
        }
    }

    fn series_in<'a, T: Float>(&self, input: &'a Input, reading: &SeriesArgs) -> Result<Series<'a, T>> {
        input.get(|array| {
            let series = array.series(reading)?;
            ensure!(
                self.cost.is_some() || !series.has_coordinates(),
                "is headed as latitude and longitude, and degrees are not coordinates in a plane; give --cost \
                 haversine for metres, or name another --cost to compare the numbers as they are"
            );
            Ok(series)
        })
    }

    fn solve<T: Float>(
        &self,
        run: &mut TableRun,
        x: ArrayView2<T>,
        y: ArrayView2<T>,
        distance: Distance,
        limits: &Limits,
    ) -> Result<Route<T>> {
        let (shape, cost, with_path) = ((x.nrows(), y.nrows()), self.cost(distance), self.route.wants_path());
        match distance {
            Distance::Dtw => {
                let problem = Dtw::new(x.view(), y.view()).cost(cost).steps(limits.steps);
                let problem = limits.window.into_iter().fold(problem, Dtw::window);
                let problem = if limits.subsequence { problem.subsequence() } else { problem };
                let problem = self.pairs.top.into_iter().map(usize::from).fold(problem, Dtw::top);
                let problem = if self.z_normalize { problem.z_normalize() } else { problem };
                run.solve(
                    &if with_path { problem.with_path() } else { problem },
                    &[shape.0, shape.1],
                    route::compare,
                )
            }
            Distance::Frechet => {
                let problem = Frechet::new(x.view(), y.view()).cost(cost);
                let problem = if self.z_normalize { problem.z_normalize() } else { problem };
                run.solve(
                    &if with_path { problem.with_path() } else { problem },
                    &[shape.0, shape.1],
                    route::compare,
                )
            }
        }
    }

    fn all_pairs<T: Float>(&self, run: TableRun, distance: Distance, limits: &Limits) -> Result<()> {
        let read = |(path, args)| SetFile::<T>::read(path, &self.pairs, &args, &self.series, &run);
        let files = self.inputs().map(read).collect::<Result<Vec<_>>>()?;
        let (x, y, cost) = (&files[0], &files[files.len() - 1], self.cost(distance));
        ensure!(
            x.set.channels() == y.set.channels(),
            "the sets differ in their numbers of channels: {}, and {}; pick some with --channels, or give \
             --time-axis 1 if an array has its channels before its time steps",
            x.describe(),
            y.describe()
        );
        let problem = match (distance, self.y.is_some()) {
            (Distance::Dtw, true) => AllPairs::dtw(x.series(), y.series(), cost).steps(limits.steps),
            (Distance::Dtw, false) => AllPairs::dtw_within(x.series(), cost).steps(limits.steps),
            (Distance::Frechet, true) => AllPairs::frechet(x.series(), y.series()).cost(cost),
            (Distance::Frechet, false) => AllPairs::frechet_within(x.series()).cost(cost),
        };
        let problem = limits.window.into_iter().fold(problem, AllPairs::window);
        let problem = if self.z_normalize { problem.z_normalize() } else { problem };
        Pairs { x, y, args: &self.pairs }.finish(run, problem, limits.steps)
    }
}

/// The columns of a route, with half as many again on either side.
fn around<T>(route: &Route<T>, columns: usize) -> Range<usize> {
    let Some((start, end)) = route.start.zip(route.end) else { return 0..columns };
    let margin = (end + 1 - start).div_ceil(2);
    start.saturating_sub(margin)..columns.min(end + 1 + margin)
}
