//! Failures that arrive as signals, turned into a message and an exit code like any other.
//!
//! Large buffers are reserved with a check, and their errors name the input. But any allocation may be the one that
//! is refused, and Rust then aborts.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{mem, ptr};

use super::{allocator, exit, files};

pub fn install() {
    // SAFETY: all zeros are a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` announces.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = explain as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGABRT, &action, ptr::null_mut());
        libc::sigaction(libc::SIGBUS, &action, ptr::null_mut());
        // A write past `ulimit -f` then fails as on a full disk.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// Runs on the thread that failed. A signal with no known cause takes its usual course.
extern "C" fn explain(signal: c_int, details: *mut libc::siginfo_t, _: *mut c_void) {
    if signal == libc::SIGBUS {
        // SAFETY: the kernel passes valid details, which for this signal hold an address.
        let address = unsafe { (*details).si_addr() }.addr();
        files::with_name_at(address, |name| {
            fail(&["cannot read ", name, ": it shrank during the run, or its disk failed"])
        });
    } else if let Some(bytes) = allocator::REFUSED.get() {
        let mut digits = itoa::Buffer::new();
        let mebibytes = digits.format(bytes.div_ceil(1 << 20));
        fail(&["out of host memory: ", mebibytes, " MiB more are needed; a lower --memory may help"]);
    }
    // SAFETY: both calls are allowed in a handler, and take no pointer.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Ends the process without allocating, and without the lock on standard error.
fn fail(message: &[&str]) -> ! {
    static FAILING: AtomicBool = AtomicBool::new(false);
    // Several threads often fail together. The first speaks for all.
    while FAILING.swap(true, Ordering::Relaxed) {
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    let _no_more_outputs = files::try_discard_unfinished();
    for part in ["error: "].iter().chain(message).chain(&["\n"]) {
        // SAFETY: the pointer and the length are those of one string.
        unsafe { libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len()) };
    }
    // SAFETY: it runs no code of ours.
    unsafe { libc::_exit(exit::FAILED.into()) }
}
