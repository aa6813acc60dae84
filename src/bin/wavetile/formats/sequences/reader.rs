//! The layout of records. It knows no alphabet, so any bytes may be letters.

use std::io::{self, BufRead};

use anyhow::{Context, Result, bail, ensure};

use super::lines::{Lines, is_space, leading_spaces, remove_spaces, starts_comment};
use super::record::RecordBuf;
use crate::process::printable::printable;

const MAX_NAME_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
enum Layout {
    Fasta,
    Fastq,
    Bare,
}

/// Where a line that starts with `;` or `#` is a comment. Among qualities it never is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comments {
    Anywhere,
    /// Only where no letter can stand, since in text those two are letters.
    OutsideRecords,
}

/// Reads one record at a time, into buffers that the caller keeps.
pub struct Reader<R> {
    lines: Lines<R>,
    layout: Layout,
    comments: Comments,
    bare_name: String,
    /// The first lines of bare text, if they looked like comments but no header followed.
    bare_start: Vec<u8>,
    count: usize,
    raw_name: Vec<u8>,
}

impl<R: BufRead> Reader<R> {
    /// The first byte after any comments settles the layout. Bare letters are one record called `bare_name`.
    pub fn new(source: R, bare_name: String, comments: Comments) -> Result<Self> {
        let (mut lines, mut bare_start) = (Lines(source), Vec::new());
        while comments == Comments::OutsideRecords && lines.peek()?.is_some_and(starts_comment) {
            lines.append_to(&mut bare_start)?;
        }
        let layout = match lines.peek_past_comments()? {
            Some(b'>') => Layout::Fasta,
            Some(b'@') => Layout::Fastq,
            None if bare_start.is_empty() => bail!("there is no sequence in it"),
            _ => Layout::Bare,
        };
        Ok(Self { lines, layout, comments, bare_name, bare_start, count: 0, raw_name: Vec::new() })
    }

    /// Overwrites `record` with the next one, or returns false at the end.
    pub fn read(&mut self, record: &mut RecordBuf) -> Result<bool> {
        let next = self.lines.peek_past_comments().with_context(|| format!("after record {}", self.count))?;
        if next.is_none() && self.count > 0 {
            return Ok(false);
        }
        self.count += 1;
        record.name.clear();
        record.letters.clear();
        record.qualities.clear();
        match self.layout {
            Layout::Fasta => self.read_fasta(record),
            Layout::Fastq => self.read_fastq(record),
            Layout::Bare => self.read_bare(record),
        }
        .with_context(|| place(self.count, record))?;
        Ok(true)
    }

    fn read_bare(&mut self, record: &mut RecordBuf) -> Result<()> {
        record.name.clone_from(&self.bare_name);
        record.letters = std::mem::take(&mut self.bare_start);
        self.read_letters(&mut record.letters, |_| false).map(drop)
    }

    fn read_fasta(&mut self, record: &mut RecordBuf) -> Result<()> {
        self.read_header(b'>', &mut record.name)?;
        self.read_letters(&mut record.letters, |first| first == b'>').map(drop)
    }

    fn read_fastq(&mut self, RecordBuf { name, letters, qualities }: &mut RecordBuf) -> Result<()> {
        self.read_header(b'@', name)?;
        let next = self.read_letters(letters, |first| matches!(first, b'+' | b'@'))?;
        ensure!(next == Some(b'+'), "the record is cut off after letter {}, with no '+' line", letters.len());
        self.lines.read(|_| Ok(()))?;

        // A line of qualities may start with '@' or '+', so only their number tells where they end.
        let mut before_last_line = 0;
        let cut_off = |count| format!("the record is cut off after quality {count} of {}", letters.len());
        while qualities.len() < letters.len() {
            before_last_line = qualities.len();
            ensure!(
                self.lines.peek().with_context(|| cut_off(before_last_line))?.is_some(),
                cut_off(before_last_line)
            );
            self.lines.append_to(qualities).with_context(|| cut_off(qualities.len()))?;
            remove_spaces(qualities, before_last_line);
        }
        if qualities.len() > letters.len() {
            let took_next_header = before_last_line > 0 && qualities[before_last_line] == b'@';
            ensure!(!took_next_header, cut_off(before_last_line));
            bail!("there are {} qualities for {} letters", qualities.len(), letters.len());
        }
        // Testing all at once, with no early exit, is vectorised.
        if !qualities.iter().fold(true, |valid, quality| valid & quality.is_ascii_graphic()) {
            let position = qualities.iter().take_while(|quality| quality.is_ascii_graphic()).count();
            bail!(
                "quality {} is {}, not one of '!' to '~'",
                position + 1,
                describe_start(&qualities[position..])
            );
        }
        Ok(())
    }

    /// Keeps the header's first word. A record without one is named after its number.
    fn read_header(&mut self, mark: u8, name: &mut String) -> Result<()> {
        let word = &mut self.raw_name;
        word.clear();
        let (mut first, mut complete) = (None, false);
        self.lines.read(|mut piece| {
            if first.is_none() {
                first = piece.split_off_first().copied();
            }
            if !complete {
                let piece = if word.is_empty() { &piece[leading_spaces(piece)..] } else { piece };
                let end = piece.iter().position(|&byte| is_space(byte));
                word.extend_from_slice(&piece[..end.unwrap_or(piece.len())]);
                complete = end.is_some();
            }
            match word.len() {
                ..=MAX_NAME_BYTES => Ok(()),
                _ => Err(io::Error::other(format!("the name is longer than {MAX_NAME_BYTES} bytes"))),
            }
        })?;
        ensure!(
            first == Some(mark),
            "it starts with {}, not '{}'",
            describe_start(first.as_slice()),
            mark as char
        );
        if word.is_empty() {
            *name = format!("record_{}", self.count);
        } else {
            name.push_str(&printable(word));
        }
        Ok(())
    }

    /// Reads lines up to one whose first byte `ends` them, and returns that byte.
    fn read_letters(&mut self, letters: &mut Vec<u8>, ends: impl Fn(u8) -> bool) -> Result<Option<u8>> {
        let mut read_lines = || loop {
            let next = match self.comments {
                Comments::Anywhere => self.lines.peek_past_comments()?,
                Comments::OutsideRecords => self.lines.peek()?,
            };
            match next {
                Some(first) if !ends(first) => self.lines.append_to(letters)?,
                next => return io::Result::Ok(next),
            }
        };
        let next = read_lines();
        remove_spaces(letters, 0);
        next.with_context(|| format!("after letter {}", letters.len()))
    }
}

/// A record as messages name it, by its number from 1.
pub fn place(number: usize, record: &RecordBuf) -> String {
    match record.name.as_str() {
        "" => format!("record {number}"),
        name => format!("record {number} ({name})"),
    }
}

/// The character that `bytes` start with, in a form that shows even an invisible one.
pub fn describe_start(bytes: &[u8]) -> String {
    let start = &bytes[..bytes.len().min(4)];
    match start.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next()) {
        Some(character) if character.is_ascii_graphic() => format!("'{character}'"),
        Some(character) if character.is_alphanumeric() => {
            format!("'{character}' (U+{:04X})", character as u32)
        }
        Some(character) => format!("U+{:04X}", character as u32),
        None => format!("the byte 0x{:02X}", start.first().unwrap_or(&0)),
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use proptest::prelude::*;

    use super::*;

    /// Each record as `name letters qualities`, or the error.
    fn read_in_pieces(text: &[u8], piece: usize, comments: Comments) -> Result<Vec<String>, String> {
        let read_all = || -> Result<_> {
            let mut reader = Reader::new(BufReader::with_capacity(piece, text), "bare".into(), comments)?;
            let (mut record, mut found) = (RecordBuf::default(), Vec::new());
            while reader.read(&mut record)? {
                let line = format!(
                    "{} {} {}",
                    record.name,
                    printable(&record.letters),
                    printable(&record.qualities)
                );
                found.push(line.trim_end().to_owned());
            }
            Ok(found)
        };
        read_all().map_err(|error| format!("{error:#}"))
    }

    fn read_with(text: &[u8], comments: Comments) -> Result<Vec<String>, String> {
        let whole = read_in_pieces(text, 1 << 12, comments);
        for piece in 1..4 {
            assert_eq!(read_in_pieces(text, piece, comments), whole, "in pieces of {piece}");
        }
        whole
    }

    fn read(text: &[u8]) -> Result<Vec<String>, String> {
        read_with(text, Comments::Anywhere)
    }

    #[test]
    fn comments_are_skipped_but_never_among_qualities() {
        assert_eq!(read(b"#x\n; y\n>a\n;z\nAC\n # >b\nGT\n#").unwrap(), ["a ACGT"]);
        assert_eq!(read(b";x\nAC\n#y\nGT").unwrap(), ["bare ACGT"]);
        let fastq = b"#x\n@a\nAC\n;y\nGT\n+\n#I\n;I\n# z\n@b\nA\n+\n#\n;end";
        assert_eq!(read(fastq).unwrap(), ["a ACGT #I;I", "b A #"]);
    }

    #[test]
    fn text_has_comments_only_outside_its_records() {
        let read = |text: &[u8]| read_with(text, Comments::OutsideRecords).unwrap();
        assert_eq!(read(b"; x\n>a\n#if\n;"), ["a #if;"]);
        assert_eq!(read(b"#if a\n;b\nc\n#endif"), ["bare #ifa;bc#endif"]);
        assert_eq!(read(b"#tag"), ["bare #tag"]);
        assert_eq!(read(b"@a\n#b\n+\n##\n#x\n"), ["a #b ##"]);
    }

    #[test]
    fn fasta_may_be_untidy() {
        let records = read(b"\n >a first\r\nAC gt\r\n\r\n\tNN \r>  b\tsecond\n>\nT\n>last").unwrap();
        assert_eq!(records, ["a ACgtNN", "b", "record_3 T", "last"]);
    }

    #[test]
    fn fastq_may_be_wrapped_or_empty() {
        let records = read(b"@a x\nAC\nGT\n+a x\n@I\n+I\n\n@empty\n\n+\n\n@b\r\nA\r\n+\r\n>").unwrap();
        assert_eq!(records, ["a ACGT @I+I", "empty", "b A >"]);
    }

    #[test]
    fn bare_letters_keep_every_byte_but_white_space() {
        assert_eq!(read(b"caf\xe9 \0\n>au lait\n").unwrap(), [r"bare caf\xe9\x00>aulait"]);
    }

    #[test]
    fn broken_records_are_named() {
        for (text, message) in [
            (" \n", "there is no sequence in it"),
            ("; nothing\n", "there is no sequence in it"),
            ("@a\nACG", "record 1 (a): the record is cut off after letter 3, with no '+' line"),
            ("@a\nAC\n@b\nA\n+\nI", "record 1 (a): the record is cut off after letter 2, with no '+' line"),
            ("@a\nA\n+\nI\n@b\nACG\n+\nII", "record 2 (b): the record is cut off after quality 2 of 3"),
            ("@a\nACG\n+\nII\n@b\nA\n+\nI", "record 1 (a): the record is cut off after quality 2 of 3"),
            ("@a\nAC\n+\nIII\n", "record 1 (a): there are 3 qualities for 2 letters"),
            ("@a\nAC\n+\nI\x1b\n", "record 1 (a): quality 2 is U+001B, not one of '!' to '~'"),
            ("@a\nA\n+\nI\n>b\nA", "record 2: it starts with '>', not '@'"),
        ] {
            assert_eq!(read(text.as_bytes()).unwrap_err(), message);
        }
    }

    #[test]
    fn an_endless_name_is_refused() {
        let endless = io::Read::chain(&b">"[..], io::repeat(b'x'));
        let error = Reader::new(BufReader::new(endless), String::new(), Comments::Anywhere)
            .unwrap()
            .read(&mut RecordBuf::default());
        assert_eq!(format!("{:#}", error.unwrap_err()), "record 1: the name is longer than 65536 bytes");
    }

    proptest! {
        #[test]
        fn buffer_edges_change_nothing(text in "[>@#][>@#+AI \t\r\n\x0bé]{0,40}") {
            for comments in [Comments::Anywhere, Comments::OutsideRecords] {
                let read = |piece| read_in_pieces(text.as_bytes(), piece, comments);
                prop_assert_eq!(read(1), read(64));
            }
        }
    }
}
