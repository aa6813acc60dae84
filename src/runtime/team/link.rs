//! The messages of a relay, and how they travel.

use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::workers::Effort;
use crate::error::{Error, Result};
use crate::grid::Seams;
use crate::runtime::checkpoint::{Course, Harvest};
use crate::runtime::ranks::Ranks;

#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    /// From the leader.
    Walk(Ribbon),
    /// To the worker on the right.
    Border(Seams),
    /// To the leader, after a ribbon.
    Report(Harvest, Effort),
    /// From the leader, after its last ribbon.
    End,
}

/// Some columns of a course, for one worker.
#[derive(Serialize, Deserialize)]
pub(super) struct Ribbon {
    pub course: Course,
    pub columns: Range<usize>,
    /// The height of its sections, a power of two.
    pub section_rows: usize,
    /// Its top border with the corner, and its left border unless that has yet to come.
    pub borders: Seams,
    /// The workers on its left and on its right, if they are others.
    pub neighbours: [Option<usize>; 2],
}

/// One worker's connection to the others.
pub(super) enum Link<'a> {
    /// A channel for each pair, so that a wait ends if its worker does.
    Threads {
        to: Vec<Sender<Message>>,
        from: Vec<Mutex<Receiver<Message>>>,
    },
    Ranks(&'a (dyn Ranks + 'static)),
}

impl Link<'_> {
    pub fn among_threads(workers: usize) -> Vec<Self> {
        let mut senders = vec![Vec::new(); workers];
        let mut connect = |to: &mut Vec<_>| {
            let (sender, receiver) = channel();
            to.push(sender);
            Mutex::new(receiver)
        };
        let receivers = Vec::from_iter((0..workers).map(|_| senders.iter_mut().map(&mut connect).collect()));
        senders.into_iter().zip(receivers).map(|(to, from)| Self::Threads { to, from }).collect()
    }

    pub fn send(&self, worker: usize, message: Message) -> Result<()> {
        match self {
            Self::Threads { to, .. } => to[worker].send(message).map_err(|_| Error::Cancelled),
            Self::Ranks(ranks) => ranks.put(worker, &message),
        }
    }

    pub fn receive(&self, worker: usize) -> Result<Message> {
        match self {
            Self::Threads { from, .. } => from[worker].lock().recv().map_err(|_| Error::Cancelled),
            Self::Ranks(ranks) => ranks.take(worker),
        }
    }
}

pub(super) fn out_of_step() -> Error {
    Error::invalid("the ranks are out of step; they must run the same release")
}
