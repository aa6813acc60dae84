//! Panels of lines on logarithmic axes. All panels share one vertical scale, so that they can be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::ops::Range;

use anyhow::{Result, ensure};
use plotters::prelude::*;

use super::bitmap::{LINE_HEIGHT, text_width};
use super::canvas::{
    Canvas, FONT, INK, PADDING, PALETTE, Point, TICK, polyline, shortened, stroke, text, write_png,
};
use super::numbers::{extent, grouped};

/// Narrow enough that the text can be read at the width of a page.
const WIDTH: i32 = 1240;
const MAX_PANELS: usize = 60;

/// A kind of line, with its name in the key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Line {
    /// Joins its points. `colour` is a small number.
    Solid { colour: usize, name: &'static str },
    /// Dashed, and level across the panel at its first point's height.
    Limit { name: &'static str },
}

#[derive(Default)]
pub struct Chart {
    panels: Vec<Panel>,
}

struct Panel {
    title: String,
    /// Each line's points, from left to right.
    lines: BTreeMap<Line, Vec<Point>>,
}

impl Chart {
    /// Both coordinates are positive. Panels stand in the order of their first points.
    pub fn add(&mut self, title: &str, line: Line, point: Point) {
        let index = self.panels.iter().position(|panel| panel.title == title).unwrap_or_else(|| {
            self.panels.push(Panel { title: title.into(), lines: BTreeMap::new() });
            self.panels.len() - 1
        });
        let points = self.panels[index].lines.entry(line).or_default();
        points.insert(points.partition_point(|other| other.0 <= point.0), point);
    }

    /// There is at least one point.
    pub fn write(&self, heading: &[&str], out: &mut dyn Write) -> Result<()> {
        let count = self.panels.len();
        ensure!(count <= MAX_PANELS, "a chart has room for {MAX_PANELS} panels at most");
        let columns = if count > 9 { 4 } else { count.isqrt().max(count.min(2)) };
        let (rows, panel_height) = (count.div_ceil(columns), 64 + 840 / columns.max(2));
        let all = extent(self.panels.iter().flat_map(Panel::points).map(|(_, y)| y));
        // Just below a decade, which rounding would otherwise leave without its label.
        let bottom = 0.999 * 10f64.powf(all.start.log10().floor());
        let heights = bottom..(2.0 * all.end).max(11.0 * bottom);

        let line_top = |line: usize| PADDING + line as i32 * (LINE_HEIGHT + TICK);
        let top = line_top(heading.len() + 1);
        write_png((WIDTH, top + (rows * panel_height) as i32), out, |canvas| {
            for (line, words) in heading.iter().enumerate() {
                text(canvas, (PADDING, line_top(line)), words)?;
            }
            self.draw_key(canvas, line_top(heading.len()))?;
            let areas = canvas.margin(top, 0, 0, 0).split_evenly((rows, columns));
            self.panels.iter().zip(areas).try_for_each(|(panel, area)| panel.draw(canvas, &area, &heights))
        })
    }

    fn draw_key(&self, canvas: &Canvas, top: i32) -> Result<()> {
        const SAMPLE: i32 = 40;
        let mut left = 2 * PADDING;
        for line in BTreeSet::from_iter(self.panels.iter().flat_map(|panel| panel.lines.keys())) {
            let (&Line::Solid { name, .. } | &Line::Limit { name }) = line;
            let ends = [left, left + SAMPLE].map(|x| (x.into(), (top + LINE_HEIGHT / 2).into()));
            line.draw(canvas, &ends, left..left + SAMPLE)?;
            text(canvas, (left + SAMPLE + PADDING, top), name)?;
            left += SAMPLE + text_width(name) + 4 * PADDING;
        }
        Ok(())
    }
}

impl Panel {
    fn points(&self) -> impl Iterator<Item = Point> {
        self.lines.values().flatten().copied()
    }

    fn draw(&self, canvas: &Canvas, area: &Canvas, heights: &Range<f64>) -> Result<()> {
        let width = area.dim_in_pixel().0 as i32;
        let all = extent(self.points().map(|(x, _)| x));
        // Ticks stand at the points, as far as their labels have room.
        let min_ratio = (all.end / all.start).powf(80.0 / f64::from(width)).max(1.1);
        let mut ticks = Vec::from_iter(self.points().map(|(x, _)| x));
        ticks.sort_by(f64::total_cmp);
        ticks.dedup_by(|next, kept| *next < *kept * min_ratio);
        let inset = min_ratio.powf(0.4);
        let mut chart = ChartBuilder::on(area)
            .margin(PADDING)
            .caption(shortened(&self.title, width - 2 * PADDING), FONT)
            .x_label_area_size(LINE_HEIGHT + PADDING)
            .y_label_area_size(
                text_width(&decade_label(&heights.start)).max(text_width(&decade_label(&heights.end)))
                    + PADDING,
            )
            .build_cartesian_2d(
                (all.start / inset..all.end * inset).log_scale().with_key_points(ticks),
                heights.clone().log_scale(),
            )?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .label_style(FONT)
            .y_labels(8)
            .x_label_formatter(&|count| count_label(count.ceil() as usize))
            .y_label_formatter(&decade_label)
            .draw()?;
        self.lines.iter().rev().try_for_each(|(line, points)| {
            let pixels =
                points.iter().map(|point| chart.backend_coord(point)).map(|(x, y)| (x.into(), y.into()));
            line.draw(canvas, &Vec::from_iter(pixels), chart.plotting_area().get_pixel_range().0)
        })
    }
}

impl Line {
    fn draw(self, canvas: &Canvas, pixels: &[Point], xs: Range<i32>) -> Result<()> {
        match self {
            Self::Solid { colour, .. } => {
                let colour = PALETTE[colour % PALETTE.len()];
                stroke(canvas, polyline(pixels.iter().copied()), 2.5, colour)?;
                stroke(canvas, pixels.iter().map(|&dot| [dot; 2]), 8.0, colour)
            }
            Self::Limit { .. } => {
                let dash = |x: i32| [x, xs.end.min(x + 7)].map(|x| (x.into(), pixels[0].1));
                stroke(canvas, xs.clone().step_by(14).map(dash), 2.0, INK)
            }
        }
    }
}

fn decade_label(value: &f64) -> String {
    let power = value.log10().round() as i32;
    match usize::try_from(-power) {
        Ok(decimals) => format!("{:.decimals$}", 10f64.powi(power)),
        Err(_) => grouped(10usize.pow(power.unsigned_abs())),
    }
}

fn count_label(count: usize) -> String {
    match count {
        1000.. if count.is_power_of_two() => format!("2^{}", count.ilog2()),
        1000.. if 10usize.pow(count.ilog10()) == count => format!("10^{}", count.ilog10()),
        _ => grouped(count),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_short_and_exact() {
        assert_eq!([&0.01, &1.0, &1e4].map(decade_label), ["0.01", "1", "10,000"]);
        assert_eq!([256, 4096, 100_000, 1_000_003].map(count_label), ["256", "2^12", "10^5", "1,000,003"]);
    }
}
