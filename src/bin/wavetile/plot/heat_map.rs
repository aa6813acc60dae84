//! A table in colour, gathered slab by slab into at most one bin for each pixel.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use ndarray::{ArcArray2, Array2, ArrayView2};
use plotters::prelude::{PathElement, RGBColor, WHITE};

use super::bitmap::{LINE_HEIGHT, text_width};
use super::canvas::{INK, PADDING, TICK, paint, polyline, stroke, text};
use super::contours;
use super::frame::{Frame, MAX_SIDE, Room, Scale};
use super::matches;
use super::numbers::{round_values, share};
use super::series::{self, Trace};
use crate::formats::matrices::Element;

const INFINITE: RGBColor = RGBColor(205, 205, 205);
const PATH: RGBColor = RGBColor(235, 35, 55);
const LATER_PATH: RGBColor = RGBColor(255, 160, 0);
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

/// What is drawn with the table.
#[derive(Default)]
pub struct Overlay {
    /// The cells of each line, of which the first is the best.
    pub paths: Vec<Vec<(usize, usize)>>,
    /// The rows' and the columns' series, along the edges.
    pub traces: Option<[Trace; 2]>,
    /// Lines at round values.
    pub contours: bool,
}

pub struct HeatMap {
    shape: (usize, usize),
    /// The number of the first column.
    first_column: usize,
    bins: Array2<Bin>,
    /// Small enough that no bin's sum can overflow.
    weight: f64,
    next_row: usize,
    /// The range of the finite cells.
    range: Range<f64>,
    /// The cells to leave blank, whatever they hold.
    blanks: Option<ArcArray2<bool>>,
}

impl HeatMap {
    pub fn new((rows, columns): (usize, usize), blanks: Option<ArcArray2<bool>>) -> Self {
        Self {
            shape: (rows, columns),
            first_column: 0,
            bins: Array2::default((rows.min(MAX_SIDE), columns.min(MAX_SIDE))),
            weight: 0.5 / (rows.div_ceil(MAX_SIDE) as f64 * columns.div_ceil(MAX_SIDE) as f64),
            next_row: 0,
            range: f64::INFINITY..f64::NEG_INFINITY,
            blanks,
        }
    }

    /// Stands in for the table of two series, at the cost of the picture's pixels and not of the grid's cells.
    pub fn of_distances([rows, columns]: &[Trace; 2]) -> Self {
        let distances = rows.distances(columns);
        let mut map = Self::new(distances.dim(), None);
        map.add(distances.view());
        Self { shape: (rows.length, columns.shown.len()), first_column: columns.shown.start, ..map }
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

    pub fn write(&self, title: &str, overlay: &Overlay, out: &mut dyn Write) -> Result<()> {
        let Overlay { paths, traces, contours } = overlay;
        let ticks =
            if self.range.start <= self.range.end { round_values(&self.range, 8) } else { Vec::new() };
        let widest = ticks.iter().map(|(_, label)| text_width(label)).fold(text_width("inf"), i32::max);
        // A cell's index marks its centre.
        let scale = |label: &str, cells: &Range<usize>| Scale {
            label: label.to_owned(),
            shown: cells.start as f64 - 0.5..cells.end as f64 - 0.5,
        };
        let (rows, columns) = (0..self.shape.0, self.first_column..self.first_column + self.shape.1);
        let zoomed_from = traces.as_ref().map(|[_, all]| all.length).filter(|&all| all > columns.len());
        let (margin, [down, across]) = match traces {
            Some(traces) => (series::MARGIN, traces.each_ref().map(|trace| trace.name.as_str())),
            None => (0, ["row", "column"]),
        };
        let below = zoomed_from.map_or(0, |_| matches::BAR_ROOM);
        let room = Room { above: margin, right: margin + 2 * PADDING + BAR_WIDTH + 2 * TICK + widest, below };
        let colours = self.bins.map(|bin| match self.mean(bin) {
            Some(mean) => colour(share(mean, &self.range)),
            None if bin.is_blank() => WHITE,
            None => INFINITE,
        });
        Frame::write(title, [scale(down, &rows), scale(across, &columns)], room, out, |frame| {
            let Frame { canvas, xs, ys, .. } = frame;
            traces.as_ref().map(|traces| series::draw_edges(frame, traces)).transpose()?;
            paint(canvas, xs, ys, |x, y| {
                colours[(y * colours.nrows() / ys.len(), x * colours.ncols() / xs.len())]
            })?;
            if *contours {
                self.draw_contours(frame)?;
            }
            let paths =
                paths.iter().enumerate().map(|(at, path)| (path, if at == 0 { PATH } else { LATER_PATH }));
            for (path, colour) in paths.clone().rev() {
                let in_view = path.iter().filter(|(_, column)| columns.contains(column));
                let line = polyline(in_view.map(|&(row, column)| frame.point(row as f64, column as f64)));
                stroke(canvas, line.iter().copied(), 5.0, WHITE)?;
                stroke(canvas, line, 2.5, colour)?;
            }
            zoomed_from.map(|all| matches::draw_bar(frame, all, paths)).transpose()?;
            self.draw_key(frame, xs.end + margin + 2 * PADDING, &ticks)
        })
    }

    /// The mean of a bin's finite cells, unless most of its cells are infinite or blank.
    fn mean(&self, bin: &Bin) -> Option<f64> {
        (bin.finite > bin.infinite && !bin.is_blank()).then(|| bin.sum / bin.finite as f64 / self.weight)
    }

    fn draw_contours(&self, frame: &Frame) -> Result<()> {
        let means = self.bins.map(|bin| self.mean(bin));
        let centre = |bin: f64, bins: usize, cells: usize| (bin + 0.5) * cells as f64 / bins as f64 - 0.5;
        let point = |(row, column)| {
            frame.point(centre(row, means.nrows(), self.shape.0), centre(column, means.ncols(), self.shape.1))
        };
        let levels = round_values(&self.range, MAX_CONTOURS).into_iter();
        let segments = levels.flat_map(|(level, _)| contours::segments(means.view(), level));
        stroke(frame.canvas, segments.map(|ends| ends.map(point)), 1.5, WHITE)
    }

    fn draw_key(&self, frame: &Frame, left: i32, ticks: &[(f64, String)]) -> Result<()> {
        let (canvas, xs, mut ys) = (frame.canvas, left..left + BAR_WIDTH, frame.ys.clone());
        if self.bins.iter().any(|bin| bin.infinite > 0) {
            paint(canvas, &xs, &(ys.start..ys.start + LINE_HEIGHT), |_, _| INFINITE)?;
            text(canvas, (xs.end + 2 * TICK, ys.start), "inf")?;
            ys.start += 2 * LINE_HEIGHT;
        }
        let last = (ys.len() - 1) as f64;
        if !ticks.is_empty() {
            paint(canvas, &xs, &ys, |_, y| colour(1.0 - y as f64 / last))?;
        }
        ticks.iter().try_for_each(|(value, label)| {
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
