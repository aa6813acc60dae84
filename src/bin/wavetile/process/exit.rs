//! How a run's outcome becomes a message and an exit code.

use std::fmt::Display;
use std::io::{self, Write};

use super::interrupt;
use super::printable::printable;

pub const FAILED: u8 = 1;
pub const BAD_USAGE: u8 = 2;
const CHECK_DIFFERED: u8 = 3;
const NOT_CONVERGED: u8 = 4;
pub const INTERRUPTED: u8 = 130;

/// Options that make no sense together, or for these inputs.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// Options all come from the command line, so one that the library refuses is bad usage.
pub fn blame_options(error: wavetile::Error) -> anyhow::Error {
    match error {
        wavetile::Error::Invalid { .. } => UsageError(error.to_string()).into(),
        other => other.into(),
    }
}

/// `--check` found a difference. The text names the first cell or field.
#[derive(Debug, thiserror::Error)]
#[error("--check failed: {0}")]
pub struct CheckFailed(pub String);

/// A stencil stopped short of its answer. The command has said why, ahead of `--stats`, and written what it reached.
#[derive(Debug, thiserror::Error)]
#[error("not converged")]
pub struct NotConverged;

/// A failure's exit code and its words. To read no further is no failure.
pub fn verdict(error: &anyhow::Error) -> (u8, String) {
    let code = match error {
        _ if interrupt::requested() => INTERRUPTED,
        _ if error.chain().any(is_closed_pipe) => 0,
        _ => code_for(error),
    };
    (code, format!("{error:#}"))
}

/// Not if the user caused it, or has been told already.
pub fn is_worth_telling(code: u8) -> bool {
    ![0, NOT_CONVERGED, INTERRUPTED].contains(&code)
}

pub fn code_for(error: &anyhow::Error) -> u8 {
    if error.is::<UsageError>() {
        BAD_USAGE
    } else if error.is::<CheckFailed>() {
        CHECK_DIFFERED
    } else if error.is::<NotConverged>() {
        NOT_CONVERGED
    } else {
        FAILED
    }
}

/// Tells the user something that is no error.
pub fn note(note: impl Display) {
    tell(format_args!("note: {note}"));
}

/// Writes a line to standard error. Where that is closed there is nobody to tell, and `eprintln!` would panic.
pub fn tell(line: impl Display) {
    // Messages quote what files hold, which must not steer the terminal.
    let text: String =
        line.to_string().lines().map(|line| format!("{}\n", printable(line.as_bytes()))).collect();
    let _ = io::stderr().write_all(text.as_bytes());
}

fn is_closed_pipe(cause: &(dyn std::error::Error + 'static)) -> bool {
    let io_error = match cause.downcast_ref() {
        Some(wavetile::Error::Output { source: error, .. }) => Some(error),
        _ => cause.downcast_ref::<io::Error>(),
    };
    io_error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
