//! An output that may be compressed, in the blocks of gzip that samtools and tabix can index.

use std::io::{self, Write};

use anyhow::Result;
use noodles_bgzf::io::Writer;

use crate::process::files::OutputFile;

/// Holds one of the two, until it is committed.
pub struct Sink {
    plain: Option<OutputFile>,
    compressed: Option<Writer<OutputFile>>,
}

impl Sink {
    pub fn new(file: OutputFile, is_compressed: bool) -> Self {
        match is_compressed {
            true => Self { plain: None, compressed: Some(Writer::new(file)) },
            false => Self { plain: Some(file), compressed: None },
        }
    }

    pub fn out(&mut self) -> &mut dyn Write {
        match (&mut self.plain, &mut self.compressed) {
            (Some(plain), _) => plain,
            (_, compressed) => compressed.as_mut().expect("a sink holds its file until it is committed"),
        }
    }

    /// Lets a reader see what has been written, unless that would cut a compressed block short.
    pub fn flush(&mut self) -> io::Result<()> {
        self.plain.as_mut().map_or(Ok(()), Write::flush)
    }

    pub fn commit(mut self) -> Result<()> {
        let finished = self.compressed.take().map(Writer::finish).transpose()?;
        OutputFile::commit_all(finished.or(self.plain.take()))
    }
}

impl Drop for Sink {
    /// Left to itself, the compressor would give a failed run's output the end marker of a whole one.
    fn drop(&mut self) {
        self.compressed.take().map(Writer::into_inner);
    }
}
