//! Lines of any length, ended by LF, CRLF or a lone CR, without a copy of their own.

use std::io::{self, BufRead};

pub struct Lines<R>(pub R);

impl<R: BufRead> Lines<R> {
    /// Skips blank lines and indentation, and returns the byte that follows without taking it.
    pub fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            let buffer = self.0.fill_buf()?;
            let blanks = leading_spaces(buffer);
            let next = buffer.get(blanks).copied();
            if blanks == 0 {
                return Ok(next);
            }
            self.0.consume(blanks);
        }
    }

    /// As [`peek`](Self::peek), and skips comment lines too.
    pub fn peek_past_comments(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.peek()? {
                Some(first) if starts_comment(first) => self.read(|_| Ok(()))?,
                next => return Ok(next),
            }
        }
    }

    /// Hands the rest of the line to `take`, in as many pieces as it arrives in.
    pub fn read(&mut self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        loop {
            let buffer = self.0.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            take(&buffer[..end.unwrap_or(buffer.len())])?;
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.0.consume(used);
            if end.is_some() || used == 0 {
                return Ok(());
            }
        }
    }

    /// Appends the rest of the line, white space and all.
    pub fn append_to(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        self.read(|piece| {
            bytes.try_reserve(piece.len())?;
            bytes.extend_from_slice(piece);
            Ok(())
        })
    }
}

pub fn starts_comment(byte: u8) -> bool {
    matches!(byte, b';' | b'#')
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub fn leading_spaces(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| is_space(byte)).count()
}

/// Removes the white space from `bytes[start..]`.
pub fn remove_spaces(bytes: &mut Vec<u8>, start: usize) {
    // There is rarely any, and a search with no early exit is vectorised.
    if bytes[start..].iter().fold(u8::MAX, |min, &byte| min.min(byte)) <= b' ' {
        bytes.extract_if(start.., |byte| is_space(*byte)).for_each(drop);
    }
}
