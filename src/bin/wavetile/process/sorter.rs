//! Sorts more items than memory holds, through temporary files that have no name and so cannot be left behind.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// So many files are merged into one, which keeps few open.
const MOST_RUNS: usize = 128;

type Items<T> = Box<dyn Iterator<Item = io::Result<T>>>;

pub struct Sorter<T> {
    held: Vec<T>,
    held_bytes: usize,
    most_bytes: usize,
    runs: Vec<File>,
}

impl<T: Ord + Serialize + DeserializeOwned + 'static> Sorter<T> {
    pub fn new(most_bytes: usize) -> Self {
        Self { held: Vec::new(), held_bytes: 0, most_bytes, runs: Vec::new() }
    }

    /// The item takes about so many `bytes` in memory.
    pub fn push(&mut self, item: T, bytes: usize) -> io::Result<()> {
        self.held.push(item);
        self.held_bytes += bytes;
        if self.held_bytes > self.most_bytes {
            let runs = if self.runs.len() < MOST_RUNS { Vec::new() } else { std::mem::take(&mut self.runs) };
            let run = self.merge_with(runs).and_then(write_run).map_err(explain)?;
            self.runs.push(run);
        }
        Ok(())
    }

    pub fn into_sorted(mut self) -> io::Result<Items<T>> {
        let runs = std::mem::take(&mut self.runs);
        Ok(Box::new(self.merge_with(runs).map_err(explain)?.map(|item| item.map_err(explain))))
    }

    /// Gives up the held items, in order among those of the `runs`.
    fn merge_with(&mut self, runs: Vec<File>) -> io::Result<Items<T>> {
        let mut held = std::mem::take(&mut self.held);
        self.held_bytes = 0;
        held.sort_unstable();
        let mut sources = Vec::from_iter(runs.into_iter().map(read_run));
        sources.push(Box::new(held.into_iter().map(Ok)));

        let count = sources.len();
        let mut head_of =
            move |source: usize| sources[source].next().map(|item| Ok(Reverse((item?, source)))).transpose();
        let mut heads: BinaryHeap<_> =
            (0..count).filter_map(|source| head_of(source).transpose()).collect::<io::Result<_>>()?;
        Ok(Box::new(std::iter::from_fn(move || {
            let Reverse((item, source)) = heads.pop()?;
            Some(head_of(source).map(|next| heads.extend(next)).map(|()| item))
        })))
    }
}

fn write_run<T: Serialize>(items: Items<T>) -> io::Result<File> {
    let mut out = BufWriter::new(tempfile::tempfile()?);
    for item in items {
        let bytes = postcard::to_stdvec(&item?).map_err(io::Error::other)?;
        out.write_all(&bytes.len().to_ne_bytes())?;
        out.write_all(&bytes)?;
    }
    let mut file = out.into_inner()?;
    file.rewind()?;
    Ok(file)
}

fn read_run<T: DeserializeOwned>(file: File) -> Items<T> {
    let (mut input, mut length, mut bytes) = (BufReader::new(file), [0; size_of::<usize>()], Vec::new());
    let mut read = move || {
        if input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        input.read_exact(&mut length)?;
        bytes.resize(usize::from_ne_bytes(length), 0);
        input.read_exact(&mut bytes)?;
        postcard::from_bytes(&bytes).map(Some).map_err(io::Error::other)
    };
    Box::new(std::iter::from_fn(move || read().transpose()))
}

fn explain(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    io::Error::other(format!(
        "cannot sort the results in {}: {error}; set TMPDIR to a folder with room",
        folder.display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_runs_merge_into_one_order() {
        for (count, most_bytes) in [(0, 0), (1, 0), (10, 100), (12, 2), (1000, 2)] {
            let mut sorter = Sorter::new(most_bytes);
            let item = |number: u32| (number, number.to_string());
            (0..count).for_each(|step| sorter.push(item(step * 7 % count), 1).unwrap());
            assert!(sorter.runs.len() <= MOST_RUNS);
            let sorted: Vec<_> = sorter.into_sorted().unwrap().map(Result::unwrap).collect();
            assert_eq!(sorted, Vec::from_iter((0..count).map(item)));
        }
    }
}
