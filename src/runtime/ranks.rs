//! The processes of a cluster, as far as a solver needs them.

use std::io;

use bytes::Bytes;

use crate::error::{Error, Result};
use crate::grid::{Encodable, decode, encode};

/// Messages between the processes of one job, such as MPI's ranks.
///
/// Each process gives one to its solver, by [`Options::ranks`](crate::Options::ranks). All must then make the same calls
/// on the same inputs, one at a time, and all get the answers. If a call fails in one process, the program must end
/// the others, which are waiting for it.
pub trait Ranks: Send + Sync {
    /// This process's number, from 0, and how many there are.
    fn place(&self) -> (usize, usize);

    /// The same among those on its machine, which share its memory and its GPUs.
    fn place_on_machine(&self) -> (usize, usize);

    /// Starts to send `message` to another process, and does not wait for that to receive it.
    ///
    /// # Errors
    /// Any, which end the call with [`Error::Ranks`].
    fn send(&self, to: usize, message: Vec<u8>) -> io::Result<()>;

    /// Waits for another process's next message. They arrive in the order in which it sent them.
    ///
    /// # Errors
    /// As [`Self::send`].
    fn receive(&self, from: usize) -> io::Result<Vec<u8>>;
}

impl dyn Ranks {
    pub(super) fn is_leader(&self) -> bool {
        self.place().0 == 0
    }

    pub(super) fn put(&self, to: usize, message: &impl Encodable) -> Result<()> {
        self.send(to, encode(message).into()).map_err(|source| Error::Ranks { source })
    }

    pub(super) fn take<T: Encodable>(&self, from: usize) -> Result<T> {
        decode(&self.receive(from).map_err(|source| Error::Ranks { source })?)
    }

    /// What `decide` gives on rank 0, which alone calls it.
    pub(super) fn broadcast<T: Encodable>(&self, decide: impl FnOnce() -> Result<T>) -> Result<T> {
        // A binary tree, so that no rank sends more than twice.
        let (rank, count) = self.place();
        let message: Bytes = match rank.checked_sub(1) {
            None => encode(&decide()?),
            Some(others) => self.take(others / 2)?,
        };
        (2 * rank + 1..count.min(2 * rank + 3)).try_for_each(|child| self.put(child, &message))?;
        decode(&message)
    }

    /// Every rank's value, in their order.
    pub(super) fn gather<T: Encodable>(&self, own: T) -> Result<Vec<T>> {
        if !self.is_leader() {
            self.put(0, &own)?;
        }
        let others = (1..self.place().1).map(|rank| self.take(rank));
        self.broadcast(|| std::iter::once(Ok(own)).chain(others).collect())
    }
}
