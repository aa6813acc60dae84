//! `wavetile dtw` and `wavetile frechet`: distances between two series, or between all pairs of two sets.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wavetile::{AllPairs, Cost, Dtw, Frechet};

use super::all_pairs::{self, PairArgs, Set};
use super::route::{Limits, RouteArgs};
use super::tables::Precision;
use crate::choice::{Choice, one_of};
use crate::formats::matrices::{Float, Purpose, ReadArgs, SeriesArgs};
use crate::plot::Trace;

const DTW_DETAILS: &str = "\
X runs down the rows and Y along the columns; the matrix of costs is never built:
  D[i, j] = cost(X[i], Y[j]) + min(D[i-1, j-1], D[i, j-1], D[i-1, j])
The value is the plain sum, as in aeon: dtaidistance and tslearn print its square root.
--window R is tslearn's sakoe_chiba_radius=R and dtaidistance's window=R+1.
--subsequence matches all of X to a stretch of Y.

Examples:
  wavetile dtw data/pulses-steady.csv data/pulses-uneven.csv \\
      --path path.csv --plot warp.png
  wavetile dtw data/pulses-steady.csv data/pulses-uneven.csv --window 50 \\
      --format json
  wavetile dtw data/shapes-test.tsv data/shapes-train.tsv --all-pairs \\
      --label-column 0";

pub const FRECHET_DETAILS: &str = "\
X runs down the rows and Y along the columns. Points are Euclidean, with a column for each coordinate:
  F[i, j] = max(|X[i] - Y[j]|, min(F[i-1, j-1], F[i, j-1], F[i-1, j]))

Examples:
  wavetile frechet data/pulses-steady.csv data/pulses-uneven.csv \\
      --path path.csv
  wavetile frechet data/shapes-test.tsv data/shapes-train.tsv --all-pairs \\
      --label-column 0 -o distances.csv";

const COSTS: &[Choice<Cost>] = &[
    ("squared", Cost::Squared, "The squared differences, summed over the channels"),
    ("euclidean", Cost::Euclidean, "The root of that sum; with one channel, the absolute difference"),
];

#[derive(clap::Args)]
#[command(after_help = DTW_DETAILS, mut_arg("subsequence", |arg| arg.conflicts_with("all_pairs")))]
pub struct DtwArgs {
    /// The cost of matching two samples
    #[arg(long, default_value = "squared", value_parser = one_of(COSTS))]
    cost: Cost,

    #[command(flatten)]
    limits: Limits,

    #[command(flatten)]
    common: Args,
}

#[derive(clap::Args)]
pub struct Args {
    /// A series, with a row for each time step and a column for each channel: .npy, CSV or other text; `-` is
    /// standard input
    x: PathBuf,

    /// The series to compare it with
    y: PathBuf,

    #[command(flatten)]
    series: SeriesArgs,

    #[command(flatten)]
    pairs: PairArgs,

    #[command(flatten)]
    route: RouteArgs,
}

#[derive(Clone, Copy)]
enum Distance {
    Dtw(Cost),
    Frechet,
}

pub fn dtw(args: &DtwArgs) -> Result<()> {
    args.common.run(Distance::Dtw(args.cost), &args.limits)
}

pub fn frechet(args: &Args) -> Result<()> {
    args.run(Distance::Frechet, &Limits::default())
}

impl Args {
    fn run(&self, distance: Distance, limits: &Limits) -> Result<()> {
        let run = match (self.pairs.all_pairs, self.route.precision) {
            (false, Precision::F64) => Self::one_pair::<f64>,
            (false, Precision::F32) => Self::one_pair::<f32>,
            (true, Precision::F64) => Self::all_pairs::<f64>,
            (true, Precision::F32) => Self::all_pairs::<f32>,
        };
        run(self, distance, limits)
    }

    /// X and Y, each with the options for reading it.
    fn inputs(&self) -> [(&Path, ReadArgs); 2] {
        let [x, y] = self.route.table.read.for_each_of_two();
        [(&self.x, x), (&self.y, y)]
    }

    fn one_pair<T: Float>(&self, distance: Distance, limits: &Limits) -> Result<()> {
        let mut run = self.route.start(&[&self.x, &self.y])?;
        let [first, second] = self.inputs();
        let read = |(path, args)| run.read(path, &args, Purpose::Series(&self.series));
        let (first, second) = (read(first)?, read(second)?);
        let [x, y] = [&first, &second].map(|input| input.get(|array| array.series::<T>(&self.series)));
        let (x, mut y) = (x?, y?);
        x.match_channels(&mut y).with_context(|| format!("{} and {}", first.name, second.name))?;
        let (x, y) = (x.samples, y.samples);
        let (shape, channels, with_path) = ((x.nrows(), y.nrows()), Some(x.ncols()), self.route.wants_path());
        let traces = || [Trace::new(&first.name, x.view()), Trace::new(&second.name, y.view())];
        run.overlay.traces = run.args.plot.is_some().then(traces);
        match distance {
            Distance::Dtw(cost) => {
                let problem = Dtw::new(x.view(), y.view()).cost(cost);
                let problem = limits.window.into_iter().fold(problem, Dtw::window);
                let problem = if limits.subsequence { problem.subsequence() } else { problem };
                let problem = if with_path { problem.with_path() } else { problem };
                self.route.finish(run, &problem, shape, channels, limits, "cheapest cost of warping")
            }
            Distance::Frechet => {
                let problem = Frechet::new(x.view(), y.view());
                let problem = if with_path { problem.with_path() } else { problem };
                self.route.finish(run, &problem, shape, channels, limits, "Fréchet distance so far")
            }
        }
    }

    fn all_pairs<T: Float>(&self, distance: Distance, limits: &Limits) -> Result<()> {
        let run = self.route.start(&[&self.x, &self.y])?;
        let [x, y] = self.inputs();
        let read = |(path, args)| Set::<T>::read(path, &self.pairs, &args, self.series.missing, &run);
        let (x, y) = (read(x)?, read(y)?);
        let problem = match distance {
            Distance::Dtw(cost) => AllPairs::dtw(x.series.view(), y.series.view(), cost),
            Distance::Frechet => AllPairs::frechet(x.series.view(), y.series.view()),
        };
        let problem = limits.window.into_iter().fold(problem.padded(), AllPairs::window);
        all_pairs::finish(run, &problem, [&x, &y])
    }
}
