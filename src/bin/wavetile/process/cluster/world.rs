//! Messages between ranks, on MPI. No call of it blocks, so a rank that waits still hears of a failure or a signal.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};
use std::{io, mem, slice, thread};

use mpi::environment::Universe;
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Equivalence, Source};
use mpi::{Rank, Tag, Threading};
use parking_lot::Mutex;
use wavetile::Ranks;

use crate::process::interrupt;

/// MPI counts in 32 bits, so a longer message goes in several frames.
const FRAME_BYTES: usize = 1 << 30;
/// A neighbour's border is seldom later than this, and a sleep would delay the whole chain.
const SPIN: Duration = Duration::from_millis(5);
const NAP: Duration = Duration::from_micros(200);

// What a frame is.
const MORE_TO_COME: Tag = 0;
const MESSAGE: Tag = 1;
/// Its sender has made its last call.
const FINISHED: Tag = 2;
/// An exit code, and then a message for the user.
const FAILED: Tag = 3;

pub struct World {
    place: (usize, usize),
    place_on_machine: (usize, usize),
    threads: usize,
    wire: Mutex<Wire>,
}

/// Every call of MPI happens under the lock around this.
struct Wire {
    /// `None` once MPI has ended.
    universe: Option<Universe>,
    outgoing: Vec<Transfer>,
    /// In the order of their matching, each with its sender.
    incoming: VecDeque<(usize, Tag, Transfer)>,
    peers: Vec<Peer>,
    has_finished: bool,
    failure: Option<(u8, String)>,
}

// SAFETY: MPI was started for calls from any thread, one at a time.
unsafe impl Send for Wire {}

#[derive(Clone, Default)]
struct Peer {
    messages: VecDeque<Vec<u8>>,
    unfinished: Vec<u8>,
    has_finished: bool,
}

/// Bytes that MPI is reading or writing. It is dropped only once it is done.
struct Transfer {
    request: Option<Request<'static, [u8]>>,
    bytes: Vec<u8>,
}

impl Transfer {
    fn start(mut bytes: Vec<u8>, start: impl FnOnce(&'static mut [u8]) -> Request<'static, [u8]>) -> Self {
        // SAFETY: the vector's memory stays where it is, and untouched, for as long as there is a request.
        let lent = unsafe { slice::from_raw_parts_mut(bytes.as_mut_ptr(), bytes.len()) };
        Self { request: Some(start(lent)), bytes }
    }

    fn is_done(&mut self) -> bool {
        self.request = self.request.take().and_then(|request| request.test().err());
        self.request.is_none()
    }
}

impl Wire {
    fn post(&mut self, to: usize, tag: Tag, bytes: Vec<u8>) {
        let world = SimpleCommunicator::world();
        let rank = world.process_at_rank(to as Rank);
        self.outgoing
            .push(Transfer::start(bytes, |bytes| rank.immediate_send_with_tag(StaticScope, &*bytes, tag)));
    }

    /// MPI moves long messages only while both ends call it.
    fn make_progress(&mut self) {
        if self.universe.is_none() {
            return;
        }
        self.outgoing.retain_mut(|transfer| !transfer.is_done());
        while let Some((frame, status)) = SimpleCommunicator::world().any_process().immediate_matched_probe()
        {
            let room = vec![0; status.count(u8::equivalent_datatype()) as usize];
            let transfer =
                Transfer::start(room, |room| frame.immediate_matched_receive_into(StaticScope, room));
            self.incoming.push_back((status.source_rank() as usize, status.tag(), transfer));
        }
        // A frame waits only for earlier ones from its own sender.
        let mut held_up = Vec::new();
        for (from, tag, mut transfer) in mem::take(&mut self.incoming) {
            if transfer.is_done() && !held_up.contains(&from) {
                self.file(from, tag, transfer.bytes);
            } else {
                held_up.push(from);
                self.incoming.push_back((from, tag, transfer));
            }
        }
    }

    fn file(&mut self, from: usize, tag: Tag, frame: Vec<u8>) {
        let peer = &mut self.peers[from];
        match (tag, frame.split_first()) {
            (FINISHED, _) => peer.has_finished = true,
            (FAILED, Some((&code, text))) => {
                self.failure.get_or_insert((code, format!("rank {from}: {}", String::from_utf8_lossy(text))));
            }
            (MESSAGE, _) if peer.unfinished.is_empty() => peer.messages.push_back(frame),
            _ => {
                peer.unfinished.extend(frame);
                peer.messages.extend((tag == MESSAGE).then(|| mem::take(&mut peer.unfinished)));
            }
        }
    }
}

impl World {
    pub(super) fn join() -> Result<Self, &'static str> {
        let (universe, threading) =
            mpi::initialize_with_threading(Threading::Serialized).ok_or("MPI has been started already")?;
        if threading < Threading::Serialized {
            return Err(
                "this MPI library cannot be called from several threads; use one with MPI_THREAD_SERIALIZED",
            );
        }
        let world = universe.world();
        let machine = world.split_shared(world.rank());
        let place_in = |ranks: &SimpleCommunicator| (ranks.rank() as usize, ranks.size() as usize);

        // A launcher may bind each rank to cores of its own, several to one socket, or none.
        let (own, mut cores_of_each) = (first_core(), vec![0_u64; machine.size() as usize]);
        machine.all_gather_into(&own, &mut cores_of_each[..]);
        let rivals = cores_of_each.iter().filter(|&&first| first == own).count();
        let threads = (thread::available_parallelism().map_or(1, NonZeroUsize::get) / rivals).max(1);

        let wire = Wire {
            peers: vec![Peer::default(); world.size() as usize],
            universe: Some(universe),
            outgoing: Vec::new(),
            incoming: VecDeque::new(),
            has_finished: false,
            failure: None,
        };
        Ok(Self { place: place_in(&world), place_on_machine: place_in(&machine), threads, wire: wire.into() })
    }

    /// This rank's share of its machine's.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Keeps messages moving, and gives the exit code and the words of a rank that has failed.
    pub fn poll(&self) -> Option<(u8, String)> {
        let mut wire = self.wire.lock();
        wire.make_progress();
        wire.failure.clone()
    }

    /// Tells rank 0 that this one has failed.
    pub fn report(&self, code: u8, message: &str) {
        let mut wire = self.wire.lock();
        if wire.universe.is_some() {
            wire.post(0, FAILED, [&[code], message.as_bytes()].concat());
        }
    }

    /// Says that this rank has made its last call. Any other may be waiting for it, so all are told, and answer alike.
    pub fn await_others(&self) -> io::Result<()> {
        let (others, mut wire) = ((0..self.place.1).filter(|&rank| rank != self.place.0), self.wire.lock());
        if !mem::replace(&mut wire.has_finished, true) {
            others.clone().for_each(|other| wire.post(other, FINISHED, Vec::new()));
        }
        drop(wire);
        self.wait(|wire| {
            let are_done =
                wire.outgoing.is_empty() && others.clone().all(|other| wire.peers[other].has_finished);
            are_done.then_some(Ok(()))
        })
    }

    pub fn finalize(&self) {
        self.wire.lock().universe = None;
    }

    /// Ends every rank.
    pub fn abort(&self, code: u8) -> ! {
        let wire = self.wire.lock();
        match &wire.universe {
            Some(universe) => universe.world().abort(code.into()),
            None => std::process::exit(code.into()),
        }
    }

    fn wait<T>(&self, mut outcome: impl FnMut(&mut Wire) -> Option<io::Result<T>>) -> io::Result<T> {
        let began = Instant::now();
        loop {
            if let Some((_, failure)) = self.poll() {
                return Err(io::Error::other(failure));
            }
            interrupt::check().map_err(io::Error::other)?;
            match outcome(&mut self.wire.lock()) {
                Some(outcome) => return outcome,
                None if began.elapsed() < SPIN => {}
                None => thread::sleep(NAP),
            }
            thread::yield_now();
        }
    }
}

impl Ranks for World {
    fn place(&self) -> (usize, usize) {
        self.place
    }

    fn place_on_machine(&self) -> (usize, usize) {
        self.place_on_machine
    }

    fn send(&self, to: usize, mut message: Vec<u8>) -> io::Result<()> {
        let (mut wire, in_whole_frames) = (self.wire.lock(), message.len() / FRAME_BYTES * FRAME_BYTES);
        for frame in message[..in_whole_frames].chunks(FRAME_BYTES) {
            wire.post(to, MORE_TO_COME, frame.to_vec());
        }
        message.drain(..in_whole_frames);
        wire.post(to, MESSAGE, message);
        Ok(())
    }

    fn receive(&self, from: usize) -> io::Result<Vec<u8>> {
        let gone =
            || io::Error::other(format!("rank {from} has ended early, so its inputs or options differ"));
        self.wait(|wire| {
            let peer = &mut wire.peers[from];
            peer.messages.pop_front().map(Ok).or_else(|| peer.has_finished.then(|| Err(gone())))
        })
    }
}

/// The lowest on which this process may run.
fn first_core() -> u64 {
    cfg_select! {
        target_os = "linux" => {
            use rustix::thread::{CpuSet, sched_getaffinity};
            let first = |cores: CpuSet| (0..CpuSet::MAX_CPU).find(|&core| cores.is_set(core));
            sched_getaffinity(None).ok().and_then(first).unwrap_or(0) as u64
        }
        _ => 0,
    }
}
