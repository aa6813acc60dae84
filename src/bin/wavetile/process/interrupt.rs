//! Whether the user has asked to stop, and when it is safe to.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

static REQUESTED: AtomicBool = AtomicBool::new(false);
static SOLVING: Mutex<()> = Mutex::new(());

/// Asks the work to stop, and waits until no kernel runs. None starts while the returned guard lives.
pub fn request() -> impl Sized {
    REQUESTED.store(true, Ordering::Relaxed);
    SOLVING.lock()
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Fails once the user has asked to stop.
pub fn check() -> wavetile::Result<()> {
    if requested() { Err(wavetile::Error::Cancelled) } else { Ok(()) }
}

/// The answer for a solver's progress callback.
pub fn control_flow() -> ControlFlow<()> {
    if requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// Puts off the process's end until `call` has returned, and so has stopped its kernels. Under MPS, a process that
/// exits while a kernel runs can harm the card's other clients.
pub fn defer_exit<T>(call: impl FnOnce() -> wavetile::Result<T>) -> wavetile::Result<T> {
    check()?;
    let _solving = SOLVING.lock();
    call()
}
