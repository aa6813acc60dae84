//! One image of a TIFF: a grid of chunks, which are strips or tiles, each compressed by itself.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use tiff::decoder::IfdDecoder;
use tiff::tags::{ByteOrder, Tag};

use super::codec::Codec;
use super::samples::{Samples, Word};
use crate::formats::matrices::array::{Array, element_count, with_room, zeros};
use crate::formats::matrices::bands::Bands;
use crate::formats::matrices::nodata::{Marker, place};

/// Values of `PhotometricInterpretation`.
const RGB: u16 = 2;
const Y_CB_CR: u16 = 6;

pub struct Image<'a> {
    pub shape: [usize; 2],
    pub bands: Bands,
    pub samples: Samples,
    codec: Codec,
    /// Whether each stored byte starts at its low bit: `FillOrder` 2.
    is_bit_reversed: bool,
    chunk_shape: [usize; 2],
    /// Row by row, and band after band unless those are interleaved. A sparse file leaves some empty.
    chunks: Vec<&'a [u8]>,
}

impl<'a> Image<'a> {
    pub fn new(file: &'a [u8], order: ByteOrder, tags: &mut IfdDecoder) -> Result<Self> {
        let mut short = |tag| tags.find_tag_unsigned::<u16>(tag).map(|value| value.unwrap_or(1));
        let codec = Codec::new(short(Tag::Compression)?)?;
        let (count, photometric) =
            (short(Tag::SamplesPerPixel)?.into(), short(Tag::PhotometricInterpretation)?);
        let (is_planar, is_bit_reversed) =
            (short(Tag::PlanarConfiguration)? == 2, short(Tag::FillOrder)? == 2);
        ensure!(
            photometric != Y_CB_CR,
            "holds YCbCr colour; convert it with `gdal_translate in.tif out.tif`"
        );
        let extra = tags.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?.unwrap_or_default();
        ensure!(extra.len() < count, "has {count} bands, and calls {} of them extra", extra.len());
        let alpha = extra.iter().position(|kind| matches!(kind, 1 | 2)).map(|at| count - extra.len() + at);
        let samples = Samples::new(tags, order, codec, if is_planar { 1 } else { count })?;

        let is_tiled = tags.directory().contains(Tag::TileOffsets);
        let strip_rows = tags.find_tag_unsigned(Tag::RowsPerStrip)?.unwrap_or(usize::MAX);
        let mut length = |tag| tags.get_tag_unsigned::<u32>(tag).map(|length| length as usize);
        let shape = [length(Tag::ImageLength)?, length(Tag::ImageWidth)?];
        let (chunk_shape, [offsets, lengths]) = if is_tiled {
            ([length(Tag::TileLength)?, length(Tag::TileWidth)?], [Tag::TileOffsets, Tag::TileByteCounts])
        } else {
            ([strip_rows.min(shape[0]), shape[1]], [Tag::StripOffsets, Tag::StripByteCounts])
        };
        element_count(&shape)?;
        element_count(&[chunk_shape[0], chunk_shape[1], samples.interleaved, samples.bits])?;
        let mut list = |tag| tags.find_tag_unsigned_vec::<usize>(tag).map(Option::unwrap_or_default);
        let chunks = list(offsets)?.into_iter().zip(list(lengths)?).map(|(offset, length)| {
            ensure!(offset > 0 || length == 0, "one of its strips or tiles starts at byte 0");
            let chunk = file.get(offset..offset.saturating_add(length));
            chunk.with_context(|| format!("is shorter than its header says: the shape is {shape:?}"))
        });
        let bands = Bands { count, is_rgb: photometric == RGB, alpha };
        let chunks = chunks.collect::<Result<_>>()?;
        Ok(Self { shape, bands, samples, codec, is_bit_reversed, chunk_shape, chunks })
    }

    /// The stored samples of `band`. The chunks that a sparse file leaves out hold `nodata`, or else 0.
    pub fn read_band(&self, band: usize, nodata: Option<Marker>) -> Result<Array> {
        let element = self.samples.element;
        let array = match self.samples.bits {
            _ if self.samples.is_half => {
                let words = self.words::<u16>(band, nodata)?;
                let mut widened = with_room(words.len())?;
                widened.extend(words.into_iter().map(|bits| half::f16::from_bits(bits).to_f32()));
                return Ok(Array::new(&self.shape, widened));
            }
            ..=8 => Array::new(&self.shape, self.words::<u8>(band, nodata)?),
            9..=16 => Array::new(&self.shape, self.words::<u16>(band, nodata)?),
            17..=32 => Array::new(&self.shape, self.words::<u32>(band, nodata)?),
            _ => Array::new(&self.shape, self.words::<u64>(band, nodata)?),
        };
        Ok(Array { element, ..array })
    }

    fn words<W: Word>(&self, band: usize, nodata: Option<Marker>) -> Result<Vec<W>> {
        let ([rows, columns], [chunk_rows, chunk_columns]) = (self.shape, self.chunk_shape);
        let across = columns.div_ceil(chunk_columns);
        let count = rows.div_ceil(chunk_rows) * across;
        let (plane, band) = (band / self.samples.interleaved, band % self.samples.interleaved);
        let chunks = self.chunks.chunks_exact(count).nth(plane);
        let chunks =
            chunks.with_context(|| format!("lists too few strips or tiles for {rows} x {columns}"))?;

        let corner = |index: usize| (index / across * chunk_rows, index % across * chunk_columns);
        let row_bytes = (chunk_columns * self.samples.interleaved * self.samples.bits).div_ceil(8);
        let visible_bytes = |index: usize| chunk_rows.min(rows - corner(index).0) * row_bytes;
        let mut max_bytes = 0;
        for (index, chunk) in chunks.iter().enumerate().filter(|(_, chunk)| !chunk.is_empty()) {
            ensure!(
                visible_bytes(index) <= chunk.len().saturating_mul(self.codec.best_ratio()),
                "is shorter than its header says: {} bytes cannot hold {chunk_rows} x {chunk_columns} pixels",
                chunk.len()
            );
            max_bytes = max_bytes.max(visible_bytes(index));
        }

        let absent = nodata.and_then(|marker| self.samples.word::<W>(marker));
        let (mut words, mut buffer) = (zeros::<W>(rows * columns)?, zeros::<u8>(max_bytes)?);
        for (index, &chunk) in chunks.iter().enumerate() {
            let (top, left) = corner(index);
            let targets = words[top * columns..].chunks_mut(columns).take(chunk_rows);
            let targets = targets.map(|row| &mut row[left..columns.min(left + chunk_columns)]);
            if !chunk.is_empty() {
                let decoded = &mut buffer[..visible_bytes(index)];
                (self.codec.decode(&self.in_bit_order(chunk), decoded))
                    .with_context(|| format!("the strip or tile at {} is damaged", place((top, left))))?;
                for (target, row) in targets.zip(decoded.chunks_exact_mut(row_bytes)) {
                    self.samples.unpack(row, band, target);
                }
            } else if let Some(absent) = absent {
                targets.for_each(|target| target.fill(absent));
            }
        }
        Ok(words)
    }

    fn in_bit_order(&self, chunk: &'a [u8]) -> Cow<'a, [u8]> {
        if self.is_bit_reversed {
            chunk.iter().map(|byte| byte.reverse_bits()).collect()
        } else {
            chunk.into()
        }
    }
}
