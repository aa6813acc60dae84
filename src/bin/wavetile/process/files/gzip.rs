//! Unpacking gzip and bgzip, with errors that say that the compression is at fault and not the content.

use std::io::{self, BufRead, Read};

use flate2::GzHeader;
use flate2::bufread::MultiGzDecoder;

pub const MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Each of bgzip's blocks is a gzip member whose extra field has this start, and then the block's size less 1.
const BGZF_FIELD: &[u8] = b"BC\x02\x00";
/// Its end marker is an empty block, of 28 bytes.
const BGZF_END_FIELD: &[u8] = b"BC\x02\x00\x1b\x00";

pub struct Decoder<R>(MultiGzDecoder<R>);

impl<R: BufRead> Decoder<R> {
    pub fn new(packed: R) -> Self {
        Self(MultiGzDecoder::new(packed))
    }

    /// A bgzip file that is cut between two blocks is still valid gzip, so only its last block shows the loss.
    fn lacks_end_marker(&self) -> bool {
        let extra = self.0.header().and_then(GzHeader::extra);
        extra.is_some_and(|field| field.starts_with(BGZF_FIELD) && field != BGZF_END_FIELD)
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("the gzip data is cut off"),
            io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
                io::Error::other(format!("the gzip data is damaged ({error})"))
            }
            _ => error,
        })?;
        if count == 0 && !buffer.is_empty() && self.lacks_end_marker() {
            return Err(io::Error::other("the bgzip data is cut off: its end marker is missing"));
        }
        Ok(count)
    }
}
