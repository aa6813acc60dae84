//! The chain: who walks which strip, and when a strip may take its next step.
//!
//! Workers draw strips by **ticket**. Before each step a strip awaits the **progress counter** of the strip above, and
//! after the step it publishes its own. Nothing waits for a later ticket, which rules out a deadlock (docs/chain.md).
//!
//! `tests/loom.rs` compiles this very file against a model of the atomics, so it depends on `sync` alone.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::{AtomicBool, AtomicU64, AtomicUsize, back_off};

/// Some worker has failed, and the others should stop.
#[derive(Debug)]
pub(crate) struct Aborted;

pub(crate) struct Chain {
    strips: usize,
    steps: usize,
    tickets: AtomicUsize,
    /// A ring with a counter for each worker. Strips finish in order, so a strip has finished by the time that
    /// its counter is reused, and the count goes on rising from one user to the next.
    counters: Vec<Counter>,
    aborted: AtomicBool,
}

/// Counts steps as if the strips ran one after another. It has a pair of cache lines to itself.
#[repr(align(128))]
struct Counter(AtomicU64);

impl Chain {
    /// A chain of `strips` strips that take `steps` steps each, for at most `workers` workers.
    pub fn new(strips: usize, steps: usize, workers: usize) -> Self {
        let counters = (0..workers).map(|_| Counter(AtomicU64::new(0))).collect();
        Self { strips, steps, tickets: AtomicUsize::new(0), counters, aborted: AtomicBool::new(false) }
    }

    /// A chain whose `tickets` may finish in any order, for any number of workers.
    pub fn with_a_counter_each(tickets: usize, steps: usize) -> Self {
        Self::new(tickets, steps, tickets)
    }

    /// One worker's life: walks strips until none is left. `walk` may skip any step but the last, and must
    /// await each other one before it publishes it. If it fails or panics, all who wait are released.
    pub fn work(&self, mut walk: impl FnMut(&Link<'_>) -> Result<(), Aborted>) {
        let abort = AbortOnDrop(self);
        loop {
            let strip = self.tickets.fetch_add(1, Relaxed);
            if strip >= self.strips {
                return std::mem::forget(abort);
            }
            if walk(&Link { chain: self, strip }).is_err() {
                return;
            }
        }
    }

    /// The counter of `strip`, and its value once `step` is done.
    fn mark(&self, strip: usize, step: usize) -> (&AtomicU64, u64) {
        (&self.counters[strip % self.counters.len()].0, strip as u64 * self.steps as u64 + step as u64 + 1)
    }
}

struct AbortOnDrop<'a>(&'a Chain);

impl Drop for AbortOnDrop<'_> {
    fn drop(&mut self) {
        self.0.aborted.store(true, Relaxed);
    }
}

/// One strip's place in the chain.
pub(crate) struct Link<'a> {
    chain: &'a Chain,
    pub strip: usize,
}

impl Link<'_> {
    /// Waits until the strip above has done `step`. All that it wrote until then can be read afterwards.
    pub fn await_above(&self, step: usize) -> Result<(), Aborted> {
        self.await_ticket(self.strip.checked_sub(1), step)
    }

    /// The same for any earlier ticket, in a chain with a counter for each.
    pub fn await_ticket(&self, ticket: Option<usize>, step: usize) -> Result<(), Aborted> {
        debug_assert!(ticket < Some(self.strip), "only waiting for earlier tickets rules out a deadlock");
        let awaited = ticket.map(|ticket| self.chain.mark(ticket, step));
        let mut waits = 0;
        while !self.chain.aborted.load(Relaxed) {
            if awaited.is_none_or(|(counter, done)| counter.load(Acquire) >= done) {
                return Ok(());
            }
            back_off(waits);
            waits = waits.saturating_add(1);
        }
        Err(Aborted)
    }

    /// Lets the strip below take `step`.
    pub fn publish(&self, step: usize) {
        let (counter, done) = self.chain.mark(self.strip, step);
        counter.store(done, Release);
    }
}
