//! Reading a matrix file, whose first bytes tell its format.

use std::io::{BufRead, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::args::ReadArgs;
use super::array::{Array, Bytes};
use super::nodata::Marker;
use super::text::{self, Lines, Purpose};
use super::{bands, market, npy, png, tiff};
use crate::process::files::{decode_text, display_name, is_standard_stream, map, open_input};

/// Reads a file, or standard input for `-`, that must have data in every cell. `note` is told of what was left out.
pub fn read(path: &Path, args: &ReadArgs, purpose: Purpose, note: impl Fn(String)) -> Result<Array> {
    let array = read_with_nodata(path, args, purpose, note)?;
    array.nodata.validate_absent().with_context(|| display_name(path))?;
    Ok(array)
}

/// The same for a caller that heeds [`Array::nodata`]. If `purpose` allows NaN, that is no-data too.
pub fn read_with_nodata(
    path: &Path,
    args: &ReadArgs,
    purpose: Purpose,
    note: impl Fn(String),
) -> Result<Array> {
    let (name, input) = (display_name(path), open_input(path)?);
    let (file, mut notes) = (Some(path).filter(|path| !is_standard_stream(path)), Vec::new());
    let mut array = parse(input, file, args, purpose, &mut notes).context(name.clone())?;
    if matches!(purpose, Purpose::Matrix { allows_nan: true }) {
        array.nodata.add(array.cells_holding(Marker::NAN).context(name.clone())?);
    }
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
    let mut array = match start[..] {
        // Its markers apply before its scale does.
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => {
            return tiff::read((*whole(input, mapped())?).as_ref(), file, args);
        }
        [0x89, b'P', b'N', b'G', ..] => png::read((*whole(input, mapped())?).as_ref(), args)?,
        [b'P', b'K', 3, 4, ..] => {
            bail!("is a zip archive, such as .npz or .xlsx; save the matrix as .npy or CSV")
        }
        _ if start.starts_with(npy::MAGIC) => bands::of_array(npy::read(input, mapped())?, args.page)?,
        _ => bands::pick(args.page, 1, "pages").and_then(|_| parse_text(input, args, purpose, notes))?,
    };
    args.marker().map(|marker| array.mark_nodata(marker)).transpose()?;
    Ok(array)
}

fn parse_text(
    input: Box<dyn BufRead + Send>,
    args: &ReadArgs,
    mut purpose: Purpose,
    notes: &mut Vec<String>,
) -> Result<Array> {
    if let Purpose::Matrix { allows_nan } = &mut purpose {
        *allows_nan |= args.marker().is_some_and(Marker::is_nan);
    }
    let (start, text) = peek(decode_text(input))?;
    if start.eq_ignore_ascii_case(market::BANNER) {
        market::read(Lines::new(text), notes)
    } else {
        text::read(Lines::new(text), &args.text, purpose, notes)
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
