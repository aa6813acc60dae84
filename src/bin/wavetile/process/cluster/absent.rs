//! A build without MPI. The same type exists, but none can be made.

use std::io;

use wavetile::Ranks;

pub enum World {}

impl World {
    pub(super) fn join() -> Result<Self, &'static str> {
        Err("this build has no MPI; rebuild with --features mpi")
    }

    pub fn threads(&self) -> usize {
        match *self {}
    }

    pub fn poll(&self) -> Option<(u8, String)> {
        match *self {}
    }

    pub fn report(&self, _: u8, _: &str) {
        match *self {}
    }

    pub fn await_others(&self) -> io::Result<()> {
        match *self {}
    }

    pub fn finalize(&self) {
        match *self {}
    }

    pub fn abort(&self, _: u8) -> ! {
        match *self {}
    }
}

impl Ranks for World {
    fn place(&self) -> (usize, usize) {
        match *self {}
    }

    fn place_on_machine(&self) -> (usize, usize) {
        match *self {}
    }

    fn send(&self, _: usize, _: Vec<u8>) -> io::Result<()> {
        match *self {}
    }

    fn receive(&self, _: usize) -> io::Result<Vec<u8>> {
        match *self {}
    }
}
