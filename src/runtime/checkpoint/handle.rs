//! A checkpoint in use: what has yet to be saved, and the thread that saves it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use bytes::Bytes;
use parking_lot::Mutex;

use super::files::{Files, Journal, OpenGrids};
use super::key::Key;
use super::progress::{Course, Front, Harvest, OpenGrid, OpenSweep};
use crate::error::{Error, Result};
use crate::grid::traceback::Bookmark;

/// Work comes in steps of about this share of the interval. Those in flight are not saved.
const STEPS_IN_AN_INTERVAL: u32 = 16;
/// Saves are so many steps apart, which leaves the rest of the interval for the steps in flight.
const STEPS_BETWEEN_SAVES: u32 = 8;
/// More finished work than this is saved early, to free its memory.
const MOST_UNSAVED_BYTES: usize = 256 << 20;

/// A folder in which a solver saves its progress, so that the same calls can go on after the process was killed.
///
/// It serves alignments, searches, [`Dtw`](crate::Dtw) and [`Frechet`](crate::Frechet) without a table, and
/// [`AllPairs`](crate::AllPairs). The solver that resumes may have another back end, and other devices or ranks.
/// Clones share the checkpoint.
///
/// ```
/// use std::time::Duration;
/// use wavetile::{Aligner, Checkpoint, Mode, Options, Scoring, Solver};
///
/// # let folder = tempfile::tempdir()?;
/// let checkpoint = Checkpoint::open(&folder, b"job 17", Duration::from_secs(300), |error| eprintln!("{error}"))?;
/// let solver = Solver::with_options(Options::default().checkpoint(&checkpoint))?;
/// assert_eq!(solver.score(&Aligner::new(Mode::Local, Scoring::dna(2, -3)), b"GATT", b"GATTACA")?.score, 8);
/// checkpoint.remove()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Checkpoint(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    step: Duration,
    /// Locked for the whole of a save. `None` once they have been removed.
    files: Mutex<Option<Files>>,
    journal: Mutex<Journal>,
    latest: Mutex<Latest>,
    /// Asks for a save now. The saving thread ends when this is dropped.
    alarm: SyncSender<()>,
}

struct Latest {
    unsaved: Vec<(Key, Bytes)>,
    unsaved_bytes: usize,
    grids: OpenGrids,
    /// The highest number that a log has had.
    last_log: u64,
    has_changed: bool,
    bookmarked: Instant,
}

impl Checkpoint {
    /// Resumes from `folder` if it holds a checkpoint, and creates it if need be. `fingerprint` is any bytes that tell
    /// this job from others.
    ///
    /// A thread of its own saves often enough that a kill loses at most an `interval` of work. If a save fails, the last
    /// one stays, `on_failure` is told, and the work goes on.
    ///
    /// # Errors
    /// [`Error::Checkpoint`] if the folder cannot be written, or its checkpoint is damaged, in use or another job's.
    /// That is left as it is.
    pub fn open(
        folder: impl AsRef<Path>,
        fingerprint: &[u8],
        interval: Duration,
        mut on_failure: impl FnMut(Error) + Send + 'static,
    ) -> Result<Self> {
        let (folder, step) = (folder.as_ref(), interval / STEPS_IN_AN_INTERVAL);
        if step.is_zero() {
            return Err(Error::invalid("the interval between checkpoints must be above 0"));
        }
        let failure = |source| Error::Checkpoint { action: "use", folder: folder.into(), source };
        let (files, journal, grids) = Files::open(folder, Key::of_each([fingerprint])).map_err(failure)?;
        let last_log = grids.values().flat_map(|grid| &grid.sweeps).map(|sweep| sweep.log).max().unwrap_or(0);
        let latest = Latest {
            unsaved: Vec::new(),
            unsaved_bytes: 0,
            grids,
            last_log,
            has_changed: false,
            bookmarked: Instant::now(),
        };
        let (alarm, rung) = sync_channel(1);
        let (files, journal, latest) = (Some(files).into(), journal.into(), latest.into());
        let shared = Arc::new(Shared { folder: folder.into(), step, files, journal, latest, alarm });

        let (watched, period): (Weak<_>, _) = (Arc::downgrade(&shared), step * STEPS_BETWEEN_SAVES);
        let keep_saving = move || {
            let mut took = Duration::ZERO;
            while rung.recv_timeout(period.saturating_sub(took)) != Err(RecvTimeoutError::Disconnected)
                && let Some(shared) = watched.upgrade()
            {
                let began = Instant::now();
                Self(shared).save().unwrap_or_else(&mut on_failure);
                took = began.elapsed();
            }
        };
        thread::Builder::new().spawn(keep_saving).map_err(failure)?;
        Ok(Self(shared))
    }

    /// Whether the folder holds saved progress.
    pub fn has_progress(&self) -> bool {
        self.0.files.lock().as_ref().is_some_and(Files::exist)
    }

    /// Saves now, as a program should when it is told to stop. A solver may be at work meanwhile.
    ///
    /// # Errors
    /// [`Error::Checkpoint`], such as for a full disk. The last checkpoint then stays.
    pub fn save(&self) -> Result<()> {
        let mut files = self.0.files.lock();
        let (Some(files), mut latest) = (files.as_mut(), self.0.latest.lock()) else { return Ok(()) };
        if !std::mem::take(&mut latest.has_changed) {
            return Ok(());
        }
        let (records, grids) = (latest.unsaved.clone(), latest.grids.clone());
        latest.unsaved_bytes = 0;
        drop(latest);
        let saved = files.save(&records, &grids);
        let mut latest = self.0.latest.lock();
        match saved {
            Ok(()) => drop(latest.unsaved.drain(..records.len())),
            Err(_) => latest.has_changed = true,
        }
        saved.map_err(|source| self.failure("save", source))
    }

    /// Removes the checkpoint's own files, once the job's results are safe. Nothing is saved afterwards.
    ///
    /// # Errors
    /// [`Error::Checkpoint`].
    pub fn remove(&self) -> Result<()> {
        let mut files = self.0.files.lock();
        *self.0.journal.lock() = Journal::default();
        files
            .take()
            .map_or(Ok(()), |mut files| files.remove())
            .map_err(|source| self.failure("remove", source))
    }

    fn failure(&self, action: &'static str, source: io::Error) -> Error {
        Error::Checkpoint { action, folder: self.0.folder.clone(), source }
    }
}

impl Checkpoint {
    /// How long work may go on before it is noted here.
    pub(in crate::runtime) fn step_seconds(&self) -> f64 {
        self.0.step.as_secs_f64()
    }

    /// What an earlier run has recorded.
    pub(in crate::runtime) fn recall(&self, key: Key) -> Result<Option<Bytes>> {
        self.0.journal.lock().read(key).map_err(|source| self.failure("read", source))
    }

    /// Records a result, which supersedes any progress towards it.
    pub(in crate::runtime) fn record(&self, key: Key, result: Bytes) {
        let latest = &mut *self.0.latest.lock();
        latest.grids.remove(&key);
        latest.unsaved_bytes += result.len();
        latest.unsaved.push((key, result));
        latest.has_changed = true;
        if latest.unsaved_bytes > MOST_UNSAVED_BYTES {
            let _already_rung = self.0.alarm.try_send(());
        }
    }

    /// How far the sweep of `wanted` has come, at this `depth` of a grid's traceback. Its course may be a larger one.
    pub(in crate::runtime) fn sweep_so_far(
        &self,
        key: Key,
        depth: usize,
        wanted: &Course,
    ) -> Option<(Course, Front, Harvest)> {
        let (latest, mut all) = (self.0.latest.lock(), Harvest::default());
        let sweep = latest.grids.get(&key)?.sweeps.get(depth).filter(|sweep| sweep.serves(wanted))?;
        sweep.harvests.iter().for_each(|harvest| all.add(harvest));
        Some((sweep.course.clone(), sweep.front.clone(), all))
    }

    /// Replaces the sweeps from `depth` on. If those around it are not noted, neither is this one.
    pub(in crate::runtime) fn begin_sweep(&self, key: Key, depth: usize, course: Course, front: Front) {
        let log = {
            let last = &mut self.0.latest.lock().last_log;
            *last += 1;
            *last
        };
        self.change(key, |OpenGrid { sweeps, .. }| {
            sweeps.truncate(depth);
            sweeps.extend((sweeps.len() == depth).then_some(OpenSweep {
                course,
                front,
                log,
                harvests: Vec::new(),
            }));
        });
    }

    pub(in crate::runtime) fn advance_sweep(&self, key: Key, depth: usize, front: Front, harvest: Harvest) {
        self.change(key, |grid| {
            if let Some(sweep) = grid.sweeps.get_mut(depth) {
                sweep.front = front;
                sweep.harvests.push(harvest);
            }
        });
    }

    pub(in crate::runtime) fn bookmark(&self, key: Key, kind: Bookmark) -> Option<Bytes> {
        self.0.latest.lock().grids.get(&key)?.bookmarks.get(&kind).cloned()
    }

    pub(in crate::runtime) fn is_bookmark_due(&self) -> bool {
        self.0.latest.lock().bookmarked.elapsed() >= self.0.step
    }

    pub(in crate::runtime) fn set_bookmark(&self, key: Key, kind: Bookmark, place: Bytes) {
        self.change(key, |grid| grid.bookmarks.insert(kind, place));
        self.0.latest.lock().bookmarked = Instant::now();
    }

    fn change<T>(&self, key: Key, change: impl FnOnce(&mut OpenGrid) -> T) {
        let mut latest = self.0.latest.lock();
        change(latest.grids.entry(key).or_default());
        latest.has_changed = true;
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").field("folder", &self.0.folder).finish_non_exhaustive()
    }
}
