//! Writing to a named pipe. A table is written from within a solver's call, which Ctrl-C waits for, so a write that
//! nobody reads must give up by itself.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileTypeExt;

use crate::process::interrupt;

const POLL_MILLISECONDS: i32 = 100;

/// If `file` is a pipe, makes a write to it fail rather than wait.
pub fn unblock(file: &File, metadata: &Metadata) {
    if metadata.file_type().is_fifo() {
        // SAFETY: the descriptor is open, and the call takes no pointer.
        unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
    }
}

/// Waits until `file` has room or the user asks to stop.
pub fn write(mut file: &File, bytes: &[u8]) -> io::Result<usize> {
    loop {
        match file.write(bytes) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                interrupt::check().map_err(io::Error::other)?
            }
            written => return written,
        }
        let mut wanted = libc::pollfd { fd: file.as_raw_fd(), events: libc::POLLOUT, revents: 0 };
        // SAFETY: the pointer leads to one entry.
        unsafe { libc::poll(&mut wanted, 1, POLL_MILLISECONDS) };
    }
}
