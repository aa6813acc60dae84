//! Parsing a matrix file, whose first bytes tell its format.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};

use super::args::{Letters, Purpose, ReadArgs};
use super::array::{Array, Bytes};
use super::letters::{self, LETTERS_ADVICE};
use super::nodata::Marker;
use super::text::{self, Lines};
use super::{bands, market, npy, png, tiff, ts};
use crate::process::files::{Stream, decode_text, map, peek};

/// So much of a text tells its format. Comments may come first.
const TEXT_START_BYTES: usize = 64 << 10;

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
        _ if start.starts_with(npy::MAGIC) => match (purpose, args.page) {
            // A set's third axis holds channels.
            (Purpose::Records(_), None) => npy::read(input, mapped())?,
            _ => bands::of_array(npy::read(input, mapped())?, args)?,
        },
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
    let (start, text) = peek(decode_text(input), TEXT_START_BYTES)?;
    let is_market =
        start.get(..market::BANNER.len()).is_some_and(|own| own.eq_ignore_ascii_case(market::BANNER));
    let start = String::from_utf8_lossy(&start);
    match letters::Layout::of(&start, args.letters, notes) {
        _ if args.letters != Letters::Always && ts::is_at(&start) => {
            ensure!(
                matches!(purpose, Purpose::Records(_)),
                "is a .ts file, which holds a set of series and is read only under --all-pairs"
            );
            ts::read(Lines::new(text))
        }
        Some(layout) => layout.read(text, purpose, notes),
        None if is_market => market::read(Lines::new(text), notes),
        None => text::read(Lines::new(text), args, purpose, notes).map_err(|error| {
            let may_be_letters = args.letters == Letters::WithoutNumbers && letters::are_likely(&start);
            if may_be_letters { anyhow!("{error:#}; {LETTERS_ADVICE}") } else { error }
        }),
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
