//! Failures that arrive as signals, turned into a message and an exit code like any other.
//!
//! A signal may stop a thread anywhere, so nothing here locks, allocates or frees.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{mem, ptr};

use super::{exit, files};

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

extern "C" fn explain(signal: c_int, details: *mut libc::siginfo_t, _: *mut c_void) {
    // Rust aborts when a small allocation is refused, having printed its size.
    if signal == libc::SIGABRT {
        fail("error: the run was aborted; if it ran out of memory, a lower --memory may help\n");
    }
    // SAFETY: the kernel passes valid details, which for SIGBUS hold an address.
    if let Some(message) = files::message_for_fault_at(unsafe { (*details).si_addr() }.addr()) {
        fail(message);
    }
    // SAFETY: both calls are allowed in a handler, and take no pointer.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

fn fail(message: &str) -> ! {
    static FAILING: AtomicBool = AtomicBool::new(false);
    // SAFETY: these calls are allowed in a handler, and the pointer and the length are those of one string.
    unsafe {
        // Several threads often fail together. The first speaks for all.
        while FAILING.swap(true, Ordering::Relaxed) {
            libc::pause();
        }
        files::remove_drafts();
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(exit::FAILED.into())
    }
}
