//! Opening inputs.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::gzip;
use crate::process::exit::UsageError;
use crate::process::printable::printable;

pub(super) const BUFFER_BYTES: usize = 64 << 10;

pub type Stream = Box<dyn BufRead + Send>;

/// Whether the path is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Takes all of a command's inputs, before any is read.
pub fn validate_inputs(paths: &[&Path]) -> Result<()> {
    let piped = paths.iter().filter(|path| is_standard_stream(path)).count();
    ensure!(piped <= 1, UsageError("only one input can be `-`, since standard input is read once".into()));
    Ok(())
}

/// An input's name as messages give it.
pub fn display_name(path: &Path) -> String {
    if is_standard_stream(path) {
        "standard input".into()
    } else {
        printable(path.as_os_str().as_encoded_bytes()).into_owned()
    }
}

/// The bytes of a file or of standard input, with gzip undone.
pub fn open_input(path: &Path) -> Result<Stream> {
    let cannot_read = || format!("cannot read {}", display_name(path));
    let source = if is_standard_stream(path) {
        buffered(io::stdin())
    } else {
        buffered(File::open(path).with_context(cannot_read)?)
    };
    let (magic, bytes) = peek(source, gzip::MAGIC.len()).with_context(cannot_read)?;
    Ok(if magic == gzip::MAGIC { buffered(gzip::Decoder::new(bytes)) } else { bytes })
}

/// The first `count` bytes, and a reader that still begins there. A pipe's buffer may hold fewer.
pub fn peek(mut input: Stream, count: usize) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    input.by_ref().take(count as u64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

/// As [`open_input`], with a byte-order mark dropped and UTF-16 turned into UTF-8. Other bytes pass as they are.
pub fn open_text(path: &Path) -> Result<Stream> {
    Ok(decode_text(open_input(path)?))
}

/// What [`open_text`] does, for an input that is already open.
pub fn decode_text(input: Stream) -> Stream {
    buffered(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input))
}

fn buffered(source: impl Read + Send + 'static) -> Stream {
    Box::new(BufReader::with_capacity(BUFFER_BYTES, source))
}
