//! Parsing a matrix file, whose first bytes tell its format.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};

use super::args::{Purpose, ReadArgs};
use super::array::{Array, Bytes};
use super::nodata::Marker;
use super::text::{self, Lines};
use super::{bands, market, npy, png, tiff};
use crate::process::files::{Stream, decode_text, map, peek};

/// Reads `input`, or its `file` in place where that is the same bytes. If `purpose` allows NaN, that is no-data.
pub fn parse(
    input: Stream,
    file: Option<&Path>,
    args: &ReadArgs,
    purpose: Purpose,
    notes: &mut Vec<String>,
) -> Result<Array> {
    let (start, input) = peek(input, market::BANNER.len())?;
    // A compressed file starts otherwise.
    let mapped = || Some(Box::new(map(file?).filter(|map| map.starts_with(&start))?) as Bytes);
    let is_tiff = matches!(start[..], [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..]);
    let mut array = match start[..] {
        _ if is_tiff => tiff::read(&whole(input, mapped())?, file, args)?,
        [0x89, b'P', b'N', b'G', ..] => png::read(&whole(input, mapped())?, args)?,
        [b'P', b'K', 3, 4, ..] => {
            bail!("is a zip archive, such as .npz or .xlsx; save the matrix as .npy or CSV")
        }
        _ if start.starts_with(npy::MAGIC) => bands::of_array(npy::read(input, mapped())?, args.page)?,
        _ => bands::pick(args.page, 1, "pages").and_then(|_| parse_text(input, args, purpose, notes))?,
    };
    // A TIFF has taken the marker already, since that applies before its scale does.
    args.marker().filter(|_| !is_tiff).map(|marker| array.mark_nodata(marker)).transpose()?;
    if matches!(purpose, Purpose::Matrix { allows_nan: true }) {
        array.nodata.add(array.cells_holding(Marker::NAN)?);
    }
    Ok(array)
}

fn parse_text(
    input: Stream,
    args: &ReadArgs,
    mut purpose: Purpose,
    notes: &mut Vec<String>,
) -> Result<Array> {
    if let Purpose::Matrix { allows_nan } = &mut purpose {
        *allows_nan |= args.marker().is_some_and(Marker::is_nan);
    }
    let (start, text) = peek(decode_text(input), market::BANNER.len())?;
    if start.eq_ignore_ascii_case(market::BANNER) {
        market::read(Lines::new(text), notes)
    } else {
        text::read(Lines::new(text), args, purpose, notes)
    }
}

fn whole(mut input: impl Read, mapped: Option<Bytes>) -> Result<Bytes> {
    if let Some(file) = mapped {
        return Ok(file);
    }
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    Ok(Box::new(bytes))
}
