//! What every picture of a grid shares: a title, two axes, and the map from the grid to pixels.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use plotters::prelude::*;

use super::bitmap::{LINE_HEIGHT, text_width};
use super::canvas::{Canvas, FONT, INK, PADDING, Point, TICK, shortened, text, write_png};
use super::numbers::grouped;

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
    /// Writes the title and the axes of the rows and the columns, with `room` around them and with what `draw` adds.
    pub fn write(
        title: &str,
        scales: [Scale; 2],
        room: Room,
        out: &mut dyn Write,
        draw: impl FnOnce(&Frame) -> Result<()>,
    ) -> Result<()> {
        let [rows, columns] = &scales;
        let longer = rows.span().max(columns.span());
        let [height, width] =
            [rows, columns].map(|scale| MIN_SIDE.max((scale.span() / longer * MAX_SIDE as f64) as i32));
        let [row_label, column_label] =
            [rows, columns].map(|scale| text_width(&grouped(scale.shown.end as usize)));
        let (left, top) =
            (3 * PADDING + LINE_HEIGHT + row_label + TICK, 2 * PADDING + LINE_HEIGHT + room.above);
        let (right, below) = (room.right.max(column_label / 2) + 2 * PADDING, room.below + PADDING);
        write_png((left + width + right, top + height + AXIS_HEIGHT + below), out, |canvas| {
            text(canvas, (left, PADDING), title)?;
            let whole = |position: &f64| grouped(position.round() as usize);
            ChartBuilder::on(&canvas.margin(top, below, PADDING, right))
                .y_label_area_size(left - PADDING)
                .x_label_area_size(AXIS_HEIGHT)
                .build_cartesian_2d(columns.shown.clone(), rows.shown.end..rows.shown.start)?
                .configure_mesh()
                .disable_mesh()
                .label_style(FONT)
                .x_desc(shortened(&columns.label, width + 4 * PADDING))
                .y_desc(shortened(&rows.label, height + 4 * PADDING))
                .x_labels(columns.max_ticks(width, column_label))
                .y_labels(rows.max_ticks(height, 2 * LINE_HEIGHT))
                .x_label_formatter(&whole)
                .y_label_formatter(&whole)
                .draw()?;
            canvas.draw(&Rectangle::new([(left - 1, top - 1), (left + width, top + height)], INK))?;
            draw(&Frame { canvas, xs: left..left + width, ys: top..top + height, scales: &scales })
        })
    }

    pub fn point(&self, row: f64, column: f64) -> Point {
        (self.scales[1].pixel(column, &self.xs), self.scales[0].pixel(row, &self.ys))
    }
}
