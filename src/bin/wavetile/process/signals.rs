//! Ctrl-C, and the signals with which a batch system or a closed terminal ends a run.

use std::time::Duration;
use std::{process, thread};

use super::{exit, files, interrupt};

/// How long the command gets to end by itself. One that is blocked on a file never does.
const GRACE: Duration = Duration::from_millis(400);

/// From now on a signal asks the work to stop, and soon afterwards ends the process, leaving no draft behind.
/// `last_rites` runs once no kernel does.
pub fn install(last_rites: fn()) -> anyhow::Result<()> {
    #[cfg(unix)]
    super::fatal::install();
    // `ctrlc` runs this on a thread of its own, not in the signal's handler, so it may lock.
    let stop = move || {
        let _no_more_kernels = interrupt::request();
        last_rites();
        thread::sleep(GRACE);
        let _no_more_outputs = files::lock_drafts();
        files::remove_drafts();
        process::exit(exit::INTERRUPTED.into());
    };
    Ok(honouring_nohup(|| ctrlc::set_handler(stop))?)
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
