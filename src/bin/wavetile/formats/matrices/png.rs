//! PNG images. A pixel's number is its stored sample, with no scaling or gamma.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};

use super::args::ReadArgs;
use super::array::{Array, element_count, zeros};
use super::bands::{Bands, pick};
use super::element::Element;
use super::nodata::{Marker, place};

/// Deflate shrinks nothing by more than this.
const BEST_RATIO: usize = 1032;

pub fn read(file: &[u8], args: &ReadArgs) -> Result<Array> {
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(file), png::Limits { bytes: usize::MAX });
    // These are compressed too, to any size.
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let info = decoder.read_header_info().context("bad PNG")?;
    let shape = [info.height as usize, info.width as usize];
    let stored = (info.raw_row_length() - 1).saturating_mul(shape[0]);
    ensure!(stored / BEST_RATIO <= file.len(), "is shorter than its header says: the shape is {shape:?}");
    // Expanding looks up a palette, and stretches grey samples of 1, 2 or 4 bits to fill a byte.
    let stretch = match (info.color_type, info.bit_depth as u8) {
        (png::ColorType::Grayscale, bits @ ..8) => u8::MAX / ((1 << bits) - 1),
        _ => 1,
    };
    decoder.set_transformations(png::Transformations::EXPAND);

    let mut reader = decoder.read_info().context("bad PNG")?;
    let (colour, depth) = reader.output_color_type();
    let count = element_count(&[shape[0], shape[1], colour.samples()])?;
    if depth == png::BitDepth::Sixteen {
        let mut samples = zeros::<u16>(count)?;
        reader.next_frame(bytemuck::cast_slice_mut(&mut samples)).context("bad PNG")?;
        samples.iter_mut().for_each(|sample| *sample = u16::from_be(*sample));
        one_band(shape, samples, args)
    } else {
        let mut samples = zeros::<u8>(count)?;
        reader.next_frame(&mut samples).context("bad PNG")?;
        if stretch > 1 {
            samples.iter_mut().for_each(|sample| *sample /= stretch);
        }
        one_band(shape, samples, args)
    }
}

/// One sample of each pixel. Editors often add an alpha channel that hides nothing.
fn one_band<T: Element>(shape: [usize; 2], samples: Vec<T>, args: &ReadArgs) -> Result<Array> {
    let page = args.page;
    let count = samples.len() / (shape[0] * shape[1]);
    if count == 1 {
        pick(page, 1, "bands")?;
        return Ok(Array::new(&shape, samples));
    }
    let band = |band: usize| samples[band..].iter().step_by(count).copied();
    let bands = Bands { count, is_rgb: count >= 3, alpha: count.is_multiple_of(2).then_some(count - 1) };
    let is_see_through = |alpha: T| bytemuck::bytes_of(&alpha).iter().any(|&byte| byte != u8::MAX);
    if let (None, Some(alpha)) = (page, bands.alpha)
        && let Some(at) = band(alpha).position(is_see_through)
    {
        bail!(
            "is transparent at {}; pick a band with --page N, from 0 to {alpha}, which is alpha",
            place((at / shape[1], at % shape[1]))
        );
    }
    let array_of = |index| Array::new(&shape, band(index).collect());
    let mut array = bands.read(page, |index| Ok(array_of(index)))?;
    if let Some(alpha) =
        bands.alpha.filter(|&alpha| page.is_some_and(|page| page != alpha) && args.heeds_marks())
    {
        array.nodata.add(array_of(alpha).cells_holding(Marker::of(0u8))?);
    }
    Ok(array)
}

#[cfg(test)]
mod tests {
    use ndarray::array;
    use png::{BitDepth, ColorType};

    use super::*;

    /// Reads a PNG of one row of two pixels.
    fn png(colour: ColorType, depth: BitDepth, data: &[u8], page: Option<usize>) -> Result<Array> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, 2, 1);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        if colour == ColorType::Indexed {
            encoder.set_palette(&[9, 9, 9, 4, 4, 4]);
        }
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        read(&file, &ReadArgs { page, ..ReadArgs::default() })
    }

    #[test]
    fn grey_pngs_give_their_stored_samples() {
        let cases: [(_, _, &[u8], _); 5] = [
            (ColorType::Grayscale, BitDepth::Eight, &[3, 200], [3.0, 200.0]),
            (ColorType::Grayscale, BitDepth::Sixteen, &[1, 2, 255, 255], [258.0, 65535.0]),
            (ColorType::Grayscale, BitDepth::Two, &[0b1101_0000], [3.0, 1.0]),
            (ColorType::Indexed, BitDepth::One, &[0b1000_0000], [4.0, 9.0]),
            (ColorType::Rgba, BitDepth::Eight, &[5, 5, 5, 255, 6, 6, 6, 255], [5.0, 6.0]),
        ];
        for (colour, depth, data, row) in cases {
            assert_eq!(png(colour, depth, data, None).unwrap().matrix::<f64>().unwrap(), array![row]);
        }
    }

    #[test]
    fn colour_and_transparency_are_refused_with_their_place() {
        let error = |colour, data| png(colour, BitDepth::Eight, data, None).err().unwrap().to_string();
        assert!(error(ColorType::Rgb, &[5, 5, 5, 6, 7, 6]).starts_with("has colour at row 0, column 1"));
        assert!(
            error(ColorType::GrayscaleAlpha, &[5, 0, 6, 255])
                .starts_with("is transparent at row 0, column 0")
        );
    }

    #[test]
    fn a_page_is_a_band_that_has_no_data_where_alpha_is_zero() {
        let green = png(ColorType::Rgba, BitDepth::Eight, &[1, 2, 3, 4, 5, 6, 7, 0], Some(1)).unwrap();
        assert_eq!(green.stored::<u8>().unwrap(), array![[2, 6]]);
        assert_eq!(green.nodata.cells.unwrap(), array![[false, true]]);
    }
}
