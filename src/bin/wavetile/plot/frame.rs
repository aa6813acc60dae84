//! What every picture of a grid shares: a title, two axes, and the map from the grid to pixels.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use plotters::prelude::*;

use super::bitmap::{LINE_HEIGHT, text_width};
use super::canvas::{Canvas, FONT, INK, PADDING, Point, TICK, shortened, text, write_png};
use super::numbers::{grouped, round_values};

/// The most pixels along a side of the area inside the axes.
pub const MAX_SIDE: usize = 900;
/// A thinner grid is stretched to this, so that a single row can be seen.
const MIN_SIDE: i32 = 360;
/// Below the grid, for the numbers and the name of its columns.
pub const AXIS_HEIGHT: i32 = 2 * (LINE_HEIGHT + PADDING);

/// A stretch of rows or of columns.
pub struct Scale {
    pub label: String,
    pub shown: Range<f64>,
    /// The distance from one to the next, if the axis shows distances.
    pub unit: Option<f64>,
}

impl Scale {
    pub fn span(&self) -> f64 {
        self.shown.end - self.shown.start
    }

    fn pixel(&self, position: f64, pixels: &Range<i32>) -> f64 {
        f64::from(pixels.start) + (position - self.shown.start) / self.span() * pixels.len() as f64
    }

    /// Few enough that their labels stand apart, and that none falls between two whole numbers.
    fn max_ticks(&self, pixels: i32, label_size: i32) -> usize {
        (1 + pixels as usize / (label_size as usize + 32)).min(self.span() as usize)
    }

    /// What is shown, in the axis's own numbers.
    fn values(&self) -> Range<f64> {
        let unit = self.unit.unwrap_or(1.0);
        self.shown.start * unit..self.shown.end * unit
    }

    fn length(&self) -> f64 {
        self.span() * self.unit.unwrap_or(1.0)
    }

    fn tick_label(&self, value: f64) -> String {
        let is_whole =
            self.unit.is_none() || (value - value.round()).abs() < 1e-6 && (1.0..1e9).contains(&value);
        if is_whole || value.abs() < 1e-9 * self.length() {
            grouped(value.round() as usize)
        } else {
            format!("{:?}", value as f32)
        }
    }

    fn widest_label(&self) -> i32 {
        let ticks = round_values(&self.values(), 12)
            .into_iter()
            .map(|(value, _)| value)
            .filter(|_| self.unit.is_some());
        let last = self.unit.is_none().then(|| self.shown.end.floor());
        ticks.chain(last).map(|value| text_width(&self.tick_label(value))).max().unwrap_or(0)
    }
}

/// One grid of a picture.
pub struct Panel {
    pub name: Option<String>,
    /// Of the rows, and of the columns.
    pub scales: [Scale; 2],
}

/// Pixels to leave free beside the axes.
#[derive(Default)]
pub struct Room {
    pub above: i32,
    pub right: i32,
    pub below: i32,
}

pub struct Frame<'a, 'b> {
    pub canvas: &'a Canvas<'b>,
    /// The pixels inside the axes.
    pub xs: Range<i32>,
    pub ys: Range<i32>,
    scales: &'a [Scale; 2],
}

impl Frame<'_, '_> {
    /// Writes the title and the `panels` side by side, with `room` around them and with what `draw` adds to each.
    pub fn write(
        title: &str,
        panels: &[Panel],
        room: Room,
        out: &mut dyn Write,
        draw: impl Fn(usize, &Frame) -> Result<()>,
    ) -> Result<()> {
        let longest = panels.iter().flat_map(|panel| &panel.scales).map(Scale::length).fold(0.0, f64::max);
        let shrink = panels.len().min(2) as i32;
        let pixels =
            |scale: &Scale| MIN_SIDE.max((scale.length() / longest * MAX_SIDE as f64) as i32) / shrink;
        let name_height = if panels[0].name.is_some() { LINE_HEIGHT + PADDING } else { 0 };
        let (top, mut end) = (2 * PADDING + LINE_HEIGHT + name_height + room.above, 0);
        let areas = Vec::from_iter(panels.iter().map(|Panel { scales: [rows, columns], .. }| {
            let (start, left) = (end, end + 3 * PADDING + LINE_HEIGHT + rows.widest_label() + TICK);
            end = left + pixels(columns) + columns.widest_label() / 2;
            (start, left..left + pixels(columns), top..top + pixels(rows))
        }));
        let width = areas.iter().map(|(_, xs, _)| xs.end + room.right).fold(end, i32::max) + 2 * PADDING;
        let height =
            areas.iter().map(|(.., ys)| ys.end).fold(0, i32::max) + AXIS_HEIGHT + room.below + PADDING;
        write_png((width, height), out, |canvas| {
            text(canvas, (areas[0].1.start, PADDING), title)?;
            for (index, (Panel { name, scales }, (start, xs, ys))) in panels.iter().zip(areas).enumerate() {
                name.as_ref().map(|name| text(canvas, (xs.start, top - name_height), name)).transpose()?;
                let area = canvas.margin(top, height - ys.end - AXIS_HEIGHT, start + PADDING, width - xs.end);
                let frame = Frame { canvas, xs, ys, scales };
                frame.draw_axes(&area, frame.xs.start - start - PADDING)?;
                draw(index, &frame)?;
            }
            Ok(())
        })
    }

    /// The `area` holds the frame, the axis below it, and so many pixels on its `left`.
    fn draw_axes(&self, area: &Canvas, left: i32) -> Result<()> {
        let (Self { canvas, xs, ys, scales: [rows, columns] }, down) = (self, self.scales[0].values());
        let (width, height) = (xs.len() as i32, ys.len() as i32);
        ChartBuilder::on(area)
            .y_label_area_size(left)
            .x_label_area_size(AXIS_HEIGHT)
            .build_cartesian_2d(columns.values(), down.end..down.start)?
            .configure_mesh()
            .disable_mesh()
            .label_style(FONT)
            .x_desc(shortened(&columns.label, width + 4 * PADDING))
            .y_desc(shortened(&rows.label, height + 4 * PADDING))
            .x_labels(columns.max_ticks(width, columns.widest_label()))
            .y_labels(rows.max_ticks(height, 2 * LINE_HEIGHT))
            .x_label_formatter(&|&value| columns.tick_label(value))
            .y_label_formatter(&|&value| rows.tick_label(value))
            .draw()?;
        Ok(canvas.draw(&Rectangle::new([(xs.start - 1, ys.start - 1), (xs.end, ys.end)], INK))?)
    }

    pub fn point(&self, row: f64, column: f64) -> Point {
        (self.scales[1].pixel(column, &self.xs), self.scales[0].pixel(row, &self.ys))
    }
}
