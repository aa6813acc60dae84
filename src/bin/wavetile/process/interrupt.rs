//! Ctrl-C, and the signals with which a batch system or a closed terminal ends a job.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{process, thread};

use super::{exit, files};

/// How long the work gets to notice. A blocked read or write never does.
const GRACE: Duration = Duration::from_millis(400);

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// From now on a signal asks the work to stop, and soon afterwards ends the process, leaving no draft behind.
pub fn install() -> anyhow::Result<()> {
    #[cfg(unix)]
    super::fatal::install();
    Ok(honouring_nohup(|| {
        ctrlc::set_handler(|| {
            REQUESTED.store(true, Ordering::Relaxed);
            thread::sleep(GRACE);
            let _no_more_outputs = files::discard_unfinished();
            process::exit(exit::INTERRUPTED.into());
        })
    })?)
}

/// Whether the user has asked to stop.
pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Fails once the user has asked to stop.
pub fn check() -> wavetile::Result<()> {
    if requested() { Err(wavetile::Error::Cancelled) } else { Ok(()) }
}

/// `ctrlc` also takes over a hang-up that `nohup` told us to ignore.
#[cfg(unix)]
fn honouring_nohup<T>(install: impl FnOnce() -> T) -> T {
    // SAFETY: ignoring a signal runs no code of ours.
    let ignore_hangup = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let was_ignored = ignore_hangup() == libc::SIG_IGN;
    let installed = install();
    if was_ignored {
        ignore_hangup();
    }
    installed
}

#[cfg(not(unix))]
fn honouring_nohup<T>(install: impl FnOnce() -> T) -> T {
    install()
}
