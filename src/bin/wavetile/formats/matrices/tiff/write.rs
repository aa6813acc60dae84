//! What comes before the rows of an uncompressed TIFF.

use std::io::Cursor;

use anyhow::{Context, Result};
use ndarray::ArrayView2;
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::{PhotometricInterpretation, SampleFormat, Tag};

use super::georeference::Georeference;
use super::tags::MASK;
use crate::formats::matrices::element::{Class, Element};

const STRIP_BYTES: usize = 1 << 20;
const MAX_STRIPS: usize = 1 << 20;
/// For both directories, without the lists of strips and the georeferencing.
const ROOM_FOR_TAGS: usize = 1024;

/// What a TIFF holds beside its cells.
#[derive(Default)]
pub struct Extras<'a, T> {
    pub georeference: Option<&'a Georeference>,
    /// The value of the cells that have no data.
    pub marker: Option<T>,
    /// True at the cells that have no data.
    pub mask: Option<ArrayView2<'a, bool>>,
}

/// The header of a TIFF of `T`, with so many `pages` of one `shape`. Past 4 GiB it is a BigTIFF.
pub fn header<T: Element>(pages: usize, shape: (usize, usize), extras: &Extras<T>) -> Result<Vec<u8>> {
    let header = header_of_kind::<TiffKindStandard, T>(pages, shape, extras);
    let header = header.or_else(|_| header_of_kind::<TiffKindBig, T>(pages, shape, extras));
    header.context("the table is too large for a TIFF; write it as .npy")
}

/// The tags, and then the mask, which only a single page has.
fn header_of_kind<K: TiffKind, T: Element>(
    pages: usize,
    shape: (usize, usize),
    extras: &Extras<T>,
) -> Result<Vec<u8>> {
    let (cells, mask) = (Strips::new(shape, 8 * size_of::<T>()), Strips::new(shape, 1));
    let copied_bytes: usize = copied_tags(extras).iter().map(|(.., bytes)| bytes.len()).sum();
    let mask_start =
        pages * (ROOM_FOR_TAGS + copied_bytes + (cells.count() + mask.count()) * 2 * size_of::<u64>());
    let mut header = vec![0; mask_start];
    extras.mask.inspect(|mask| pack_mask(*mask, &mut header));
    header.resize(header.len().next_multiple_of(size_of::<u64>()), 0);
    let cells_start = header.len();

    let mut encoder = TiffEncoder::<_, K>::new_generic(Cursor::new(&mut header[..mask_start]))?;
    for page in 0..pages {
        let mut tags = encoder.image_directory()?;
        cells.describe(cells_start + page * cells.rows * cells.row_bytes, &mut tags)?;
        describe_samples(extras, &mut tags)?;
        tags.finish()?;
    }
    if extras.mask.is_some() {
        let mut tags = encoder.image_directory()?;
        mask.describe(mask_start, &mut tags)?;
        tags.write_tag(Tag::NewSubfileType, MASK)?;
        tags.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::TransparencyMask)?;
        tags.finish()?;
    }
    Ok(header)
}

fn copied_tags<'a, T>(extras: &Extras<'a, T>) -> &'a [(Tag, tiff::tags::Type, Vec<u8>)] {
    extras.georeference.map_or(&[], |georeference| &georeference.tags)
}

fn describe_samples<K: TiffKind, T: Element>(
    extras: &Extras<T>,
    tags: &mut DirectoryEncoder<Cursor<&mut [u8]>, K>,
) -> Result<()> {
    tags.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero)?;
    let format = match T::CLASS {
        Class::Unsigned => SampleFormat::Uint,
        Class::Signed => SampleFormat::Int,
        Class::Float => SampleFormat::IEEEFP,
    };
    tags.write_tag(Tag::SampleFormat, format.to_u16())?;
    let marker = extras.marker.map(|marker| (Tag::GdalNodata, tiff::tags::Type::ASCII, marker_text(marker)));
    for (tag, kind, bytes) in copied_tags(extras).iter().chain(&marker) {
        let entry = tags.write_entry_bytes(*kind, bytes)?;
        tags.extend_from(&[(*tag, entry)].into_iter().collect());
        // What follows must start at an even offset.
        if tags.write_data(&[0u8; 0][..])? % 2 == 1 {
            tags.write_data(0u8)?;
        }
    }
    Ok(())
}

/// GDAL reads the text as an `f64`, so an `f32` needs all the digits of that.
fn marker_text<T: Element>(marker: T) -> Vec<u8> {
    let mut text = Vec::new();
    if T::CLASS == Class::Float {
        marker.to_f64().print(&mut text)
    } else {
        marker.print(&mut text)
    }
    text.make_ascii_lowercase();
    text.push(0);
    text
}

/// Appends a bit for each cell, which is set if that has data.
fn pack_mask(nodata: ArrayView2<bool>, out: &mut Vec<u8>) {
    for row in nodata.rows() {
        out.extend(row.axis_chunks_iter(ndarray::Axis(0), 8).map(|cells| {
            cells
                .iter()
                .zip((0..8).rev())
                .fold(0, |byte, (&is_nodata, bit)| byte | u8::from(!is_nodata) << bit)
        }));
    }
}

/// An image of one band, cut into strips that lie one after the other.
struct Strips {
    rows: usize,
    columns: usize,
    bits: usize,
    row_bytes: usize,
    strip_rows: usize,
}

impl Strips {
    fn new((rows, columns): (usize, usize), bits: usize) -> Self {
        let row_bytes = if bits < 8 { columns.div_ceil(8 / bits) } else { columns * (bits / 8) };
        let strip_rows = STRIP_BYTES.div_ceil(row_bytes).max(rows.div_ceil(MAX_STRIPS)).min(rows);
        Self { rows, columns, bits, row_bytes, strip_rows }
    }

    fn count(&self) -> usize {
        self.rows.div_ceil(self.strip_rows)
    }

    fn describe<K: TiffKind>(
        &self,
        start: usize,
        tags: &mut DirectoryEncoder<Cursor<&mut [u8]>, K>,
    ) -> Result<()> {
        let Self { rows, columns, bits, row_bytes, strip_rows } = *self;
        let offset = |bytes: usize| K::convert_offset(bytes as u64);
        offset(start + rows * row_bytes)?;
        let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
        for row in (0..rows).step_by(strip_rows) {
            offsets.push(offset(start + row * row_bytes)?);
            lengths.push(offset(strip_rows.min(rows - row) * row_bytes)?);
        }
        tags.write_tag(Tag::ImageWidth, u32::try_from(columns)?)?;
        tags.write_tag(Tag::ImageLength, u32::try_from(rows)?)?;
        tags.write_tag(Tag::BitsPerSample, bits as u16)?;
        tags.write_tag(Tag::Compression, 1u16)?;
        tags.write_tag(Tag::SamplesPerPixel, 1u16)?;
        tags.write_tag(Tag::RowsPerStrip, strip_rows as u32)?;
        tags.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
        Ok(tags.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths))?)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::formats::matrices::args::ReadArgs;
    use crate::formats::matrices::tiff::read::read;

    #[test]
    fn both_kinds_read_back_over_several_strips_with_their_mask() {
        let table = Array2::from_shape_fn((700, 1001), |(row, column)| row as i32 * 1000 - column as i32);
        let mask = table.mapv(|cell| cell % 7 == 0);
        let extras = Extras::<i32> { mask: Some(mask.view()), ..Extras::default() };
        for header in
            [header(1, table.dim(), &extras), header_of_kind::<TiffKindBig, _>(1, table.dim(), &extras)]
        {
            let file = [&header.unwrap(), bytemuck::cast_slice(table.as_slice().unwrap())].concat();
            let array = read(&file, None, &ReadArgs::default()).unwrap();
            assert_eq!(array.stored::<i32>().unwrap(), table);
            assert_eq!(array.nodata.cells.unwrap(), mask);
        }
    }

    #[test]
    fn a_header_without_its_data_is_refused_before_allocating() {
        let header = header::<f64>(1, (100_000, 100_000), &Extras::default()).unwrap();
        let error = read(&header, None, &ReadArgs::default()).err().unwrap();
        assert!(error.to_string().contains("shorter than its header says"), "{error}");
    }
}
