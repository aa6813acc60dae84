//! Text, rectangles and smooth lines on a picture. Positions are in pixels from the top left corner.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use ndarray::Array2;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::bitmap::{Bitmap, LETTER_WIDTH, LINE_HEIGHT, text_width};

pub type Canvas<'a> = DrawingArea<Bitmap<'a>, Shift>;
/// Across, then down.
pub type Point = (f64, f64);

pub const INK: RGBColor = RGBColor(40, 40, 40);
/// For lines that must be told apart, by colour-blind eyes too.
pub const PALETTE: [RGBColor; 6] = [
    RGBColor(0, 90, 160),
    RGBColor(213, 94, 0),
    RGBColor(0, 140, 100),
    RGBColor(190, 100, 160),
    RGBColor(220, 160, 0),
    RGBColor(86, 180, 233),
];

pub const FONT: (&str, i32, &RGBColor) = ("monospace", LINE_HEIGHT, &INK);
pub const TICK: i32 = 6;
pub const PADDING: i32 = 12;

/// Writes what `draw` puts on a white picture.
pub fn write_png(
    (width, height): (i32, i32),
    out: &mut dyn Write,
    draw: impl FnOnce(&Canvas) -> Result<()>,
) -> Result<()> {
    let mut pixels = Array2::from_elem((height.try_into()?, width.try_into()?), [u8::MAX; 3]);
    draw(&Bitmap(pixels.view_mut()).into_drawing_area())?;
    let mut encoder = png::Encoder::new(out, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.into_raw_vec_and_offset().0.as_flattened())?;
    Ok(writer.finish()?)
}

/// Writes a line from its top left corner.
pub fn text(canvas: &Canvas, (left, top): (i32, i32), text: &str) -> Result<()> {
    let room = canvas.dim_in_pixel().0 as i32 - left;
    Ok(canvas.draw_text(&shortened(text, room), &FONT.into_text_style(canvas), (left, top))?)
}

/// `text`, less enough of its middle to fit in `width` pixels.
pub fn shortened(text: &str, width: i32) -> String {
    let letters: Vec<char> = text.chars().collect();
    let end = (width / LETTER_WIDTH / 2) as usize;
    if text_width(text) <= width {
        text.into()
    } else {
        letters[..end - 1].iter().chain(&['.'; 3]).chain(&letters[letters.len() - end + 2..]).collect()
    }
}

/// Paints a rectangle and outlines it. `colour` is given each pixel's offset from the corner.
pub fn paint(
    canvas: &Canvas,
    xs: &Range<i32>,
    ys: &Range<i32>,
    colour: impl Fn(usize, usize) -> RGBColor,
) -> Result<()> {
    for (down, across) in ndarray::indices((ys.len(), xs.len())) {
        canvas.draw_pixel((xs.start + across as i32, ys.start + down as i32), &colour(across, down))?;
    }
    Ok(canvas.draw(&Rectangle::new([(xs.start - 1, ys.start - 1), (xs.end, ys.end)], INK))?)
}

/// Draws segments with round ends. plotters' own thick lines are jagged and uneven.
pub fn stroke(
    canvas: &Canvas,
    segments: impl IntoIterator<Item = [Point; 2]>,
    thickness: f64,
    colour: RGBColor,
) -> Result<()> {
    let reach = thickness / 2.0 + 0.5;
    let around = |a: f64, b: f64| (a.min(b) - reach) as i32..(a.max(b) + reach).ceil() as i32;
    // Where segments overlap, the ink is laid only once.
    let mut cover = HashMap::new();
    for [from, to] in segments {
        for (x, y) in around(from.1, to.1).flat_map(|y| around(from.0, to.0).map(move |x| (x, y))) {
            let depth = reach - distance_to_segment((f64::from(x) + 0.5, f64::from(y) + 0.5), from, to);
            if depth > 0.0 {
                let opacity = cover.entry((x, y)).or_insert(0.0);
                *opacity = depth.clamp(*opacity, 1.0);
            }
        }
    }
    Ok(cover.into_iter().try_for_each(|(pixel, opacity)| canvas.draw_pixel(pixel, &colour.mix(opacity)))?)
}

/// The segments that join `points`, less the detail that is finer than a pixel. One point gives a dot.
pub fn polyline(points: impl IntoIterator<Item = Point>) -> Vec<[Point; 2]> {
    let mut points = points.into_iter().peekable();
    let mut segments = Vec::new();
    let Some(&(mut from)) = points.peek() else { return segments };
    while let Some(to) = points.next() {
        if (to.0 - from.0).abs() + (to.1 - from.1).abs() >= 0.5 || points.peek().is_none() {
            segments.push([from, to]);
            from = to;
        }
    }
    segments
}

fn distance_to_segment(point: Point, from: Point, to: Point) -> f64 {
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    let (x, y) = (point.0 - from.0, point.1 - from.1);
    let along = ((x * dx + y * dy) / (dx * dx + dy * dy).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    (x - along * dx).hypot(y - along * dy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_polyline_keeps_its_ends_and_drops_invisible_detail() {
        let segments = polyline((0..=100_000).map(|step| (f64::from(step) / 1e4, 0.0)));
        assert!(segments.len() <= 21);
        assert_eq!((segments[0][0], segments[segments.len() - 1][1]), ((0.0, 0.0), (10.0, 0.0)));
        assert_eq!(polyline([(3.0, 4.0)]), [[(3.0, 4.0); 2]]);
    }
}
