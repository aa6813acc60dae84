//! What the chain needs of threads: atomics, a way to wait, and workers.

pub(crate) use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;
use std::{hint, thread};

use parking_lot::Mutex;

/// Pauses a waiter that has paused `waits` times already. Spinning covers a tile that is nearly done, yielding
/// lets the strip above have this core, and sleeping covers a slow receiver of rows.
pub(crate) fn back_off(waits: u32) {
    match waits {
        0..128 => hint::spin_loop(),
        128..512 => thread::yield_now(),
        _ => thread::sleep(Duration::from_micros(50)),
    }
}

/// Runs `work` on up to `workers` threads of the current rayon pool. A lone worker is the calling thread.
pub(crate) fn run_workers(workers: usize, work: &(dyn Fn() + Sync)) {
    run_workers_with_sink::<()>(workers, None, work);
}

/// The same for strips that hand rows to `sink`, under its lock.
///
/// A strip never calls into rayon, but a user's sink may. Rayon can then start a helper on top of any thread that
/// holds a part of the sink's work, where it would wait for the sink for ever. So a helper that starts while the
/// sink runs stands down. And every worker is one of the pool's threads, so a sink can always do its own work.
pub(crate) fn run_workers_with_sink<S: Send>(
    workers: usize,
    sink: Option<&Mutex<S>>,
    work: &(dyn Fn() + Sync),
) {
    if workers == 1 {
        return work();
    }
    rayon::scope(|scope| {
        for _ in 1..workers {
            scope.spawn(|_| {
                if sink.is_none_or(|sink| !sink.is_locked()) {
                    work();
                }
            });
        }
        work();
    });
}
