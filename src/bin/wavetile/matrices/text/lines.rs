//! Numbered lines, ended by LF, CRLF or a lone CR.

use std::borrow::Cow;
use std::io::{self, BufRead};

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
    pub fn advance(&mut self) -> io::Result<bool> {
        self.line.clear();
        if self.after_carriage_return && self.reader.fill_buf()?.starts_with(b"\n") {
            self.reader.consume(1);
        }
        loop {
            let buffer = self.reader.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            if buffer.is_empty() && self.line.is_empty() {
                return Ok(false);
            }
            self.line.extend_from_slice(&buffer[..length]);
            self.after_carriage_return = buffer.get(length) == Some(&b'\r');
            self.reader.consume(end.map_or(length, |end| end + 1));
            if end.is_some() || length == 0 {
                self.number += 1;
                return Ok(true);
            }
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.line
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.line)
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
            let mut lines = Lines::new(io::BufReader::with_capacity(capacity, &b"ab\r\n\nc\rd\r\re"[..]));
            let mut found = Vec::new();
            while lines.advance().unwrap() {
                found.push(lines.text().into_owned());
            }
            assert_eq!(found, ["ab", "", "c", "d", "", "e"]);
            assert_eq!(lines.number(), 6);
        }
    }
}
