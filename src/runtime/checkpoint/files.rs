//! A checkpoint's files. Finished work goes into the *journal*, and the borders that an unfinished sweep has saved into
//! a log of their own, which goes when the sweep does. So nothing large is written twice. The *head* says how much of
//! each log counts, and is replaced whole.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::key::Key;
use super::log::{Index, Log, Seal};
use super::progress::OpenGrid;
use crate::grid::{decode, encode};

const HEAD: &str = "wavetile.checkpoint";
const DRAFT: &str = "wavetile.checkpoint.new";
const JOURNAL: &str = "wavetile.journal";
/// Followed by the log's number.
const BORDERS: &str = "wavetile.borders.";
/// The journal's number among the logs.
const JOURNAL_LOG: u64 = 0;
const MAGIC: &[u8; 8] = b"WAVETILE";
const VERSION: u32 = 1;
/// The ranks of a killed job can outlive their launcher by a moment.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) type OpenGrids = BTreeMap<Key, OpenGrid>;
type Logs = BTreeMap<u64, Log>;

#[derive(Serialize, Deserialize)]
struct Head<G> {
    fingerprint: Key,
    logs: BTreeMap<u64, Seal>,
    grids: G,
}

pub(super) struct Files {
    folder: PathBuf,
    fingerprint: Key,
    /// As the head has them. `None` until there is one.
    logs: Option<Logs>,
    _lock: Option<File>,
}

/// What earlier runs have finished.
#[derive(Default)]
pub(super) struct Journal {
    file: Option<File>,
    places: HashMap<Key, Range<u64>>,
}

impl Journal {
    pub fn read(&mut self, key: Key) -> io::Result<Option<Bytes>> {
        self.file.as_ref().zip(self.places.get(&key)).map(|(file, place)| read_at(file, place)).transpose()
    }
}

impl Files {
    /// Changes nothing in a folder that it refuses.
    pub fn open(folder: &Path, fingerprint: Key) -> io::Result<(Self, Journal, OpenGrids)> {
        fs::create_dir_all(folder)?;
        let mut files = Self { folder: folder.into(), fingerprint, logs: None, _lock: lock(folder)? };
        let (journal, grids) = match fs::read(folder.join(HEAD)) {
            Ok(bytes) => files.resume(&bytes)?,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) if files.logs_on_disk()?.is_empty() => Default::default(),
            Err(_) => return Err(damaged(&format!("{HEAD} is missing"))),
        };
        // A folder that cannot be written should show now, and not at the first save.
        files.new_draft()?;
        fs::remove_file(folder.join(DRAFT))?;
        Ok((files, journal, grids))
    }

    pub fn exist(&self) -> bool {
        self.logs.is_some()
    }

    fn resume(&mut self, bytes: &[u8]) -> io::Result<(Journal, OpenGrids)> {
        let Head { fingerprint, logs: seals, mut grids } = parse_head(bytes)?;
        if fingerprint != self.fingerprint {
            return Err(refused("it belongs to another job, whose inputs or options differ"));
        }
        let (mut logs, mut contents) = (Logs::new(), BTreeMap::<_, (File, Index)>::new());
        for (number, seal) in seals {
            let name = name_of(number);
            let file = File::open(self.folder.join(&name)).map_err(|error| match error.kind() {
                ErrorKind::NotFound => damaged(&format!("{name} is missing")),
                _ => error,
            })?;
            let (log, index) =
                Log::check(&file, seal)?.ok_or_else(|| damaged(&format!("{name} fails its checksum")))?;
            logs.insert(number, log);
            contents.insert(number, (file, index));
        }
        for sweep in grids.values_mut().flat_map(|grid| &mut grid.sweeps) {
            let Some((file, index)) = contents.get(&sweep.log) else { continue };
            for (_, place) in index {
                sweep
                    .harvests
                    .push(decode(&read_at(file, place)?).map_err(|error| damaged(&error.to_string()))?);
            }
        }
        self.logs = Some(logs);
        let journal = contents.remove(&JOURNAL_LOG);
        let journal =
            journal.map(|(file, index)| Journal { file: Some(file), places: index.into_iter().collect() });
        Ok((journal.unwrap_or_default(), grids))
    }

    /// After a failure or a kill at any point, the files hold this checkpoint or the last.
    pub fn save(&mut self, records: &[(Key, Bytes)], grids: &OpenGrids) -> io::Result<()> {
        if self.logs.is_none() {
            // A log without a head would count as damage.
            self.replace_head(Logs::new(), &OpenGrids::new())?;
        }
        let saved = self.extend_logs(records, grids).and_then(|logs| self.replace_head(logs, grids));
        // This also gives a full disk its space back. What it misses, the next save or the removal gets.
        let _ = self.trim_logs();
        saved
    }

    fn extend_logs(&self, records: &[(Key, Bytes)], grids: &OpenGrids) -> io::Result<Logs> {
        let so_far =
            |number| self.logs.as_ref().and_then(|logs| logs.get(&number)).cloned().unwrap_or_default();
        let path = |number| self.folder.join(name_of(number));
        let mut journal = so_far(JOURNAL_LOG);
        if !records.is_empty() {
            journal = journal.append(&path(JOURNAL_LOG), records.iter().cloned())?;
        }
        let mut logs = Logs::from([(JOURNAL_LOG, journal)]);
        for (&key, sweep) in
            grids.iter().flat_map(|(key, grid)| grid.sweeps.iter().map(move |sweep| (key, sweep)))
        {
            let mut log = so_far(sweep.log);
            if let new @ [_, ..] = &sweep.harvests[log.records..] {
                log = log.append(&path(sweep.log), new.iter().map(|harvest| (key, encode(harvest))))?;
            }
            logs.insert(sweep.log, log);
        }
        logs.retain(|_, log| log.records > 0);
        self.sync_folder();
        Ok(logs)
    }

    fn replace_head(&mut self, logs: Logs, grids: &OpenGrids) -> io::Result<()> {
        let seals = logs.iter().map(|(&number, log)| (number, log.seal())).collect();
        let head = Head { fingerprint: self.fingerprint, logs: seals, grids };
        let mut bytes = postcard::to_extend(&head, [MAGIC, &VERSION.to_le_bytes()[..]].concat())
            .map_err(io::Error::other)?;
        bytes.extend(xxh3_128(&bytes).to_le_bytes());

        let (mut file, draft) = (self.new_draft()?, self.folder.join(DRAFT));
        (file.write_all(&bytes).and_then(|()| file.sync_data()))
            .and_then(|()| fs::rename(&draft, self.folder.join(HEAD)))
            .inspect_err(|_| drop(fs::remove_file(&draft)))?;
        self.logs = Some(logs);
        self.sync_folder();
        Ok(())
    }

    /// Removes whatever the head does not vouch for.
    fn trim_logs(&self) -> io::Result<()> {
        self.logs_on_disk()?.into_iter().try_for_each(|number| {
            let path = self.folder.join(name_of(number));
            match self.logs.as_ref().and_then(|logs| logs.get(&number)) {
                Some(log) => OpenOptions::new().write(true).open(path)?.set_len(log.bytes),
                None => fs::remove_file(path),
            }
        })
    }

    /// A kill between any two steps leaves files that still open.
    pub fn remove(&mut self) -> io::Result<()> {
        if self.logs.as_ref().is_some_and(|logs| !logs.is_empty()) {
            // On a full disk this fails, and the files must go all the more.
            let _ = self.replace_head(Logs::new(), &OpenGrids::new());
        }
        self.logs = None;
        self.trim_logs()?;
        [DRAFT, HEAD].iter().try_for_each(|name| remove_any(&self.folder.join(name)))
    }

    fn logs_on_disk(&self) -> io::Result<Vec<u64>> {
        let names = fs::read_dir(&self.folder)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        let number_of = |name: &str| {
            let number = name.strip_prefix(BORDERS).map_or(Ok(JOURNAL_LOG), str::parse).ok()?;
            (name_of(number) == name).then_some(number)
        };
        Ok(names.iter().filter_map(|name| number_of(name.to_str()?)).collect())
    }

    fn new_draft(&self) -> io::Result<File> {
        remove_any(&self.folder.join(DRAFT))?;
        File::create_new(self.folder.join(DRAFT))
    }

    /// Not every system can sync a folder, and a lost rename leaves the last checkpoint.
    fn sync_folder(&self) {
        let _ = File::open(&self.folder).and_then(|folder| folder.sync_all());
    }
}

fn name_of(log: u64) -> String {
    if log == JOURNAL_LOG { JOURNAL.into() } else { format!("{BORDERS}{log}") }
}

fn parse_head(bytes: &[u8]) -> io::Result<Head<OpenGrids>> {
    let (version, body) = (bytes.split_last_chunk())
        .filter(|&(content, checksum)| xxh3_128(content).to_le_bytes() == *checksum)
        .and_then(|(content, _)| content.strip_prefix(MAGIC)?.split_first_chunk())
        .ok_or_else(|| damaged(&format!("{HEAD} fails its checksum")))?;
    match u32::from_le_bytes(*version) {
        VERSION => postcard::from_bytes(body).map_err(|error| damaged(&error.to_string())),
        version => Err(refused(&format!("it is of format {version}, which needs a later release"))),
    }
}

fn read_at(mut file: &File, place: &Range<u64>) -> io::Result<Bytes> {
    let mut bytes = vec![0; (place.end - place.start) as usize];
    file.seek(SeekFrom::Start(place.start))?;
    file.read_exact(&mut bytes).map(|()| bytes.into())
}

/// `None` on a file system that has no locks.
fn lock(folder: &Path) -> io::Result<Option<File>> {
    let (Ok(handle), began) = (File::open(folder), Instant::now()) else { return Ok(None) };
    loop {
        match handle.try_lock() {
            Err(TryLockError::WouldBlock) if began.elapsed() < PATIENCE => thread::sleep(PATIENCE / 100),
            Err(TryLockError::WouldBlock) => return Err(io::Error::other("another run is using it")),
            locked => return Ok(locked.ok().map(|()| handle)),
        }
    }
}

fn remove_any(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn damaged(sign: &str) -> io::Error {
    refused(&format!("it is damaged: {sign}"))
}

fn refused(reason: &str) -> io::Error {
    let advice = "name another folder, or remove its files wavetile.* to start again";
    io::Error::new(ErrorKind::InvalidData, format!("{reason}; {advice}"))
}
