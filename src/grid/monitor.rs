//! Progress reports, and the cancelling that answers them.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;

use crate::error::{Error, Result};

/// How far one call has come, in cells. Within a call, `done` never falls and never passes `total`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Cells computed so far.
    pub done: u64,
    /// Cells in the whole call. The few that a traceback computes again are not counted. It falls when an
    /// alignment finds cells to skip, and is an estimate for a problem that sweeps until it converges.
    pub total: u64,
}

pub(crate) type ProgressCallback = Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;

/// Counts one call's cells for the user's callback.
#[derive(Clone)]
pub(crate) struct Monitor {
    /// `None` if there is no callback.
    tally: Option<Arc<Tally>>,
    counting: bool,
}

struct Tally {
    /// With the most that it has been told. Locked while it runs, which keeps the reports in order.
    callback: Mutex<(ProgressCallback, u64)>,
    total: AtomicU64,
    done: AtomicU64,
    cancelled: AtomicBool,
}

impl Monitor {
    pub fn new(callback: Option<ProgressCallback>, total: u64) -> Self {
        let tally = |callback| Tally {
            callback: Mutex::new((callback, 0)),
            total: total.into(),
            done: 0.into(),
            cancelled: false.into(),
        };
        Self { tally: callback.map(tally).map(Arc::new), counting: true }
    }

    /// A monitor for cells that were counted once already. It still reports, so the user can still cancel.
    pub fn without_counting(&self) -> Self {
        Self { tally: self.tally.clone(), counting: false }
    }

    /// Takes back `cells` whose work must be done again. Reports stand still until that has caught up.
    pub fn take_back(&self, cells: u64) {
        if let Some(tally) = self.tally.as_deref().filter(|_| self.counting) {
            tally.done.fetch_sub(cells, Relaxed);
        }
    }

    /// Revises the total. Nothing may be advancing meanwhile.
    pub fn expect(&self, cells: u64) {
        if let Some(Tally { total, done, .. }) = self.tally.as_deref() {
            total.store(cells.max(done.load(Relaxed)), Relaxed);
        }
    }

    /// Corrects the total, for cells that were `planned` and of which so many will be `computed`.
    pub fn revise(&self, planned: u64, computed: u64) {
        if let Some(tally) = self.tally.as_deref() {
            tally.total.fetch_add(computed.wrapping_sub(planned), Relaxed);
        }
    }

    pub fn is_counting(&self) -> bool {
        self.counting
    }

    /// Reports that what is done is all there is.
    pub fn conclude(&self) -> Result<()> {
        self.expect(0);
        self.advance(0)
    }

    /// Cuts a pass that counts no cells into slabs of rows, and obeys a cancel between them.
    pub fn slabs(&self, (height, width): (usize, usize)) -> impl Iterator<Item = Result<Range<usize>>> {
        const SLAB_CELLS: usize = 1 << 24;
        let rows = SLAB_CELLS.div_ceil(width.max(1));
        (0..height).step_by(rows).map(move |first| {
            if first > 0 { self.advance(0) } else { Ok(()) }.map(|()| first..height.min(first + rows))
        })
    }

    /// Counts `cells` more, and fails from the moment that the user has cancelled. It never blocks.
    pub fn advance(&self, cells: u64) -> Result<()> {
        let Some(Tally { callback, total, done, cancelled }) = self.tally.as_deref() else { return Ok(()) };
        if self.counting {
            done.fetch_add(cells, Relaxed);
        }
        let total = total.load(Relaxed);
        if let Some((report, told)) = callback.try_lock().as_deref_mut()
            && !cancelled.load(Relaxed)
        {
            *told = done.load(Relaxed).max(*told).min(total);
            cancelled.store(report(Progress { done: *told, total }).is_break(), Relaxed);
        }
        if cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
