//! What the chain needs of threads: atomics, a way to wait, and workers.

use std::cell::Cell;
pub(super) use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;
use std::{hint, thread};

/// Pauses a waiter that has paused `waits` times already. Spinning covers a tile that is nearly done, yielding
/// lets the strip above have this core, and sleeping covers a slow receiver of rows.
pub(super) fn back_off(waits: u32) {
    match waits {
        0..128 => hint::spin_loop(),
        128..512 => thread::yield_now(),
        _ => thread::sleep(Duration::from_micros(50)),
    }
}

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on this thread, and on up to `workers - 1` more of the current rayon pool.
///
/// A strip never calls into rayon, but a user's receiver of rows may. Rayon can then start a helper on top of
/// that strip, where it would wait for the strip beneath it for ever. Such a helper stands down.
pub(super) fn run_workers(workers: usize, work: &(dyn Fn() + Sync)) {
    let work_here = || {
        let _restore = Restore(IS_WORKER.replace(true));
        work();
    };
    if workers == 1 {
        return work_here();
    }
    rayon::in_place_scope(|scope| {
        for _ in 1..workers {
            scope.spawn(|_| {
                if !IS_WORKER.get() {
                    work_here();
                }
            });
        }
        work_here();
    });
}

struct Restore(bool);

impl Drop for Restore {
    fn drop(&mut self) {
        IS_WORKER.set(self.0);
    }
}
