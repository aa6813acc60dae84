//! An array as a set of series: the rows of a table, the first axis of three, or the series of a stack.

use std::io;

use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array2, ArrayView2, ArrayView3, Axis, CowArray, Ix2, ShapeBuilder, s};

use super::annotations::Stack;
use super::array::Array;
use super::element::Float;
use super::missing::{MISSING_ADVICE, Missing};
use super::series::SeriesArgs;
use crate::process::printable::quoted;

/// Series with the same channels, without their padding.
pub struct Set<T> {
    /// The series, one below another.
    samples: Array2<T>,
    stack: Stack,
    pub labels: Option<Vec<String>>,
}

impl Array {
    pub fn set<T: Float>(&self, label_column: Option<usize>, args: &SeriesArgs) -> Result<Set<T>> {
        if self.is_table() {
            ensure!(
                args.time_axis != Some(0),
                "has 2 axes, so each row is a series and --time-axis 0 does not fit; transpose it if each column is one"
            );
            let (rows, labels) = self.records::<T>(label_column)?;
            let series = rows.outer_iter().map(|row| row.insert_axis(Axis(1)));
            return Ok(Set { labels, ..Set::gather(series, 1, args, ("row", &[]))? });
        }
        let labels = self.text.as_ref().map(|text| text.labels.clone()).filter(|labels| !labels.is_empty());
        ensure!(labels.is_some() || label_column.is_none(), "has no columns for --label-column to pick from");
        let set = match (self.stack(), &self.shape[..]) {
            (Some(stack), _) => {
                let (all, args) = (self.matrix::<T>()?, self.heeded(args));
                Set::gather(stack.split(all.view()), all.ncols(), args, ("series", &stack.lines))?
            }
            (None, &[count, rows, columns]) => self.set_of_three_axes([count, rows, columns], args)?,
            _ => bail!("a set of series has 2 or 3 axes, but this array's shape is {:?}", self.shape),
        };
        Ok(Set { labels, ..set })
    }

    /// Whether a set has a series in each row, and so may have a column of labels.
    pub fn is_table(&self) -> bool {
        self.shape.len() == 2 && self.stack().is_none()
    }

    fn stack(&self) -> Option<&Stack> {
        self.text.as_ref()?.stack.as_ref()
    }

    fn set_of_three_axes<T: Float>(&self, shape: [usize; 3], args: &SeriesArgs) -> Result<Set<T>> {
        let [count, rows, columns] = shape;
        ensure!(
            args.time_axis.is_some() || rows >= columns,
            "has the shape {shape:?}, which is more channels than time steps; give --time-axis 1 if the axes are \
             series, channels and time steps, or --time-axis 0 if they are series, time steps and channels"
        );
        let flat = self.convert::<T>((count, rows * columns))?;
        let elements = flat.as_slice_memory_order().context("the array is not contiguous")?;
        let all = ArrayView3::from_shape(shape.set_f(self.column_major), elements)?;
        let all = if args.time_axis == Some(1) { all.permuted_axes([0, 2, 1]) } else { all };
        Set::gather(all.outer_iter(), all.dim().2, args, ("series", &[]))
    }
}

impl<T: Float> Set<T> {
    /// Copies `all`, which have `count` channels. Messages call each a `noun`, and give its line if there are `lines`.
    fn gather<'a>(
        all: impl Iterator<Item = ArrayView2<'a, T>>,
        count: usize,
        args: &SeriesArgs,
        (noun, lines): (&str, &[usize]),
    ) -> Result<Self> {
        let channels = channel_numbers(&args.channels, count)?;
        let (mut samples, mut stack) = (Vec::new(), Stack::default());
        for (at, series) in all.enumerate() {
            let name = || match lines.get(at) {
                Some(line) => format!("{noun} {at} (counted from 0), on line {line},"),
                None => format!("{noun} {at} (counted from 0)"),
            };
            let picked = (!args.channels.is_empty()).then(|| series.select(Axis(1), &channels));
            let series = picked.as_ref().map_or(series.view(), |picked| picked.view());
            let series = without_nan(series, args.missing, (count > 1).then_some(&channels), name)?;
            samples.try_reserve(series.len()).map_err(io::Error::from)?;
            samples.extend(&series);
            stack.ends.push(samples.len() / channels.len());
        }
        let samples = Array2::from_shape_vec((samples.len() / channels.len(), channels.len()), samples)?;
        Ok(Self { samples, stack, labels: None })
    }

    /// Each series, with a row for each time step.
    pub fn iter(&self) -> impl Iterator<Item = ArrayView2<'_, T>> {
        self.stack.split(self.samples.view())
    }

    pub fn count(&self) -> usize {
        self.stack.ends.len()
    }

    pub fn channels(&self) -> usize {
        self.samples.ncols()
    }
}

/// The channels that `--channels` picks of `count`. A set's channels have no names.
fn channel_numbers(names: &[String], count: usize) -> Result<Vec<usize>> {
    let number = |name: &String| {
        name.trim().parse().ok().filter(|&channel| channel < count).with_context(|| {
            format!(
                "has no channel {} for --channels: its channels go by number, up to {}",
                quoted(name),
                count - 1
            )
        })
    };
    if names.is_empty() { Ok((0..count).collect()) } else { names.iter().map(number).collect() }
}

/// `series` without its padding, and with its gaps repaired. `channels` are their numbers in the file, if it has several.
fn without_nan<'a, T: Float>(
    series: ArrayView2<'a, T>,
    missing: Option<Missing>,
    channels: Option<&Vec<usize>>,
    name: impl Fn() -> String,
) -> Result<CowArray<'a, T, Ix2>> {
    let last = series.outer_iter().rposition(|step| step.iter().any(|sample| !sample.is_nan()));
    let series = series.slice_move(s![..=last.with_context(|| format!("{} has no samples", name()))?, ..]);
    let Some(gap) = series.iter().position(|sample| sample.is_nan()) else { return Ok(series.into()) };
    let Some(missing) = missing else {
        let channel = channels.map(|channels| format!(" of channel {}", channels[gap % series.ncols()]));
        let (step, channel) = (gap / series.ncols(), channel.unwrap_or_default());
        bail!("sample {step}{channel} of {} is NaN; {MISSING_ADVICE}", name());
    };
    Ok(missing.repair(series).with_context(|| format!("{} cannot be repaired", name()))?.into())
}
