//! How a solver runs.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::checkpoint::Checkpoint;
use super::ranks::Ranks;
use crate::backend::cpu::VectorLevel;
use crate::backend::gpu::{LaunchOptions, Packing, Schedule, count_cards};
use crate::error::{Error, Result};
use crate::grid::{Progress, ProgressCallback};

/// Idle threads search each other's queues, so with thousands on a few cores a tiny job seems to hang.
const MOST_THREADS: usize = 1024;
/// Each has threads and streams of its own.
const MOST_DEVICES: usize = 64;
/// Wider than any grid, and safe to round up.
const WIDEST_SPAN: usize = usize::MAX >> 8;

/// Where grids are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The GPU or the CPU, whichever should finish first, counting start-up and transfers.
    #[default]
    Auto,
    /// An NVIDIA GPU. Without a usable one this is an error, never a quiet fall-back.
    Gpu,
    /// Threads and vector lanes.
    Cpu,
    /// Plain loops, against which the others are checked.
    Reference,
}

display_names!(Backend: Auto "auto", Gpu "gpu", Cpu "cpu", Reference "reference");

/// The settings of a [`Solver`](crate::Solver).
///
/// Where a schedule, a block count or a budget cannot be followed, [`Stats::notes`](crate::Stats::notes) says so.
///
/// ```
/// use wavetile::{Backend, Options, Solver};
///
/// let solver = Solver::with_options(Options::default().backend(Backend::Cpu).threads(2).memory(200 << 20))?;
/// assert_eq!(solver.take_stats().cells, 0);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(super) backend: Backend,
    pub(super) threads: Option<usize>,
    pub(super) devices: Devices,
    pub(super) launches: LaunchOptions,
    pub(super) memory: Option<usize>,
    pub(super) vector_level: Option<VectorLevel>,
    pub(super) progress: Option<ProgressCallback>,
    pub(super) ranks: Option<Arc<dyn Ranks>>,
    pub(super) checkpoint: Option<Checkpoint>,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Devices {
    /// The first, or under ranks the machine's next.
    #[default]
    Usual,
    Listed(Vec<usize>),
    All,
}

impl Options {
    /// Where to compute. The default is [`Backend::Auto`].
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Gives the solver a pool of this many threads, from 1 to 1,024. By default it uses the caller's rayon pool.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// The GPU's ordinal, from 0.
    pub fn device(self, device: usize) -> Self {
        self.devices([device])
    }

    /// Several GPUs, up to 64. They share alignments, searches, distances between series and the sources of travel
    /// times. Other problems and arrays on a GPU use the first. An ordinal that is given twice makes two workers.
    pub fn devices(self, devices: impl IntoIterator<Item = usize>) -> Self {
        Self { devices: Devices::Listed(devices.into_iter().collect()), ..self }
    }

    /// The same for every GPU that the driver shows.
    pub fn all_devices(self) -> Self {
        Self { devices: Devices::All, ..self }
    }

    /// Shares alignments, searches and distances between series with other processes. Each takes the next of its
    /// machine's GPUs, or of those that were named, and a share of its free memory. Making the solver waits for them all.
    pub fn ranks(self, ranks: Arc<dyn Ranks>) -> Self {
        Self { ranks: Some(ranks), ..self }
    }

    /// Saves progress there, and takes from it what an earlier run has done. Under ranks, only rank 0 needs one.
    pub fn checkpoint(self, checkpoint: &Checkpoint) -> Self {
        Self { checkpoint: Some(checkpoint.clone()), ..self }
    }

    /// How GPU blocks are ordered. The default is [`Schedule::Chain`].
    pub fn schedule(mut self, schedule: Schedule) -> Self {
        self.launches.schedule = schedule;
        self
    }

    /// For comparisons: the fastest packing that a GPU may use. The default is [`Packing::Shorts`].
    pub fn packing(mut self, packing: Packing) -> Self {
        self.launches.packing = packing;
        self
    }

    /// At most this many GPU blocks, from 1. A count above what can be resident is lowered, with a note in the stats.
    pub fn blocks(mut self, blocks: usize) -> Self {
        self.launches.blocks = Some(blocks);
        self
    }

    /// A hint for benchmarks: the height of a GPU's strips, from 1. A kernel takes the nearest that it has, if it has a
    /// choice.
    pub fn strip_rows(mut self, rows: usize) -> Self {
        self.launches.strip_rows = Some(rows);
        self
    }

    /// A hint for benchmarks: how many columns of a single grid's strip a GPU block takes at a time, from 1. It is
    /// rounded up to whole tiles.
    pub fn span_columns(mut self, columns: usize) -> Self {
        self.launches.span_columns = Some(columns.min(WIDEST_SPAN));
        self
    }

    /// The bytes of working memory to aim for, on whichever device does the work. The default is half of what
    /// is free there. A small budget costs time, and only a stencil refuses one. On top of it come the inputs, the answers,
    /// a few borders of the grid's own length and, where a GPU holds a matrix or table, up to 512 of its rows.
    /// [`Sor`](crate::Sor), [`Eikonal`](crate::Eikonal) and [`Reconstruct`](crate::Reconstruct) must hold two or
    /// three arrays of the grid's size.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Forces a vector level on the CPU. The default is the best that the processor has.
    pub fn vector_level(self, level: VectorLevel) -> Self {
        Self { vector_level: Some(level), ..self }
    }

    /// Calls `report` many times a second during a solve, from any of its threads, one at a time. Returning
    /// `Break` ends the solve with [`Error::Cancelled`](crate::Error::Cancelled). It should be quick, and must
    /// not wait on rayon.
    pub fn progress(self, report: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(report)), ..self }
    }

    /// Whether this process may have several GPUs.
    pub(super) fn has_several_devices(&self) -> bool {
        match &self.devices {
            _ if self.ranks.is_some() => false,
            Devices::Usual => false,
            Devices::Listed(ordinals) => ordinals.len() > 1,
            Devices::All => true,
        }
    }

    /// The GPUs of this process. Counting them starts the driver.
    pub(super) fn ordinals(&self) -> Result<Vec<usize>> {
        let all = match (&self.devices, &self.ranks) {
            (Devices::Usual, None) => vec![0],
            (Devices::Listed(ordinals), _) => ordinals.clone(),
            _ => (0..count_cards()?).collect(),
        };
        Ok(match &self.ranks {
            Some(ranks) => vec![all[ranks.place_on_machine().0 % all.len()]],
            None => all,
        })
    }

    pub(super) fn validate(&self) -> Result<()> {
        let LaunchOptions { blocks, strip_rows, span_columns, .. } = self.launches;
        if let Some(threads) = self.threads.filter(|threads| !(1..=MOST_THREADS).contains(threads)) {
            Err(Error::invalid(format!(
                "the number of threads must be from 1 to {MOST_THREADS}, and {threads} is not"
            )))
        } else if matches!(&self.devices, Devices::Listed(list) if !(1..=MOST_DEVICES).contains(&list.len()))
        {
            Err(Error::invalid(format!("the number of devices must be from 1 to {MOST_DEVICES}")))
        } else if [blocks, strip_rows, span_columns].contains(&Some(0)) {
            Err(Error::invalid("the numbers of blocks, strip rows and span columns must be 1 or more"))
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("backend", &self.backend)
            .field("threads", &self.threads)
            .field("devices", &self.devices)
            .field("launches", &self.launches)
            .field("memory", &self.memory)
            .field("vector_level", &self.vector_level)
            .field("checkpoint", &self.checkpoint)
            .finish_non_exhaustive()
    }
}
