//! A file of records that only grows. What lies past the length that the head gives is left from a torn save.

use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::path::Path;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::key::Key;

/// A record's key and length.
const RECORD_HEAD_BYTES: u64 = 24;

/// What a head says of a log.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Seal {
    bytes: u64,
    checksum: Key,
}

/// The part of a log that has been synced.
#[derive(Clone, Default)]
pub(super) struct Log {
    pub bytes: u64,
    pub records: usize,
    hasher: Xxh3,
}

/// Each record's key, and where its content lies.
pub(super) type Index = Vec<(Key, Range<u64>)>;

impl Log {
    pub fn seal(&self) -> Seal {
        Seal { bytes: self.bytes, checksum: Key::from(&self.hasher) }
    }

    /// `None` unless `file` begins with what was sealed.
    pub fn check(file: &File, seal: Seal) -> io::Result<Option<(Self, Index)>> {
        let (mut reader, mut log, mut index) =
            (BufReader::new(file.take(seal.bytes)), Self::default(), Index::new());
        let readable = seal.bytes.min(file.metadata()?.len());
        while log.bytes + RECORD_HEAD_BYTES <= readable {
            let (mut key, mut length) = ([0; 16], [0; 8]);
            for field in [&mut key[..], &mut length] {
                reader.read_exact(field)?;
                log.hasher.update(field);
            }
            let (start, mut content) =
                (log.bytes + RECORD_HEAD_BYTES, reader.by_ref().take(u64::from_le_bytes(length)));
            log.bytes = start + io::copy(&mut content, &mut log.hasher)?;
            log.records += 1;
            index.push((Key(key), start..log.bytes));
        }
        Ok((log.seal() == seal).then_some((log, index)))
    }

    /// The longer log that results.
    pub fn append(&self, path: &Path, records: impl Iterator<Item = (Key, Bytes)>) -> io::Result<Self> {
        let (file, mut longer) = (OpenOptions::new().create(true).append(true).open(path)?, self.clone());
        file.set_len(self.bytes)?;
        let mut out = BufWriter::new(&file);
        for (Key(key), content) in records {
            for field in [&key, &(content.len() as u64).to_le_bytes()[..], &content] {
                out.write_all(field)?;
                longer.hasher.update(field);
            }
            longer.bytes += RECORD_HEAD_BYTES + content.len() as u64;
            longer.records += 1;
        }
        out.flush()?;
        file.sync_data().map(|()| longer)
    }
}
