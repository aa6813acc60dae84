//! What can go wrong, in words that name the place and the remedy.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call gave no answer.
///
/// Messages, and the fields that hold words, are for people: their wording may change. A fault that is
/// [`Invalid`](Self::Invalid) today may get a variant of its own.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A sequence holds a byte that its alphabet lacks.
    #[error("{side} letter {} is '{}', which the scoring's alphabet lacks", position + 1, letter.escape_ascii())]
    #[non_exhaustive]
    Letter {
        /// The sequence that holds the byte.
        side: Side,
        /// The byte's offset, from 0.
        position: usize,
        /// The byte.
        letter: u8,
    },

    /// One record, or one pair, among the many of a call is at fault.
    #[error("{}: {fault}", records(*query, *target))]
    #[non_exhaustive]
    Record {
        /// The query's index, from 0, unless the target alone is at fault.
        query: Option<usize>,
        /// The target's index, from 0, unless the query alone is at fault.
        target: Option<usize>,
        /// What a call for that pair alone would have said.
        fault: Box<Error>,
    },

    /// An array holds a number that the problem refuses, such as NaN.
    #[error("{input} holds {value} at {}", cell(*plane, *row, *column))]
    #[non_exhaustive]
    Value {
        /// The array's role, such as "the cost matrix".
        input: &'static str,
        /// Its plane, in a volume.
        plane: Option<usize>,
        /// The number's row, from 0.
        row: usize,
        /// The number's column, from 0.
        column: usize,
        /// The number.
        value: f64,
    },

    /// The text of a [`Formula`](crate::Formula) is at fault. The message shows the place on a line of its own.
    #[error("{input}, at character {}: {reason}\n{}", position + 1, point_at(text, *position))]
    #[non_exhaustive]
    Rule {
        /// "the rule" or "the border".
        input: &'static str,
        /// Its whole text.
        text: String,
        /// The characters before the fault.
        position: usize,
        /// What is wrong there.
        reason: String,
    },

    /// A [`Formula`](crate::Formula) gave NaN. This is the first such cell, row by row.
    #[error("{}", not_a_number(*row, *column))]
    #[non_exhaustive]
    NotANumber {
        /// From 0, or -1 on the top border.
        row: i64,
        /// From 0, or -1 on the left border.
        column: i64,
    },

    /// A [`Formula`](crate::Formula) needs NVRTC to run on a GPU, and that is missing or failed.
    #[error("cannot compile the rule for the GPU: {reason}")]
    #[non_exhaustive]
    Compiler {
        /// Why, and what to do.
        reason: String,
    },

    /// The problem or an option makes no sense as stated.
    #[error("{reason}")]
    #[non_exhaustive]
    Invalid {
        /// What is wrong, and where.
        reason: String,
    },

    /// No GPU can be used.
    #[error("no usable GPU: {reason}")]
    #[non_exhaustive]
    NoGpu {
        /// Why, and what to do.
        reason: String,
        /// Whether the machine seems to have a card, which something keeps from being used.
        present: bool,
    },

    /// A call into the CUDA driver failed.
    #[error("the CUDA driver failed in {call}: {description} (code {code})")]
    #[non_exhaustive]
    Driver {
        /// The driver function.
        call: &'static str,
        /// The driver's `CUresult`.
        code: u32,
        /// The driver's own words.
        description: String,
    },

    /// The job does not fit in the host's memory or the GPU's.
    #[error("out of {memory}: {}", shortfall(*bytes))]
    #[non_exhaustive]
    OutOfMemory {
        /// Which memory ran out.
        memory: Memory,
        /// The size of the request that failed, unless it was the driver's own.
        bytes: Option<usize>,
    },

    /// A kernel made no progress and was aborted.
    #[error("the GPU made no progress for {} s, so the kernel was aborted", waited.as_secs())]
    #[non_exhaustive]
    Stalled {
        /// How long nothing moved.
        waited: Duration,
    },

    /// A [`Checkpoint`](crate::Checkpoint) was refused, or its files failed.
    #[error("cannot {action} the checkpoint in {}", folder.display())]
    #[non_exhaustive]
    Checkpoint {
        /// Such as "save".
        action: &'static str,
        /// Its folder.
        folder: PathBuf,
        /// Why. The kind is `InvalidData` for one that is damaged or another job's.
        source: io::Error,
    },

    /// The caller's [`Ranks`](crate::Ranks) failed.
    #[error(transparent)]
    #[non_exhaustive]
    Ranks {
        /// What they returned.
        source: io::Error,
    },

    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,

    /// The caller's receiver of table rows or hits failed.
    #[error(transparent)]
    #[non_exhaustive]
    Output {
        /// What it returned.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        Self::Invalid { reason: reason.into() }
    }

    pub(crate) fn no_gpu(reason: impl Into<String>) -> Self {
        Self::NoGpu { reason: reason.into(), present: false }
    }

    pub(crate) fn unusable_gpu(reason: impl Into<String>) -> Self {
        Self::NoGpu { reason: reason.into(), present: true }
    }

    pub(crate) fn compiler(reason: impl Into<String>) -> Self {
        Self::Compiler { reason: reason.into() }
    }

    /// Says which of many records this is about.
    pub(crate) fn among(self, query: Option<usize>, target: Option<usize>) -> Self {
        Self::Record { query, target, fault: Box::new(self) }
    }
}

fn records(query: Option<usize>, target: Option<usize>) -> String {
    let named =
        [("queries", query), ("targets", target)].map(|(side, index)| Some(format!("{side}[{}]", index?)));
    named.into_iter().flatten().collect::<Vec<_>>().join(" against ")
}

/// The text around `position` on one line, and a caret under that place.
fn point_at(text: &str, position: usize) -> String {
    const REACH: usize = 50;
    let before = position.min(REACH);
    let shown = text.chars().skip(position - before).take(before + REACH);
    let line: String = shown.map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
    format!("  {line}\n  {:before$}^", "")
}

fn not_a_number(row: i64, column: i64) -> String {
    match row.min(column) {
        0.. => format!(
            "the rule gives NaN at row {row}, column {column} (counted from 0); \
             look for inf - inf, 0 * inf, 0 / 0, or the sqrt or log of a negative number"
        ),
        _ => format!(
            "the border gives NaN at i = {row}, j = {column}; of the neighbours and arrays, it has only w and \
             the columns along the top, and only n and the rows down the left"
        ),
    }
}

/// A cell of a matrix, or with a `plane` of a volume.
pub(crate) fn cell(plane: Option<usize>, row: usize, column: usize) -> String {
    let plane = plane.map_or(String::new(), |plane| format!("plane {plane}, "));
    format!("{plane}row {row}, column {column} (counted from 0)")
}

fn shortfall(bytes: Option<usize>) -> String {
    match bytes {
        None => "the driver has too little for its own use; see what else runs in nvidia-smi".into(),
        Some(bytes) => format!("{} MiB more are needed", bytes.div_ceil(1 << 20)),
    }
}

/// A memory that can run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Memory {
    /// The computer's own.
    Host,
    /// A GPU's.
    Gpu,
}

display_names!(Memory: Host "host memory", Gpu "GPU memory");

/// One of the two sequences of an alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The sequence along the grid's rows.
    Query,
    /// The sequence along the grid's columns.
    Target,
}

display_names!(Side: Query "query", Target "target");
