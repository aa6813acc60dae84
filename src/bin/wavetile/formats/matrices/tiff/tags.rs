//! Tags and their values, where the `tiff` crate falls short.

use anyhow::Result;
use tiff::decoder::IfdDecoder;
use tiff::tags::{Tag, ValueBuffer};

/// Bits of `NewSubfileType`.
pub const OVERVIEW: u32 = 1;
pub const MASK: u32 = 4;

/// A tag's value as the file has it, but in this machine's byte order.
pub fn raw_tag(tags: &mut IfdDecoder, tag: Tag) -> Result<Option<ValueBuffer>> {
    let mut value = ValueBuffer::empty(tiff::tags::Type::BYTE);
    let found = tags.find_tag_buf(tag, &mut value)?;
    value.set_byte_order(tiff::tags::ByteOrder::native());
    Ok(found.map(|_| value))
}

/// A tag's text, unless that is blank. Unlike the crate, this takes text that is not ASCII.
pub fn text_tag(tags: &mut IfdDecoder, tag: Tag) -> Result<Option<String>> {
    let text = raw_tag(tags, tag)?.map(|value| String::from_utf8_lossy(value.as_bytes()).replace('\0', ""));
    Ok(text.filter(|text| !text.trim().is_empty()))
}
