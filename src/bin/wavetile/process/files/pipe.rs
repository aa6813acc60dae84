//! Writing to a named pipe. A table is written from within a solver's call, which Ctrl-C waits for, so a write that
//! nobody reads must give up by itself.

use std::fs::File;
use std::io::{self, ErrorKind, Write};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::process::interrupt;

const POLL_TIME: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

pub struct Pipe(File);

impl Pipe {
    pub fn new(file: File) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&file, true)?;
        Ok(Self(file))
    }
}

impl Write for Pipe {
    /// Waits until the pipe has room or the user asks to stop.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.0.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    interrupt::check().map_err(io::Error::other)?
                }
                written => return written,
            }
            // Whatever ends the wait, the next write tells what happened.
            let _ = poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], Some(&POLL_TIME));
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
