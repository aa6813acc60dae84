//! TIFF files made tag by tag.

use std::io::Cursor;

use bytemuck::Pod;
use tiff::decoder::Decoder;
use tiff::encoder::{TiffEncoder, TiffValue};
use tiff::tags::{Tag, ValueBuffer};

use crate::sandbox::Sandbox;

pub struct Image {
    tags: Vec<(Tag, ValueBuffer)>,
    /// The strips or tiles. An empty one is left out, as in a sparse file.
    chunks: Vec<Vec<u8>>,
}

impl Image {
    /// Unsigned samples of `bits` bits, in chunks as they are stored.
    pub fn stored((rows, columns): (u32, u32), bits: u16, chunks: &[&[u8]]) -> Self {
        Self { tags: Vec::new(), chunks: chunks.iter().map(|chunk| chunk.to_vec()).collect() }
            .with(Tag::ImageLength, rows)
            .with(Tag::ImageWidth, columns)
            .with(Tag::BitsPerSample, bits)
            .with(Tag::PhotometricInterpretation, 1u16)
    }

    pub fn of<T: Pod, const COLUMNS: usize>(rows: &[[T; COLUMNS]]) -> Self {
        let format = 1 + "uif".find(&std::any::type_name::<T>()[..1]).unwrap() as u16;
        let shape = (rows.len() as u32, COLUMNS as u32);
        Self::stored(shape, 8 * size_of::<T>() as u16, &[bytemuck::cast_slice(rows)])
            .with(Tag::SampleFormat, format)
    }

    pub fn with(mut self, tag: Tag, value: impl TiffValue) -> Self {
        self.tags.push((tag, ValueBuffer::from_value(&value)));
        self
    }
}

pub fn tiff(images: impl IntoIterator<Item = Image>) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for Image { tags, chunks } in images {
        let mut directory = encoder.image_directory().unwrap();
        let lengths = Vec::from_iter(chunks.iter().map(|chunk| chunk.len() as u32));
        let write = |chunk: &Vec<u8>| {
            if chunk.is_empty() { 0 } else { directory.write_data(&chunk[..]).unwrap() as u32 }
        };
        let offsets = Vec::from_iter(chunks.iter().map(write));
        let is_tiled = tags.iter().any(|(tag, _)| *tag == Tag::TileWidth);
        let lists = if is_tiled {
            [Tag::TileOffsets, Tag::TileByteCounts]
        } else {
            [Tag::StripOffsets, Tag::StripByteCounts]
        };
        directory.write_tag(lists[0], &offsets[..]).unwrap();
        directory.write_tag(lists[1], &lengths[..]).unwrap();
        tags.iter().for_each(|(tag, value)| directory.write_tag_buf(*tag, value).unwrap());
        directory.finish().unwrap();
    }
    file.into_inner()
}

/// A written TIFF, as another reader sees it.
pub fn open(sandbox: &Sandbox, name: &str) -> Decoder<Cursor<Vec<u8>>> {
    Decoder::new(Cursor::new(std::fs::read(sandbox.path(name)).unwrap())).unwrap()
}

/// The cells of the decoder's image, row by row.
pub fn cells<T: Pod>(decoder: &mut Decoder<Cursor<Vec<u8>>>) -> Vec<T> {
    bytemuck::pod_collect_to_vec(decoder.read_image().unwrap().as_buffer(0).as_bytes())
}
