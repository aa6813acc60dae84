//! Opening inputs.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::gzip;
use crate::process::exit::UsageError;
use crate::process::printable::printable;

pub(super) const BUFFER_BYTES: usize = 64 << 10;

/// Whether the path is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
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
pub fn open_input(path: &Path) -> Result<Box<dyn BufRead + Send>> {
    let cannot_read = || format!("cannot read {}", display_name(path));
    let mut source: Box<dyn Read + Send> = if is_standard_stream(path) {
        static TAKEN: AtomicBool = AtomicBool::new(false);
        ensure!(
            !TAKEN.swap(true, Ordering::Relaxed),
            UsageError("only one input can be `-`, since standard input is read once".into())
        );
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(cannot_read)?)
    };

    // A pipe may deliver one byte at a time, so a peek at the buffer would not do.
    let mut magic = Vec::new();
    source.by_ref().take(gzip::MAGIC.len() as u64).read_to_end(&mut magic).with_context(cannot_read)?;
    let compressed = magic == gzip::MAGIC;
    let bytes = buffered(Cursor::new(magic).chain(source));
    Ok(if compressed { buffered(gzip::Decoder::new(bytes)) } else { bytes })
}

/// As [`open_input`], with a byte-order mark dropped and UTF-16 turned into UTF-8. Other bytes pass as they are.
pub fn open_text(path: &Path) -> Result<Box<dyn BufRead + Send>> {
    Ok(decode_text(open_input(path)?))
}

/// What [`open_text`] does, for an input that is already open.
pub fn decode_text(input: Box<dyn BufRead + Send>) -> Box<dyn BufRead + Send> {
    buffered(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input))
}

fn buffered(source: impl Read + Send + 'static) -> Box<dyn BufRead + Send> {
    Box::new(BufReader::with_capacity(BUFFER_BYTES, source))
}
