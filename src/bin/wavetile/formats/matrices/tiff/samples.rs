//! How the bytes of a decompressed row hold its samples.

use anyhow::{Result, bail, ensure};
use tiff::decoder::IfdDecoder;
use tiff::tags::{ByteOrder, Predictor, SampleFormat, Tag};

use super::codec::Codec;
use crate::formats::matrices::element::{Class, Element, ElementType, with_element};
use crate::formats::matrices::nodata::Marker;

/// An unsigned integer that holds the bits of one sample.
pub trait Word: Element + TryFrom<u64> {
    fn low_bits(of: u64) -> Self {
        Self::try_from(of & u64::MAX >> (64 - 8 * size_of::<Self>())).unwrap_or_else(|_| unreachable!())
    }
}

impl<W: Element + TryFrom<u64>> Word for W {}

pub struct Samples {
    pub bits: usize,
    /// The type whose bits a [`Word`] holds. That of `float16` is `u16`.
    pub element: ElementType,
    pub is_half: bool,
    /// The samples of each pixel that lie side by side.
    pub interleaved: usize,
    order: ByteOrder,
    predictor: Predictor,
}

impl Samples {
    pub fn new(tags: &mut IfdDecoder, order: ByteOrder, codec: Codec, interleaved: usize) -> Result<Self> {
        let mut common = |tag| -> Result<u16> {
            let each = tags.find_tag_unsigned_vec(tag)?.unwrap_or_default();
            ensure!(each.is_sorted_by(|a, b| a == b), "its bands differ in {tag:?}");
            Ok(each.first().copied().unwrap_or(1))
        };
        let bits = usize::from(common(Tag::BitsPerSample)?);
        let class = match SampleFormat::from_u16_exhaustive(common(Tag::SampleFormat)?) {
            SampleFormat::Uint => Class::Unsigned,
            SampleFormat::Int => Class::Signed,
            SampleFormat::IEEEFP => Class::Float,
            _ => bail!("holds complex or untyped samples, not real numbers"),
        };
        // As in libtiff, a predictor is part of the compression.
        let predictor = if codec == Codec::None { 1 } else { common(Tag::Predictor)? };
        let Some(predictor) = Predictor::from_u16(predictor) else {
            bail!("has the unknown predictor {predictor}")
        };

        let (size, is_half) = (bits.div_ceil(8).next_power_of_two(), (class, bits) == (Class::Float, 16));
        // GDAL and libtiff disagree on the order of three bytes.
        let can_unpack =
            class == Class::Unsigned && predictor == Predictor::None && bits < 32 && bits % 24 != 0;
        match ElementType::of(if is_half { Class::Unsigned } else { class }, size) {
            Some(element) if bits == 8 * size || can_unpack => {
                Ok(Self { bits, element, is_half, interleaved, order, predictor })
            }
            _ => bail!(
                "has samples of {bits} bits in a form that is not read; convert it with \
                 `gdal_translate -ot Float64 in.tif out.tif`"
            ),
        }
    }

    /// `marker` as a sample would hold it.
    pub fn rounded(&self, marker: Marker) -> Marker {
        let half = marker.cell().filter(|_| self.is_half).map(half::f16::from_f64);
        half.map_or(marker, |half| Marker::of(half.to_f32()))
    }

    /// The bits of `marker` as a sample, if one can hold it.
    pub fn word<W: Word>(&self, marker: Marker) -> Option<W> {
        if self.is_half {
            return Some(W::low_bits(half::f16::from_f64(marker.cell()?).to_bits().into()));
        }
        with_element!(self.element, T => bytemuck::try_cast(marker.cell::<T>()?).ok())
    }

    /// Fills `out` with sample `band` of the first pixels of `row`, which it may overwrite.
    pub fn unpack<W: Word>(&self, row: &mut [u8], band: usize, out: &mut [W]) {
        let (size, bits, step) = (size_of::<W>(), self.bits, self.interleaved);
        let big_endian = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
        let indices = (band..).step_by(step);
        match self.predictor {
            // The row holds the first byte of every sample, then the second, and so on, as differences.
            Predictor::FloatingPoint => {
                (step..row.len()).for_each(|at| row[at] = row[at].wrapping_add(row[at - step]));
                let plane = row.len() / size;
                fill(
                    out,
                    indices.map(|at| (0..size).map(|byte| &row[byte * plane + at]).fold(0, big_endian)),
                );
            }
            // Packed samples start at the high bit, whatever the file's byte order.
            _ if bits != 8 * size => fill(
                out,
                indices.map(|at| {
                    let (start, end) = (at * bits, (at + 1) * bits);
                    let word = row[start / 8..end.div_ceil(8)].iter().fold(0, big_endian);
                    word >> (end.next_multiple_of(8) - end) & ((1 << bits) - 1)
                }),
            ),
            Predictor::None if step == 1 && self.order == ByteOrder::native() => {
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(out);
                bytes.copy_from_slice(&row[..bytes.len()]);
            }
            _ => {
                let words = indices.map(|at| match (self.order, row[at * size..][..size].iter()) {
                    (ByteOrder::BigEndian, bytes) => bytes.fold(0, big_endian),
                    (ByteOrder::LittleEndian, bytes) => bytes.rfold(0, big_endian),
                });
                let add_up = |sum: &mut u64, difference| {
                    *sum = sum.wrapping_add(difference);
                    Some(*sum)
                };
                if self.predictor == Predictor::None {
                    fill(out, words)
                } else {
                    fill(out, words.scan(0, add_up))
                }
            }
        }
    }
}

fn fill<W: Word>(out: &mut [W], words: impl Iterator<Item = u64>) {
    out.iter_mut().zip(words).for_each(|(cell, word)| *cell = W::low_bits(word));
}
