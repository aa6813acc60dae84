//! Letters as series of their code points, from FASTA, FASTQ or plain text.
//!
//! Unless told otherwise, only a file without a number in it is taken for letters, so that no slip in a table of
//! numbers can turn it into text.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};

use super::annotations::{Annotations, Stack};
use super::args::{Letters, Purpose};
use super::array::Array;
use super::text::is_number;
use crate::formats::sequences::{Comments, Reader, Record, describe_start, place};
use crate::process::files::Stream;
use crate::process::printable::quoted;

pub const LETTERS_ADVICE: &str = "if the file is text, give its name in the rule to --letters";

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Sequences,
    /// Plain text, taken for that because it shows no number.
    Words,
    /// Plain text, whatever it holds.
    Verbatim,
}

impl Layout {
    /// That of a text which begins with `start`, if it is to be read as letters.
    pub fn of(start: &str, letters: Letters, notes: &mut Vec<String>) -> Option<Self> {
        match letters {
            Letters::Never => None,
            Letters::Always => {
                let note = "starts as FASTA or FASTQ does, but under --letters its headers are letters too";
                notes.extend(starts_sequences(start).then(|| note.into()));
                Some(Self::Verbatim)
            }
            Letters::WithoutNumbers if starts_sequences(start) => Some(Self::Sequences),
            Letters::WithoutNumbers => {
                let is_text = start.contains(char::is_alphabetic) && !start.contains('\0');
                (is_text && first_number(start).is_none()).then_some(Self::Words)
            }
        }
    }

    /// One series, or for a set one from each record or line.
    pub fn read(self, text: Stream, purpose: Purpose, notes: &mut Vec<String>) -> Result<Array> {
        let (mut codes, is_set) = (Codes::default(), matches!(purpose, Purpose::Records(_)));
        match self {
            Self::Sequences => codes.push_records(text, is_set)?,
            _ => codes.push_lines(&whole_text(text, self == Self::Words)?, is_set, notes)?,
        }
        let Codes { points, ends } = codes;
        ensure!(!points.is_empty(), "holds no letters");
        if self == Self::Words {
            notes.push("holds no numbers, so it is read as letters".into());
        }
        let stack = Some(Stack { ends, lines: Vec::new() });
        let text = Some(Annotations { stack, are_letters: true, ..Annotations::default() });
        Ok(Array { text, ..Array::new(&[points.len(), 1], points) })
    }
}

/// A table's heading may start as a record's header does, but numbers follow it.
fn starts_sequences(start: &str) -> bool {
    let lines = start.split(['\n', '\r']).map(str::trim);
    let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with(['#', ';']));
    lines.next().is_some_and(|line| line.starts_with(['>', '@']))
        && lines.next().is_none_or(|line| line.starts_with('>') || !line.contains(char::is_numeric))
}

/// Whether a text that begins with `start`, and is no table, may have been meant as letters.
pub fn are_likely(start: &str) -> bool {
    start.matches(char::is_alphabetic).count() > start.matches(char::is_numeric).count()
}

/// The first word that has a digit or is a number without one, as `inf` is.
fn first_number(text: &str) -> Option<&str> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .find(|word| word.contains(char::is_numeric) || is_number(word))
}

/// The text, with each line ended by LF.
fn whole_text(mut source: Stream, refuses_numbers: bool) -> Result<String> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let valid = valid.split('\0').next().unwrap_or(valid);
    let text = valid.replace("\r\n", "\n").replace('\r', "\n");
    ensure!(
        valid.len() == bytes.len(),
        "line {} holds {}; save the text as UTF-8",
        text.split('\n').count(),
        describe_start(&bytes[valid.len()..])
    );
    let numbered = |(line, number)| Some((number, first_number(line).filter(|_| refuses_numbers)?));
    if let Some((number, word)) = text.lines().zip(1..).find_map(numbered) {
        bail!("line {number} holds {} after lines without a number; {LETTERS_ADVICE}", quoted(word));
    }
    Ok(text)
}

#[derive(Default)]
struct Codes {
    points: Vec<u32>,
    ends: Vec<usize>,
}

impl Codes {
    fn push(&mut self, series: &str) -> Result<()> {
        self.points.try_reserve(series.len()).map_err(io::Error::from)?;
        self.points.extend(series.chars().map(u32::from));
        self.ends.push(self.points.len());
        Ok(())
    }

    fn push_lines(&mut self, text: &str, is_set: bool, notes: &mut Vec<String>) -> Result<()> {
        if !is_set {
            return self.push(text.strip_suffix('\n').unwrap_or(text));
        }
        let is_blank = |line: &str| line.trim().is_empty();
        if let Some(empty) = text.lines().position(is_blank) {
            notes.push(format!("skipped the blank lines, of which the first is line {}", empty + 1));
        }
        text.lines().filter(|line| !is_blank(line)).try_for_each(|line| self.push(line))
    }

    fn push_records(&mut self, text: Stream, is_set: bool) -> Result<()> {
        let mut reader = Reader::new(text, String::new(), Comments::Anywhere)?;
        let mut record = Record::default();
        while reader.read(&mut record)? {
            let place = place(self.ends.len() + 1, &record);
            ensure!(
                is_set || self.ends.is_empty(),
                "{place}: a name stands for one record, except under --all-pairs"
            );
            self.push(upper_case(&mut record.letters).context(place)?)?;
        }
        Ok(())
    }
}

fn upper_case(letters: &mut [u8]) -> Result<&str> {
    ensure!(!letters.is_empty(), "it has no letters");
    let is_stray = |&letter: &u8| !letter.is_ascii_graphic() || letter.is_ascii_digit() || letter == b'>';
    if let Some(at) = letters.iter().position(is_stray) {
        bail!("position {} is {}, which is no letter of a sequence", at + 1, describe_start(&letters[at..]));
    }
    letters.make_ascii_uppercase();
    Ok(str::from_utf8(letters)?)
}
