//! A forked child has its parent's memory, but not its threads nor a usable CUDA driver.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::pyfunction;

static FORKS: AtomicU32 = AtomicU32::new(0);

/// For `os.register_at_fork`, in the child.
#[pyfunction]
pub fn note_fork() {
    FORKS.fetch_add(1, Relaxed);
}

/// How many forks lie between the process that imported the module and this one.
pub fn generation() -> u32 {
    FORKS.load(Relaxed)
}
