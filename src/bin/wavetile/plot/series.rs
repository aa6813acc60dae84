//! Two series, drawn along the edges of their grid.

use std::ops::Range;

use anyhow::Result;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};

use super::canvas::{PADDING, PALETTE, Point, polyline, stroke};
use super::frame::{Frame, MAX_SIDE};
use super::numbers::{extent, share};
use crate::formats::matrices::Element;

/// The pixels that a series takes up beside the grid, padding included.
pub const MARGIN: i32 = 96;

/// A stretch of a series, cut into at most one bin for each pixel.
pub struct Trace {
    pub name: String,
    /// The time steps of the whole series, and those of the stretch.
    pub length: usize,
    pub shown: Range<usize>,
    /// By bin and channel.
    bins: Array2<Bin>,
}

struct Bin {
    /// In time steps.
    centre: f64,
    range: Range<f64>,
    mean: f64,
    variance: f64,
}

impl Trace {
    pub fn new<T: Element>(
        name: &str,
        samples: ArrayView2<T>,
        shown: Range<usize>,
        z_normalize: bool,
    ) -> Self {
        let (length, channels) = samples.dim();
        let scales =
            samples.map_axis(Axis(0), |all| if z_normalize { mean_and_deviation(all) } else { (0.0, 1.0) });
        let count = shown.len().min(MAX_SIDE);
        let edge = |bin: usize| shown.start + (bin * shown.len()).div_ceil(count);
        let bins = Array2::from_shape_fn((count, channels), |(bin, channel)| {
            let (mean, deviation) = scales[channel];
            let values = samples.slice(s![edge(bin)..edge(bin + 1), channel]);
            let values = values.mapv(|sample| (sample.to_f64() - mean) / deviation);
            Bin {
                centre: (edge(bin) + edge(bin + 1) - 1) as f64 / 2.0,
                range: extent(values.iter().copied()),
                mean: values.sum() / values.len() as f64,
                variance: values.var(0.0),
            }
        });
        Self { name: name.to_owned(), length, shown, bins }
    }

    /// For each bin of this series and each of `other`, the root mean square of the distances between their samples.
    /// Means and variances give that exactly, without visiting the cells.
    pub fn distances(&self, other: &Self) -> Array2<f64> {
        Array2::from_shape_fn((self.bins.nrows(), other.bins.nrows()), |(row, column)| {
            let channels = self.bins.row(row).into_iter().zip(other.bins.row(column));
            channels.map(|(a, b)| (a.mean - b.mean).powi(2) + a.variance + b.variance).sum::<f64>().sqrt()
        })
    }

    /// Channels for which there is no colour are left out.
    fn drawn(&self) -> ArrayView2<'_, Bin> {
        self.bins.slice(s![.., ..self.bins.ncols().min(PALETTE.len())])
    }

    /// `place` is given a time step and a sample.
    fn draw(&self, frame: &Frame, place: impl Fn(f64, f64) -> Point) -> Result<()> {
        self.drawn().axis_iter(Axis(1)).zip(PALETTE).try_for_each(|(bins, colour)| {
            let points = bins
                .iter()
                .flat_map(|bin| [bin.range.start, bin.range.end].map(|value| place(bin.centre, value)));
            stroke(frame.canvas, polyline(points), 1.4, colour)
        })
    }
}

/// A constant channel gets a deviation of 1.
fn mean_and_deviation<T: Element>(samples: ArrayView1<T>) -> (f64, f64) {
    let values = || samples.iter().map(|sample| sample.to_f64());
    let mean = values().sum::<f64>() / samples.len() as f64;
    let variance = values().map(|value| (value - mean).powi(2)).sum::<f64>() / samples.len() as f64;
    (mean, if samples.iter().all(|sample| *sample == samples[0]) { 1.0 } else { variance.sqrt() })
}

/// Draws the rows' series to the right of the grid and the columns' above it, on one scale.
pub fn draw_edges(frame: &Frame, [rows, columns]: &[Trace; 2]) -> Result<()> {
    let bins = rows.drawn().into_iter().chain(columns.drawn());
    let values = extent(bins.flat_map(|bin| [bin.range.start, bin.range.end]));
    let reach = |value| f64::from(PADDING) + share(value, &values) * f64::from(MARGIN - PADDING);
    rows.draw(frame, |step, value| (f64::from(frame.xs.end) + reach(value), frame.point(step, 0.0).1))?;
    columns.draw(frame, |step, value| (frame.point(0.0, step).0, f64::from(frame.ys.start) - reach(value)))
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn a_distance_is_the_root_mean_square_over_a_bins_cells() {
        let series = |seed: usize| {
            Array2::from_shape_fn((3 * MAX_SIDE, 2), |(step, channel)| ((step * seed + channel) % 11) as f64)
        };
        let (x, y) = (series(3), series(7));
        let squares = (6..9)
            .flat_map(|i| (30..33).map(move |j| (i, j)))
            .map(|(i, j)| (&x.row(i) - &y.row(j)).pow2().sum());
        let [x, y] = [x.view(), y.view()].map(|samples| Trace::new("", samples, 0..3 * MAX_SIDE, false));
        let distances = x.distances(&y);
        assert_relative_eq!(distances[(2, 10)], (squares.sum::<f64>() / 9.0).sqrt(), max_relative = 1e-12);
    }

    #[test]
    fn a_stretch_keeps_its_place_and_is_scaled_as_the_whole_series_is() {
        let samples = ndarray::array![[0.0, 7.0], [0.0, 7.0], [4.0, 7.0], [4.0, 7.0]];
        let trace = Trace::new("", samples.view(), 2..3, true);
        assert_eq!(trace.bins.map(|bin| (bin.centre, bin.mean)), ndarray::array![[(2.0, 1.0), (2.0, 0.0)]]);
    }
}
