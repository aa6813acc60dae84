//! How much more host memory this process can expect to get.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Asking takes longer than a small solve.
const SHELF_LIFE: Duration = Duration::from_secs(1);
/// Where the system does not tell: an amount that any machine in use has.
const SURELY_FREE: u64 = 2 << 30;

/// In bytes, as it was a moment ago.
pub(super) fn free_host_memory() -> usize {
    static KNOWN: Mutex<Option<(u64, Instant)>> = Mutex::new(None);
    let mut known = KNOWN.lock();
    known.take_if(|(_, when)| when.elapsed() > SHELF_LIFE);
    known.get_or_insert_with(|| (measure().unwrap_or(SURELY_FREE), Instant::now())).0 as usize
}

/// The least of what is available, and of what a container, a batch system, `ulimit -v` and `ulimit -d` leave.
fn measure() -> Option<u64> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let memory_only = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory_only);
    let process = system.process(pid)?;
    // The group's own count of what is free would leave out its page cache, which gives way on demand.
    let in_group = process.cgroup_limits().map(|group| group.total_memory.saturating_sub(group.rss));
    let under_ulimit = ulimit().map(|limit| limit.saturating_sub(process.memory()));
    [Some(system.available_memory()), in_group, under_ulimit].into_iter().flatten().min()
}

#[cfg(unix)]
fn ulimit() -> Option<u64> {
    let current = |resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is to a local.
        (unsafe { libc::getrlimit(resource, &mut limit) } == 0).then_some(limit.rlim_cur)
    };
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(current).min()
}

#[cfg(not(unix))]
fn ulimit() -> Option<u64> {
    None
}
