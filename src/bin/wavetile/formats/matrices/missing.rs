//! Missing samples, which are NaN until they are dropped or filled in.

use anyhow::{Context, Result, ensure};
use ndarray::{Array2, ArrayView2, ArrayViewMut1, Axis};

use super::element::{Element, Float};

pub const MISSING_ADVICE: &str = "give --missing drop or --missing interpolate";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Missing {
    /// Leave out each time step that lacks a sample
    Drop,
    /// Draw a straight line between the samples on either side; at an end, repeat the nearest
    Interpolate,
}

impl Missing {
    /// `series`, which has a row for each time step, with no NaN left.
    pub fn repair<T: Float>(self, series: ArrayView2<T>) -> Result<Array2<T>> {
        match self {
            Self::Drop => {
                let is_whole = |&step: &usize| !series.row(step).iter().any(|sample| sample.is_nan());
                let steps = Vec::from_iter((0..series.nrows()).filter(is_whole));
                ensure!(!steps.is_empty(), "every time step lacks a sample");
                Ok(series.select(Axis(0), &steps))
            }
            Self::Interpolate => {
                let mut series = series.to_owned();
                for (at, channel) in series.columns_mut().into_iter().enumerate() {
                    interpolate(channel)
                        .with_context(|| format!("channel {at} (counted from 0) has no samples"))?;
                }
                Ok(series)
            }
        }
    }
}

/// Gives `None` if every sample is missing.
fn interpolate<T: Float>(mut samples: ArrayViewMut1<T>) -> Option<()> {
    let known = Vec::from_iter((0..samples.len()).filter(|&step| !samples[step].is_nan()));
    let (first, last) = (*known.first()?, *known.last()?);
    for step in (0..first).chain(last + 1..samples.len()) {
        samples[step] = samples[step.clamp(first, last)];
    }
    for &[before, after] in known.array_windows() {
        let [from, to] = [before, after].map(|step| Element::to_f64(samples[step]));
        for step in before + 1..after {
            samples[step] = T::nearest(from + (to - from) / (after - before) as f64 * (step - before) as f64);
        }
    }
    Some(())
}
