//! A sequence file as a stream of records whose letters suit the scoring.

use std::collections::VecDeque;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use wavetile::{Alphabet, Composition, Interpretation, Scoring, Side};

use super::reader::{Comments, Reader, describe_start, place};
use super::record::RecordBuf;
use super::shard::Shard;
use crate::process::files::{Stream, display_name, is_standard_stream, open_text};
use crate::process::printable::printable;

/// Empty and masked records add nothing to a sample, but take memory.
const MAX_SAMPLE_BYTES: usize = 64 << 20;

/// Which records of a file are wanted, and how they are checked and grouped.
#[derive(Clone)]
pub struct Reading {
    pub scoring: Scoring,
    pub interpretation: Interpretation,
    pub side: Side,
    pub shard: Shard,
    pub chunk_bytes: usize,
}

/// Where records come from.
#[derive(Clone)]
pub enum Origin {
    File(PathBuf),
    /// The command line. Each is named by its letters.
    Typed(Vec<String>),
}

impl Origin {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Typed(_) => None,
        }
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        self.path().map_or_else(|| "--query".into(), display_name)
    }
}

pub struct Input {
    pub origin: Origin,
    /// The file's name, for messages.
    pub name: String,
    reader: Reader<Stream>,
    /// Records that were read to detect the alphabet, and are still to be handed out.
    sampled: VecDeque<RecordBuf>,
    count: usize,
    has_letters: bool,
}

impl Input {
    /// Without an `alphabet`, the file is DNA or protein.
    pub fn open(origin: Origin, alphabet: Option<Alphabet>) -> Result<Self> {
        let name = origin.name();
        let (text, bare_name): (Stream, _) = match &origin {
            Origin::File(path) => (open_text(path)?, bare_name(path)),
            Origin::Typed(sequences) => {
                let fasta =
                    String::from_iter(sequences.iter().map(|letters| format!(">{letters}\n{letters}\n")));
                (Box::new(Cursor::new(fasta)), String::new())
            }
        };
        let comments =
            if alphabet == Some(Alphabet::Text) { Comments::OutsideRecords } else { Comments::Anywhere };
        let reader = Reader::new(text, bare_name, comments).with_context(|| name.clone())?;
        Ok(Self { origin, name, reader, sampled: VecDeque::new(), count: 0, has_letters: false })
    }

    /// How many records have been handed out.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The first letters that tell DNA from protein. It takes no record out of the stream.
    pub fn sample(&mut self) -> Result<Composition> {
        let (mut sample, mut record, mut bytes) = (Composition::default(), RecordBuf::default(), 0);
        while !sample.is_full()
            && bytes < MAX_SAMPLE_BYTES
            && self.reader.read(&mut record).with_context(|| self.name.clone())?
        {
            sample.add(&record.letters);
            bytes += record.bytes();
            self.sampled.push_back(std::mem::take(&mut record));
        }
        Ok(sample)
    }

    /// Overwrites `record` with the next one, or returns false at the end.
    pub fn read(&mut self, reading: &Reading, record: &mut RecordBuf) -> Result<bool> {
        if let Some(sampled) = self.sampled.pop_front() {
            *record = sampled;
        } else if !self.reader.read(record).with_context(|| self.name.clone())? {
            ensure!(self.has_letters, "{}: there is no sequence in it: every record is empty", self.name);
            return Ok(false);
        }
        self.count += 1;
        prepare(record, reading).with_context(|| format!("{}: {}", self.name, place(self.count, record)))?;
        self.has_letters |= !record.letters.is_empty();
        Ok(true)
    }
}

/// Drops a record's gap characters, and refuses anything else that does not suit the scoring.
fn prepare(record: &mut RecordBuf, Reading { scoring, interpretation, side, .. }: &Reading) -> Result<()> {
    let RecordBuf { letters, qualities, .. } = record;
    // Neither DNA nor protein has a gap among its letters, so a record without any is scanned only once.
    if scoring.first_invalid(letters).is_some() {
        let is_gap = |letter: &u8| matches!(letter, b'-' | b'.') && scoring.alphabet() != Alphabet::Text;
        let mut start = 0;
        for stretch in letters.split(is_gap) {
            if let Some(offset) = scoring.first_invalid(stretch) {
                bail!(stray(scoring, letters, start + offset));
            }
            start += stretch.len() + 1;
        }
        let mut in_step = letters.iter();
        qualities.retain(|_| !in_step.next().is_some_and(is_gap));
        letters.retain(|letter| !is_gap(letter));
    }
    ensure!(
        !interpretation.is_dna_among_proteins(*side, letters),
        "it is DNA among proteins; remove it, or give --alphabet protein to read it as one"
    );
    Ok(())
}

/// What is wrong with a letter, and the likely remedy.
fn stray(scoring: &Scoring, letters: &[u8], position: usize) -> String {
    const ARCHIVES: [&[u8]; 4] = [b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"];
    let advice = match letters[position] {
        _ if ARCHIVES.iter().any(|magic| letters.starts_with(magic)) => {
            "only gzip is unpacked, so pipe other archives in"
        }
        b'>' => "a FASTA file starts with '>', and so does each header's line",
        b';' | b'#' => "a comment needs a line of its own",
        0 => "the file is binary, or UTF-16 without a byte-order mark",
        _ => "remove it, or choose another --alphabet (text compares any bytes)",
    };
    let alphabet = scoring.alphabet();
    let letter = describe_start(&letters[position..]);
    format!("position {} is {letter}, which the {alphabet} scoring lacks; {advice}", position + 1)
}

/// The file's name without folder and extensions, as one word.
fn bare_name(path: &Path) -> String {
    if is_standard_stream(path) {
        return "stdin".into();
    }
    let unpacked =
        if path.extension().is_some_and(|end| end == "gz") { &path.with_extension("") } else { path };
    let stem = unpacked.file_stem().unwrap_or(path.as_os_str());
    printable(stem.as_encoded_bytes()).replace(char::is_whitespace, "_")
}
