//! A bar below a zoomed grid that stands for all its columns, and shows where the matches lie.

use anyhow::Result;
use plotters::prelude::RGBColor;

use super::bitmap::{LINE_HEIGHT, text_width};
use super::canvas::{PADDING, paint, text};
use super::frame::{AXIS_HEIGHT, Frame};
use super::numbers::grouped;

/// The pixels that the bar and its caption take up.
pub const BAR_ROOM: i32 = 2 * (LINE_HEIGHT + PADDING);
const UNMATCHED: RGBColor = RGBColor(238, 238, 238);
/// A match that is narrower is drawn so wide.
const MIN_PIXELS: usize = 3;

/// `matches` are paths, each with its colour. An earlier one covers a later one.
pub fn draw_bar<'a>(
    frame: &Frame,
    columns: usize,
    matches: impl DoubleEndedIterator<Item = (&'a Vec<(usize, usize)>, RGBColor)>,
) -> Result<()> {
    let (width, top) = (frame.xs.len(), frame.ys.end + AXIS_HEIGHT + PADDING);
    let mut colours = vec![UNMATCHED; width];
    for (path, colour) in matches.rev() {
        let Some((first, last)) = path.first().zip(path.last()) else { continue };
        let left = (first.1 * width / columns).min(width - MIN_PIXELS);
        colours[left..((last.1 + 1) * width / columns).max(left + MIN_PIXELS)].fill(colour);
    }
    paint(frame.canvas, &frame.xs, &(top..top + LINE_HEIGHT), |x, _| colours[x])?;
    let caption = format!("matches in all {} columns", grouped(columns));
    let left = frame.xs.start + (width as i32 - text_width(&caption)) / 2;
    text(frame.canvas, (left, top + LINE_HEIGHT + PADDING / 2), &caption)
}
