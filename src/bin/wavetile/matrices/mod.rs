//! Matrix files. A file's first bytes tell its format when reading, and its extension when writing.

mod array;
mod element;
mod image;
mod market;
mod npy;
mod text;
mod write;

use std::fs::File;
use std::io::{BufRead, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use memmap2::Mmap;

pub use self::array::Array;
use self::array::Bytes;
pub(crate) use self::element::with_element;
pub use self::element::{Element, ElementType, Float};
use self::text::Lines;
pub use self::text::Records;
pub use self::write::{MatrixFile, MatrixPath};
use crate::files::{decode_text, display_name, is_standard_stream, open_input};

/// Reads a file, or standard input for `-`. `note` is told of anything that was left out or assumed.
pub fn read(path: &Path, note: impl Fn(String)) -> Result<Array> {
    read_as(path, None, note)
}

/// The same for a file with a series in each row, which [`Array::records`] then gives.
pub fn read_records(path: &Path, records: Records, note: impl Fn(String)) -> Result<Array> {
    read_as(path, Some(records), note)
}

fn read_as(path: &Path, records: Option<Records>, note: impl Fn(String)) -> Result<Array> {
    let (name, input) = (display_name(path), open_input(path)?);
    let mut notes = Vec::new();
    let array = parse(path, input, records, &mut notes).context(name.clone())?;
    notes.iter().for_each(|text| note(format!("{name}: {text}")));
    Ok(array)
}

fn parse(
    path: &Path,
    input: Box<dyn BufRead + Send>,
    records: Option<Records>,
    notes: &mut Vec<String>,
) -> Result<Array> {
    let (start, input) = peek(input)?;
    match start[..] {
        _ if start.starts_with(npy::MAGIC) => npy::read(whole(path, &start, input)?),
        [0x89, b'P', b'N', b'G', ..] => image::read_png((*whole(path, &start, input)?).as_ref()),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => {
            image::read_tiff((*whole(path, &start, input)?).as_ref(), notes)
        }
        [b'P', b'K', 3, 4, ..] => {
            bail!("is a zip archive, such as .npz or .xlsx; save the matrix as .npy or CSV")
        }
        _ => {
            let (start, text) = peek(decode_text(input))?;
            if start.eq_ignore_ascii_case(market::BANNER) {
                market::read(Lines::new(text), notes)
            } else {
                text::read(Lines::new(text), records, notes)
            }
        }
    }
}

/// Enough of the start to tell the format, and a reader that still begins there.
fn peek(mut input: Box<dyn BufRead + Send>) -> Result<(Vec<u8>, Box<dyn BufRead + Send>)> {
    let mut start = Vec::new();
    input.by_ref().take(market::BANNER.len() as u64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

/// All of `input`. That is the file itself, mapped, unless it is a pipe or compressed.
fn whole(path: &Path, start: &[u8], mut input: impl Read) -> Result<Bytes> {
    if !is_standard_stream(path) && path.is_file() {
        // SAFETY: the map is only read, and our outputs replace a file without writing into it. As with any
        // mapping, another program must not change the file meanwhile.
        let map = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
        if let Some(map) = map.ok().filter(|map| map.starts_with(start)) {
            return Ok(Box::new(map));
        }
    }
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    Ok(Box::new(bytes))
}
