//! Numbered lines, ended by LF, CRLF or a lone CR.

use std::borrow::Cow;
use std::io::BufRead;

use anyhow::{Context, Result, ensure};

use crate::process::printable::escape_invalid;

/// A line may have any length, but not without a separator. This is tested as each buffer ends.
const MAX_FIELD_BYTES: usize = 1 << 20;

pub struct Lines<R> {
    reader: R,
    line: Vec<u8>,
    number: usize,
    after_carriage_return: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, line: Vec::new(), number: 0, after_carriage_return: false }
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let found = self.read().with_context(|| format!("line {}", self.number + 1))?;
        self.number += usize::from(found);
        Ok(found)
    }

    fn read(&mut self) -> Result<bool> {
        self.line.clear();
        if self.after_carriage_return && self.reader.fill_buf()?.starts_with(b"\n") {
            self.reader.consume(1);
        }
        let mut field_bytes = 0;
        loop {
            let buffer = self.reader.fill_buf()?;
            let end = memchr::memchr3(b'\n', b'\r', 0, buffer);
            let (piece, mark) = (&buffer[..end.unwrap_or(buffer.len())], end.map(|end| buffer[end]));
            ensure!(
                mark != Some(0),
                "holds a zero byte, so the file is not text, .npy, PNG or TIFF, or is UTF-16 without a \
                 byte-order mark"
            );
            self.line.try_reserve(piece.len()).map_err(std::io::Error::from)?;
            self.line.extend_from_slice(piece);
            self.after_carriage_return = mark == Some(b'\r');
            let used = piece.len() + usize::from(mark.is_some());
            if mark.is_some() || used == 0 {
                self.reader.consume(used);
                return Ok(used > 0 || !self.line.is_empty());
            }
            let tail = piece.iter().rev().position(|byte| b",; \t".contains(byte));
            field_bytes = tail.unwrap_or(field_bytes + used);
            ensure!(field_bytes <= MAX_FIELD_BYTES, "a field is longer than {MAX_FIELD_BYTES} bytes");
            self.reader.consume(used);
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.line
    }

    /// The line, with invalid UTF-8 spelt out so that names that differ only there stay apart.
    pub fn text(&self) -> Cow<'_, str> {
        escape_invalid(&self.line)
    }

    /// The line's number, from 1.
    pub fn number(&self) -> usize {
        self.number
    }

    pub fn place(&self) -> String {
        format!("line {}", self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_may_be_mixed_and_may_straddle_a_buffer() {
        for capacity in 1..8 {
            let mut lines =
                Lines::new(std::io::BufReader::with_capacity(capacity, &b"ab\r\n\nc\rd\r\re"[..]));
            let mut found = Vec::new();
            while lines.advance().unwrap() {
                found.push(lines.text().into_owned());
            }
            assert_eq!(found, ["ab", "", "c", "d", "", "e"]);
            assert_eq!(lines.number(), 6);
        }
    }
}
