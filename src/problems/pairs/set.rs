//! Sets of series, as the caller has them and as a rule takes them.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayView3, Axis, CowArray, Ix2, Ix3, s};

use crate::error::{Error, Result};
use crate::grid::{GpuStream, GpuView, Input, SERIES_ALIGNMENT, try_array};
use crate::problems::dtw::Measure;
use crate::problems::number::Real;
use crate::problems::series::Series;
use crate::runtime::SolveContext;

/// Borrowed series, all with the same channels:
///
/// - a 2-D view, with a series of one channel in each row;
/// - a 3-D view, whose axes are series, time steps and channels; or
/// - any number of [`Series`], of any lengths, from a vector or an iterator.
///
/// Views may have any layout, and lie on a GPU.
#[derive(Clone, Debug)]
pub struct SeriesSet<'a, T>(Source<'a, T>);

#[derive(Clone, Debug)]
enum Source<'a, T> {
    Stack(Input<'a, T, Ix3>),
    List(Vec<Series<'a, T>>),
}

macro_rules! set_from {
    ($($source:ty: |$series:ident| $stack:expr;)+) => {$(
        impl<'a, T> From<$source> for SeriesSet<'a, T> {
            fn from($series: $source) -> Self {
                Self(Source::Stack($stack.into()))
            }
        }
    )+};
}
set_from! {
    Input<'a, T, Ix3>: |series| series;
    ArrayView3<'a, T>: |series| series;
    GpuView<'a, T, Ix3>: |series| series;
    Input<'a, T>: |series| series.insert_axis(Axis(2));
    ArrayView2<'a, T>: |series| series.insert_axis(Axis(2));
    GpuView<'a, T>: |series| series.insert_axis(Axis(2));
}

impl<'a, T> From<Vec<Series<'a, T>>> for SeriesSet<'a, T> {
    fn from(series: Vec<Series<'a, T>>) -> Self {
        Self(Source::List(series))
    }
}

impl<'a, T, S: Into<Series<'a, T>>> FromIterator<S> for SeriesSet<'a, T> {
    fn from_iter<I: IntoIterator<Item = S>>(series: I) -> Self {
        Self(Source::List(series.into_iter().map(Into::into).collect()))
    }
}

impl<T: Real> SeriesSet<'_, T> {
    pub(super) fn streams(&self) -> Vec<Option<GpuStream>> {
        match &self.0 {
            Source::Stack(stack) => vec![stack.stream()],
            Source::List(list) => list.iter().map(|series| series.0.stream()).collect(),
        }
    }

    /// How many every series has.
    pub(super) fn channels(&self, input: &'static str) -> Result<usize> {
        let (count, (steps, channels)) = match &self.0 {
            Source::Stack(stack) => (stack.dim().0, (stack.dim().1, stack.dim().2)),
            Source::List(list) => (list.len(), list.first().map_or((0, 0), |first| first.0.dim())),
        };
        if let Source::List(list) = &self.0
            && let Some((k, Series(odd))) =
                list.iter().enumerate().find(|(_, one)| one.0.ncols() != channels || one.0.nrows() == 0)
        {
            return Err(Error::invalid(match odd.nrows() {
                0 => format!("series {k} of {input} is empty"),
                _ => format!(
                    "in {input}, series 0 has {channels} channels, and series {k} has {}",
                    odd.ncols()
                ),
            }));
        }
        match count * steps * channels {
            0 => Err(Error::invalid(format!(
                "{input} is empty: it has {count} series, of {steps} time steps and {channels} channels"
            ))),
            _ => Ok(channels),
        }
    }

    /// Calls `read` with the series, on the host.
    fn on_host<R>(
        &self,
        context: &SolveContext<'_>,
        read: impl FnOnce(Vec<ArrayView2<'_, T>>) -> Result<R>,
    ) -> Result<R> {
        match self.0 {
            Source::Stack(Input::Host(stack)) => read(stack.into_outer_iter().collect()),
            Source::Stack(stack) => {
                let (count, steps, channels) = stack.dim();
                let copy = try_array::<T>((channels * steps, count))?;
                let mut copy = copy.into_shape_with_order((channels, steps, count)).expect("the same cells");
                for (channel, mut plane) in copy.outer_iter_mut().enumerate() {
                    plane.assign(&context.to_host(stack.t().item(channel))?);
                }
                read(copy.t().into_outer_iter().collect())
            }
            Source::List(ref list) => {
                let copies: Vec<CowArray<T, Ix2>> =
                    list.iter().map(|series| context.to_host(series.0)).collect::<Result<_>>()?;
                read(copies.iter().map(|copy| copy.view()).collect())
            }
        }
    }
}

/// Series one after another, each with at least one sample, and none that is not finite.
pub(super) struct Set<T> {
    /// Samples by channels, which lie channel by channel.
    pub samples: Array2<T>,
    pub series: Vec<Range<usize>>,
    pub starts: Vec<usize>,
}

impl<T: Real> Set<T> {
    /// Drops the padding, if `padded`, and prepares each series for the `measure`.
    pub fn new(
        context: &SolveContext<'_>,
        (input, set): (&'static str, &SeriesSet<'_, T>),
        padded: bool,
        measure: Measure,
    ) -> Result<Self> {
        let channels = measure.channels(set.channels(input)?)?;
        set.on_host(context, |given| {
            let (mut series, mut end) = (Vec::new(), 0_usize);
            for samples in &given {
                let is_padding =
                    |&step: &usize| padded && samples.row(step).iter().all(|sample| sample.is_nan());
                let start = end.next_multiple_of(SERIES_ALIGNMENT);
                end = start + samples.nrows() - (1..samples.nrows()).rev().take_while(is_padding).count();
                series.push(start..end);
            }
            let mut samples = try_array((channels, end))?.reversed_axes();
            for (k, (from, place)) in given.iter().zip(&series).enumerate() {
                let (from, name) = (from.slice(s![..place.len(), ..]), || format!("series {k} of {input}"));
                if !from.fold(true, |clean, sample| clean & sample.is_finite()) {
                    return Err(not_finite(from, (input, k)));
                }
                measure.prepare(from, samples.slice_mut(s![place.clone(), ..]), name)?;
            }
            Ok(Self { samples, starts: series.iter().map(|place| place.start).collect(), series })
        })
    }

    pub fn one(&self, k: usize) -> Input<'_, T> {
        self.samples.slice(s![self.series[k].clone(), ..]).into()
    }
}

fn not_finite<T: Real>(samples: ArrayView2<'_, T>, (input, row): (&'static str, usize)) -> Error {
    let ((step, channel), &value) =
        samples.indexed_iter().find(|(_, sample)| !sample.is_finite()).expect("one was seen");
    match samples.ncols() {
        1 => Error::Value { input, plane: None, row, column: step, value: value.into() },
        _ => Error::invalid(format!(
            "{input} holds {value} in series {row}, at time step {step} of channel {channel} (counted from 0)"
        )),
    }
}
