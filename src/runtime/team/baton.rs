//! Lets workers that run side by side take one step in order.

use std::sync::mpsc::{Receiver, Sender, channel};

use crate::error::{Error, Result};

pub(crate) struct Baton {
    /// `None` once it is this worker's turn.
    from: Option<Receiver<()>>,
    to: Sender<()>,
}

impl Baton {
    /// One for each item, in their order.
    pub fn along<T>(items: Vec<T>) -> Vec<(T, Self)> {
        let mut last = None;
        let with_baton = |item| {
            let (to, next) = channel();
            (item, Self { from: last.replace(next), to })
        };
        items.into_iter().map(with_baton).collect()
    }

    /// Fails if the worker before has ended without passing it on.
    pub fn wait(&mut self) -> Result<()> {
        self.from.take().map_or(Ok(()), |from| from.recv().map_err(|_| Error::Cancelled))
    }

    pub fn pass(self) {
        let _nobody_waits = self.to.send(());
    }
}
