//! A table in colour, gathered slab by slab into at most one bin for each pixel.

use std::ops::Range;

use anyhow::Result;
use ndarray::{ArcArray2, Array2, ArrayView2};
use plotters::prelude::{PathElement, RGBColor, WHITE};

use super::bitmap::{LINE_HEIGHT, text_width};
use super::canvas::{INK, TICK, paint, stroke, text};
use super::contours;
use super::frame::{Frame, MAX_SIDE};
use super::numbers::{round_values, share};
use crate::formats::matrices::Element;

const INFINITE: RGBColor = RGBColor(205, 205, 205);
const BAR_WIDTH: i32 = 22;
const MAX_CONTOURS: usize = 24;

#[derive(Clone, Copy, Default)]
struct Bin {
    /// The sum of the finite cells, each times [`HeatMap::weight`].
    sum: f64,
    finite: u64,
    infinite: u64,
    blank: u64,
}

impl Bin {
    fn is_blank(&self) -> bool {
        self.blank > self.finite + self.infinite
    }
}

pub struct HeatMap {
    shape: (usize, usize),
    bins: Array2<Bin>,
    /// Small enough that no bin's sum can overflow.
    weight: f64,
    next_row: usize,
    /// The range of the finite cells.
    pub(super) range: Range<f64>,
    /// The cells to leave blank, whatever they hold.
    blanks: Option<ArcArray2<bool>>,
}

impl HeatMap {
    pub fn new((rows, columns): (usize, usize), blanks: Option<ArcArray2<bool>>) -> Self {
        Self {
            shape: (rows, columns),
            bins: Array2::default((rows.min(MAX_SIDE), columns.min(MAX_SIDE))),
            weight: 0.5 / (rows.div_ceil(MAX_SIDE) as f64 * columns.div_ceil(MAX_SIDE) as f64),
            next_row: 0,
            range: f64::INFINITY..f64::NEG_INFINITY,
            blanks,
        }
    }

    /// Takes the table's next rows.
    pub fn add<T: Element>(&mut self, slab: ArrayView2<T>) {
        let ((rows, columns), (bins_down, bins_across)) = (self.shape, self.bins.dim());
        let edges: Vec<_> = (0..=bins_across).map(|bin| (bin * columns).div_ceil(bins_across)).collect();
        for row in slab.rows() {
            let mut values = row.iter().map(|cell| cell.to_f64());
            let mut blanks = self.blanks.as_ref().map(|blanks| blanks.row(self.next_row).into_iter());
            let bins = self.bins.row_mut(self.next_row * bins_down / rows);
            for (bin, [start, end]) in bins.into_iter().zip(edges.array_windows()) {
                for value in values.by_ref().take(end - start) {
                    if blanks.as_mut().and_then(Iterator::next) == Some(&true) {
                        bin.blank += 1;
                    } else if value.is_finite() {
                        bin.sum += value * self.weight;
                        bin.finite += 1;
                        if !self.range.contains(&value) {
                            self.range = self.range.start.min(value)..self.range.end.max(value);
                        }
                    } else {
                        bin.infinite += 1;
                    }
                }
            }
            self.next_row += 1;
        }
    }

    pub fn paint(&self, Frame { canvas, xs, ys, .. }: &Frame, key: &Key) -> Result<()> {
        let colours = self.bins.map(|bin| match self.mean(bin) {
            Some(mean) => colour(share(mean, &key.range)),
            None if bin.is_blank() => WHITE,
            None => INFINITE,
        });
        paint(canvas, xs, ys, |x, y| {
            colours[(y * colours.nrows() / ys.len(), x * colours.ncols() / xs.len())]
        })
    }

    /// The mean of a bin's finite cells, unless most of its cells are infinite or blank.
    fn mean(&self, bin: &Bin) -> Option<f64> {
        (bin.finite > bin.infinite && !bin.is_blank()).then(|| bin.sum / bin.finite as f64 / self.weight)
    }

    pub fn draw_contours(&self, frame: &Frame, key: &Key) -> Result<()> {
        let means = self.bins.map(|bin| self.mean(bin));
        let centre = |bin: f64, bins: usize, cells: usize| (bin + 0.5) * cells as f64 / bins as f64 - 0.5;
        let point = |(row, column)| {
            frame.point(centre(row, means.nrows(), self.shape.0), centre(column, means.ncols(), self.shape.1))
        };
        let levels = round_values(&key.range, MAX_CONTOURS).into_iter();
        let segments = levels.flat_map(|(level, _)| contours::segments(means.view(), level));
        stroke(frame.canvas, segments.map(|ends| ends.map(point)), 1.5, WHITE)
    }
}

/// The colours that some maps share.
pub struct Key {
    range: Range<f64>,
    has_infinite: bool,
    ticks: Vec<(f64, String)>,
}

impl Key {
    pub fn of(maps: &[HeatMap]) -> Self {
        let ranges = maps.iter().map(|map| map.range.clone());
        let range = ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).expect("there is a map");
        let ticks = if range.start <= range.end { round_values(&range, 8) } else { Vec::new() };
        Self {
            range,
            has_infinite: maps.iter().any(|map| map.bins.iter().any(|bin| bin.infinite > 0)),
            ticks,
        }
    }

    pub fn width(&self) -> i32 {
        BAR_WIDTH
            + 2 * TICK
            + self.ticks.iter().map(|(_, label)| text_width(label)).fold(text_width("inf"), i32::max)
    }

    pub fn draw(&self, frame: &Frame, left: i32) -> Result<()> {
        let (canvas, xs, mut ys) = (frame.canvas, left..left + BAR_WIDTH, frame.ys.clone());
        if self.has_infinite {
            paint(canvas, &xs, &(ys.start..ys.start + LINE_HEIGHT), |_, _| INFINITE)?;
            text(canvas, (xs.end + 2 * TICK, ys.start), "inf")?;
            ys.start += 2 * LINE_HEIGHT;
        }
        let last = (ys.len() - 1) as f64;
        if !self.ticks.is_empty() {
            paint(canvas, &xs, &ys, |_, y| colour(1.0 - y as f64 / last))?;
        }
        self.ticks.iter().try_for_each(|(value, label)| {
            let y = ys.start + ((1.0 - share(*value, &self.range)) * last).round() as i32;
            canvas.draw(&PathElement::new([(xs.end, y), (xs.end + TICK, y)], INK))?;
            text(canvas, (xs.end + 2 * TICK, y - LINE_HEIGHT / 2), label)
        })
    }
}

fn colour(share: f64) -> RGBColor {
    let (red, green, blue) = colorous::VIRIDIS.eval_continuous(share).as_tuple();
    RGBColor(red, green, blue)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use ndarray::{Axis, array};

    use super::*;

    #[test]
    fn a_bin_is_the_mean_of_its_cells_across_slabs() {
        let table = Array2::from_shape_fn((2 * MAX_SIDE, 3), |(row, column)| (10 * row + column) as u32);
        let mut map = HeatMap::new(table.dim(), None);
        table.axis_chunks_iter(Axis(0), 7).for_each(|slab| map.add(slab));
        assert_eq!(map.mean(&map.bins[(3, 2)]), Some(67.0));
        assert_eq!(map.range, 0.0..f64::from(table[(2 * MAX_SIDE - 1, 2)]));
    }

    #[test]
    fn every_cell_of_a_long_row_is_counted_and_no_sum_overflows() {
        let mut map = HeatMap::new((1, 10_007), None);
        map.add(Array2::from_elem((1, 10_007), 1e308).view());
        assert_eq!(map.bins.iter().map(|bin| bin.finite).sum::<u64>(), 10_007);
        map.bins.for_each(|bin| assert_relative_eq!(map.mean(bin).unwrap(), 1e308, max_relative = 1e-12));
    }

    #[test]
    fn infinite_cells_stay_off_the_colour_scale() {
        let mut map = HeatMap::new((1, 3), None);
        map.add(array![[2.0, f64::INFINITY, 6.0]].view());
        assert_eq!(map.bins.map(|bin| map.mean(bin)), array![[Some(2.0), None, Some(6.0)]]);
        assert_eq!(share(5.0, &map.range), 0.75);
    }
}
