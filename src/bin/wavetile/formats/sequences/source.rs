//! A sequence file that is parsed ahead, on a thread of its own, and held a chunk at a time.

use std::mem::take;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use anyhow::{Context, Result};

use super::input::{Input, Origin, Reading};
use super::record::{Record, RecordBuf};
use crate::process::files::is_standard_stream;

/// Finished chunks that may wait, beside the one being parsed. They take as long to parse as a GPU to start.
const WAITING_CHUNKS: usize = 2;
/// A shorter record is copied out of the parser's buffers, which is quicker than growing new ones.
const LONG_RECORD: usize = 1 << 20;

pub struct Source {
    origin: Origin,
    /// The file's name, for messages.
    pub name: String,
    reading: Reading,
    chunks: Receiver<Result<Chunk>>,
    held: Vec<Record>,
    seen: usize,
    has_ended: bool,
    has_released: bool,
}

struct Chunk {
    records: Vec<Record>,
    seen: usize,
    is_last: bool,
}

impl Source {
    /// Starts to parse `input`.
    pub fn start(input: Input, reading: Reading) -> Result<Self> {
        let (name, (sender, chunks)) = (input.name.clone(), sync_channel(WAITING_CHUNKS));
        let (origin, parser) = (input.origin.clone(), reading.clone());
        let parse = move || parser.send_chunks(input, &sender).or_else(|error| sender.send(Err(error)));
        // The thread ends at its next chunk once the receiver is gone, or else with the process.
        std::thread::Builder::new().spawn(parse).with_context(|| format!("cannot start to read {name}"))?;
        Ok(Self {
            origin,
            name,
            reading,
            chunks,
            held: Vec::new(),
            seen: 0,
            has_ended: false,
            has_released: false,
        })
    }

    /// The records that have been fetched and not released.
    pub fn held(&self) -> &[Record] {
        &self.held
    }

    /// How many records the file is known to have, in all shards.
    pub fn seen(&self) -> usize {
        self.seen
    }

    /// A guess from the file's size, which is low if it is compressed, and 0 for a pipe.
    pub fn rough_letters(&self) -> u64 {
        self.reading
            .shard
            .share_of(self.origin.path().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len()))
    }

    /// Whether there is nothing left to fetch.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Whether every record is held.
    pub fn is_whole(&self) -> bool {
        self.has_ended && !self.has_released
    }

    /// Whether [`pass`](Self::pass) works more than once. A pipe cannot be read again.
    pub fn can_repeat(&self) -> bool {
        self.is_whole() || self.origin.path().is_none_or(|path| !is_standard_stream(path) && path.is_file())
    }

    /// Adds the next chunk, if any, to the held records.
    pub fn fetch(&mut self) -> Result<()> {
        if self.has_ended {
            return Ok(());
        }
        let mut chunk = self.chunks.recv().with_context(|| format!("cannot read {}", self.name))??;
        (self.seen, self.has_ended) = (chunk.seen, chunk.is_last);
        if self.held.is_empty() {
            self.held = chunk.records;
        } else {
            self.held.try_reserve(chunk.records.len()).with_context(|| too_large(&self.name))?;
            self.held.append(&mut chunk.records);
        }
        Ok(())
    }

    /// Fetches about `bytes` more, or all that is left.
    pub fn fetch_up_to(&mut self, bytes: usize) -> Result<()> {
        let mut chunks = 0..bytes.div_ceil(self.reading.chunk_bytes);
        while !self.has_ended && chunks.next().is_some() {
            self.fetch()?;
        }
        Ok(())
    }

    /// Lets go of the first `count` held records.
    pub fn release(&mut self, count: usize) {
        self.held.drain(..count);
        self.has_released = true;
    }

    /// Reads to the end, only to count the records.
    pub fn skip_rest(&mut self) -> Result<()> {
        while !self.has_ended {
            self.release(self.held.len());
            self.fetch()?;
        }
        Ok(())
    }

    /// Shows all the records to `visit`, chunk by chunk. Unless they are held whole, each pass reads the file anew.
    pub fn pass(&mut self, mut visit: impl FnMut(&[Record]) -> Result<()>) -> Result<()> {
        if self.has_released {
            let input = Input::open(self.origin.clone(), Some(self.reading.scoring.alphabet()))?;
            *self = Self::start(input, self.reading.clone())?;
        }
        loop {
            if self.held.is_empty() {
                self.fetch()?;
            }
            visit(&self.held)?;
            if !self.is_whole() {
                self.release(self.held.len());
            }
            if self.has_ended {
                return Ok(());
            }
        }
    }
}

impl Reading {
    fn send_chunks(&self, mut input: Input, sender: &SyncSender<Result<Chunk>>) -> Result<()> {
        let (mut records, mut record, mut bytes) = (Vec::new(), RecordBuf::default(), 0);
        while input.read(self, &mut record)? {
            if !self.shard.owns(input.count() - 1) {
                continue;
            }
            // A full chunk waits for one more record, so that the last one is known to be the last.
            if bytes >= self.chunk_bytes {
                sender.send(Ok(Chunk {
                    records: take(&mut records),
                    seen: input.count(),
                    is_last: false,
                }))?;
                bytes = 0;
            }
            bytes += record.bytes();
            records.try_reserve(1).with_context(|| too_large(&input.name))?;
            let own = if record.letters.len() < LONG_RECORD { record.clone() } else { take(&mut record) };
            records.push(own.into());
        }
        Ok(sender.send(Ok(Chunk { records, seen: input.count(), is_last: true }))?)
    }
}

fn too_large(name: &str) -> String {
    format!("{name} does not fit in memory")
}
