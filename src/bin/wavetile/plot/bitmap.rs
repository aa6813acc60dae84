//! The pixels that plotters draws on. Its own text ignores side bearings and is uneven, so this sets a bitmap font.

use std::convert::Infallible;

use ndarray::ArrayViewMut2;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{BackendColor, BackendCoord, BackendTextStyle, DrawingBackend, DrawingErrorKind};

const SIZE: RasterHeight = RasterHeight::Size20;
pub const LINE_HEIGHT: i32 = SIZE.val() as i32;
pub const LETTER_WIDTH: i32 = get_raster_width(FontWeight::Regular, SIZE) as i32;

type Result<T> = std::result::Result<T, DrawingErrorKind<Infallible>>;

pub struct Bitmap<'a>(pub ArrayViewMut2<'a, [u8; 3]>);

pub fn text_width(text: &str) -> i32 {
    text.chars().count() as i32 * LETTER_WIDTH
}

impl DrawingBackend for Bitmap<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        (self.0.ncols() as u32, self.0.nrows() as u32)
    }

    fn ensure_prepared(&mut self) -> Result<()> {
        Ok(())
    }

    fn present(&mut self) -> Result<()> {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, BackendColor { alpha, rgb }: BackendColor) -> Result<()> {
        for (old, new) in
            self.0.get_mut((y as usize, x as usize)).into_iter().flatten().zip(<[u8; 3]>::from(rgb))
        {
            *old = (f64::from(*old) * (1.0 - alpha) + f64::from(new) * alpha).round() as u8;
        }
        Ok(())
    }

    fn estimate_text_size<S: BackendTextStyle>(&self, text: &str, _: &S) -> Result<(u32, u32)> {
        Ok((text_width(text) as u32, LINE_HEIGHT as u32))
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, (x, y): BackendCoord) -> Result<()> {
        let left = match style.anchor().h_pos {
            HPos::Left => 0,
            HPos::Center => -text_width(text) / 2,
            HPos::Right => -text_width(text),
        };
        let top = match style.anchor().v_pos {
            VPos::Top => 0,
            VPos::Center => -LINE_HEIGHT / 2,
            VPos::Bottom => -LINE_HEIGHT,
        };
        let glyph = |letter| get_raster(letter, FontWeight::Regular, SIZE);
        for (glyph, at) in text.chars().filter_map(|letter| glyph(letter).or(glyph('?'))).zip(0..) {
            for (row, down) in glyph.rows().zip(top..) {
                for (&ink, along) in row.iter().zip(left + at * LETTER_WIDTH..) {
                    let (dx, dy) = style.transform().transform(along, down);
                    self.draw_pixel(
                        (x + dx, y + dy),
                        BackendColor { alpha: f64::from(ink) / 255.0, ..style.color() },
                    )?;
                }
            }
        }
        Ok(())
    }
}
