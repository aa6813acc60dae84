//! Ranks that are threads of the test's own process.

use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;

use wavetile::{Options, Ranks, Result, Solver};

struct Rank {
    place: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Vec<Mutex<Receiver<Vec<u8>>>>,
}

impl Ranks for Rank {
    fn place(&self) -> (usize, usize) {
        (self.place, self.to.len())
    }

    fn place_on_machine(&self) -> (usize, usize) {
        self.place()
    }

    fn send(&self, to: usize, message: Vec<u8>) -> io::Result<()> {
        self.to[to].send(message).map_err(io::Error::other)
    }

    fn receive(&self, from: usize) -> io::Result<Vec<u8>> {
        self.from[from].lock().unwrap().recv().map_err(io::Error::other)
    }
}

/// What `call` gives on a rank with each of these options. A rank that ends releases those that wait for it.
pub fn on_ranks<T: Send>(
    options: Vec<Options>,
    call: impl Fn(usize, &Solver) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    let mut ranks = Vec::from_iter((0..options.len()).map(|place| Rank { place, to: vec![], from: vec![] }));
    for (sender, receiver) in
        (0..options.len().pow(2)).map(|pair| (pair / options.len(), pair % options.len()))
    {
        let (to, from) = channel();
        ranks[sender].to.push(to);
        ranks[receiver].from.push(from.into());
    }
    thread::scope(|scope| {
        let start = |(rank, options): (Rank, Options)| {
            scope.spawn(|| call(rank.place, &Solver::with_options(options.ranks(Arc::new(rank)))?))
        };
        let running = Vec::from_iter(ranks.into_iter().zip(options).map(start));
        running.into_iter().map(|rank| rank.join().unwrap()).collect()
    })
}
