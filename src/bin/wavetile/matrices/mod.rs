//! Matrix files. A file's first bytes tell its format when reading, and its extension when writing.

mod array;
mod element;
mod image;
mod market;
mod npy;
mod series;
mod text;
mod write;

use std::io::{BufRead, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};

pub use self::array::Array;
use self::array::Bytes;
pub(crate) use self::element::with_element;
pub use self::element::{Element, ElementType, Float};
pub use self::text::*;
pub use self::write::{MatrixFile, MatrixPath};
use crate::files::{decode_text, display_name, map, open_input};

/// How to read a matrix file, where the file leaves it open.
#[derive(clap::Args, Default)]
pub struct ReadArgs {
    #[command(flatten)]
    pub text: TextArgs,
}

/// Reads a file, or standard input for `-`. `note` is told of anything that was left out or assumed.
pub fn read(path: &Path, args: &ReadArgs, purpose: Purpose, note: impl Fn(String)) -> Result<Array> {
    let (name, input) = (display_name(path), open_input(path)?);
    let mut notes = Vec::new();
    let array = parse(input, Some(path), args, purpose, &mut notes).context(name.clone())?;
    notes.iter().for_each(|text| note(format!("{name}: {text}")));
    Ok(array)
}

/// Reads `input`, or its `file` in place where that is the same bytes.
pub fn parse(
    input: Box<dyn BufRead + Send>,
    file: Option<&Path>,
    args: &ReadArgs,
    purpose: Purpose,
    notes: &mut Vec<String>,
) -> Result<Array> {
    let (start, input) = peek(input)?;
    // A compressed file starts otherwise.
    let mapped = || Some(Box::new(map(file?).filter(|map| map.starts_with(&start))?) as Bytes);
    match start[..] {
        _ if start.starts_with(npy::MAGIC) => npy::read(input, mapped()),
        [0x89, b'P', b'N', b'G', ..] => image::read_png((*whole(input, mapped())?).as_ref()),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => {
            image::read_tiff((*whole(input, mapped())?).as_ref(), notes)
        }
        [b'P', b'K', 3, 4, ..] => {
            bail!("is a zip archive, such as .npz or .xlsx; save the matrix as .npy or CSV")
        }
        _ => {
            let (start, text) = peek(decode_text(input))?;
            if start.eq_ignore_ascii_case(market::BANNER) {
                market::read(Lines::new(text), notes)
            } else {
                text::read(Lines::new(text), &args.text, purpose, notes)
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

fn whole(mut input: impl Read, mapped: Option<Bytes>) -> Result<Bytes> {
    if let Some(file) = mapped {
        return Ok(file);
    }
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    Ok(Box::new(bytes))
}
