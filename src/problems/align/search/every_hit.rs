//! Every hit that passes the thresholds, with only a few thousand of them in memory at a time.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use rayon::prelude::*;

use super::best::Best;
use super::frames::Frames;
use super::hit::Hit;
use super::stretches::{Stretch, Stretches};
use super::thresholds::Thresholds;
use crate::error::{Error, Result, Side};
use crate::problems::align::aligner::Aligner;
use crate::problems::align::alignment::Alignment;
use crate::problems::align::batch::{Layout, Located, Row, Sides, longest_span};
use crate::runtime::{Backend, SolveContext};

/// A window is cut again into stretches of this many spans, which are cheap to trace and to score anew.
const SPANS_IN_A_STRETCH: usize = 4;
const SHORTEST_STRETCH: usize = 64;
/// The stretches that are open at once. In a tandem repeat each hit waits for the last, and more would only idle.
const FEWEST_OPEN: usize = 8;
const OPEN_AT_FIRST: usize = 1 << 10;
const MOST_OPEN: usize = 1 << 14;

/// Takes hits, each with its query.
pub(super) trait Receiver: Send {
    /// An empty list that keeps all the hits of which it may have use.
    fn room(&self, query: usize) -> Best<Hit>;
    fn receive(&mut self, context: &SolveContext<'_>, hits: Vec<(usize, Hit)>) -> Result<()>;
}

impl Receiver for Vec<Best<Hit>> {
    fn room(&self, query: usize) -> Best<Hit> {
        self[query].emptied()
    }

    fn receive(&mut self, _: &SolveContext<'_>, hits: Vec<(usize, Hit)>) -> Result<()> {
        hits.into_iter().for_each(|(query, hit)| self[query].push(hit));
        Ok(())
    }
}

/// Passes hits on to the caller.
pub(super) struct Passing<F>(pub F);

impl<F: FnMut(usize, Hit) -> io::Result<()> + Send> Receiver for Passing<F> {
    fn room(&self, _: usize) -> Best<Hit> {
        Best::new(usize::MAX)
    }

    fn receive(&mut self, context: &SolveContext<'_>, hits: Vec<(usize, Hit)>) -> Result<()> {
        let pass_on = || hits.into_iter().try_for_each(|(query, hit)| self.0(query, hit));
        context.deliver(pass_on).map_err(|source| Error::Output { source })
    }
}

/// The queries and some of the targets, as the caller gave them.
#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    pub aligner: &'a Aligner,
    pub frames: &'a Frames,
    pub layout: Layout<'a>,
    pub queries: &'a [&'a [u8]],
    pub targets: &'a [&'a [u8]],
    pub first_target: usize,
}

/// Indices are the engine's in a [`Located`], and otherwise the chunk's.
pub(super) struct EveryHit<'a> {
    context: &'a SolveContext<'a>,
    chunk: Chunk<'a>,
    sides: Sides<'a>,
    thresholds: Thresholds,
    receiver: &'a mut dyn Receiver,
    /// Under a limit for each target: the hits of the pairs that may get more.
    held: BTreeMap<(usize, usize), Best<Hit>>,
}

impl<'a> EveryHit<'a> {
    pub fn new(
        context: &'a SolveContext<'a>,
        chunk: Chunk<'a>,
        sides: Sides<'a>,
        thresholds: Thresholds,
        receiver: &'a mut dyn Receiver,
    ) -> Self {
        Self { context, chunk, sides, thresholds, receiver, held: BTreeMap::new() }
    }

    pub fn search(&mut self, rows: &[Row<'_>]) -> Result<()> {
        let Self {
            context, thresholds, sides, chunk: Chunk { aligner, frames, queries, targets, .. }, ..
        } = *self;
        let shortest = targets.iter().map(|target| target.len()).min().unwrap_or(0);
        let floor_of = |row: &Row<'_>| {
            let whole = queries[row.query / frames.count(Side::Query)];
            thresholds.floor(aligner, sides[0].letters(row.query), [whole.len(), shortest])
        };
        let floors = Vec::from_par_iter(rows.par_iter().map(floor_of));
        let floor_of = |query| floors[rows.partition_point(|row| row.query < query)];
        let span = |query, floor| {
            longest_span(aligner, sides[0].letters(query).len(), floor)
                .filter(|_| context.backend() != Backend::Reference)
        };
        let coming = rows
            .iter()
            .zip(&floors)
            .flat_map(|(row, &floor)| cut_again(row.reaching(floor), span(row.query, floor)));
        let mut coming = coming.peekable();

        let (mut stretches, mut room) = (Stretches::new(context, aligner, sides), OPEN_AT_FIRST);
        while coming.peek().is_some() || !stretches.open.is_empty() {
            stretches.add(coming.by_ref().take(room));
            let opened = stretches.open.len();
            let is_wanted = |Stretch { located, .. }: &Stretch| {
                located.score >= floor_of(located.query) && self.wants(located)
            };
            stretches.open.retain(is_wanted);
            stretches.score()?;
            stretches.open.retain(is_wanted);
            let (all, next) =
                (Vec::from_iter(0..stretches.open.len()), coming.peek().map(|next| &next.located));
            let found = stretches.take(&all, next)?;

            let closed = opened - all.len() + found.len();
            room = (4 * closed)
                .clamp(FEWEST_OPEN, MOST_OPEN)
                .saturating_sub(stretches.open.len())
                .max(usize::from(closed == 0));
            let hits = Vec::from_iter(
                found.into_iter().filter_map(|(located, alignment)| self.report(&located, alignment)),
            );
            self.receiver.receive(context, hits)?;
            // The other frames of a query may come in later rows.
            if frames.count(Side::Query) == 1 {
                let first_open = stretches.open.first().map(|first| &first.located).or(next);
                self.release(first_open.map(|located| frames.pair(located)))?;
            }
        }
        Ok(())
    }

    /// Hands over the held hits of the pairs before `first_open`, or of all.
    pub fn release(&mut self, first_open: Option<(usize, usize)>) -> Result<()> {
        let open = first_open.map(|pair| self.held.split_off(&pair)).unwrap_or_default();
        let with_query =
            |((query, _), hits): (_, Best<Hit>)| hits.into_sorted().into_iter().map(move |hit| (query, hit));
        let hits = std::mem::replace(&mut self.held, open).into_iter().flat_map(with_query);
        self.receiver.receive(self.context, hits.collect())
    }

    fn wants(&self, located: &Located) -> bool {
        let pair @ (query, _) = self.chunk.frames.pair(located);
        located.score >= self.receiver.room(query).floor()
            && self.held.get(&pair).is_none_or(|held| located.score >= held.floor())
            && self.thresholds.allows_score(located.score, self.lengths(pair))
    }

    /// The hit, if it passes and need not be held.
    fn report(&mut self, located: &Located, alignment: Alignment) -> Option<(usize, Hit)> {
        let pair @ (query, target) = self.chunk.frames.pair(located);
        let hit = Hit {
            target: self.chunk.first_target + target,
            ..self.chunk.frames.hit(located, alignment, self.lengths(pair))
        };
        if !self.thresholds.allows_shape(&hit, self.chunk.queries[query].len()) {
            return None;
        }
        let Some(limit) = self.thresholds.per_target else { return Some((query, hit)) };
        self.held.entry(pair).or_insert_with(|| Best::new(limit)).push(hit);
        None
    }

    fn lengths(&self, (query, target): (usize, usize)) -> [usize; 2] {
        [self.chunk.queries[query].len(), self.chunk.targets[target].len()]
    }
}

/// Covers one row's `windows` with stretches that overlap by a `span`, if there is one.
fn cut_again(windows: impl Iterator<Item = Located>, span: Option<usize>) -> impl Iterator<Item = Stretch> {
    let (length, overlap) = span.map_or((usize::MAX, 0), |span| {
        (span.saturating_mul(SPANS_IN_A_STRETCH).max(SHORTEST_STRETCH), span)
    });
    let mut last = None;
    windows.flat_map(move |located| {
        let (track, Range { start, end }) = ((located.target, located.strand), located.window.clone());
        // The last window's stretches hold all that ends in it.
        let covered = last.replace((track, end)).filter(|&(last, _)| last == track).map_or(0, |(_, end)| end);
        let first = start.max(covered.saturating_sub(overlap));
        let starts = (first..end.saturating_sub(overlap).max(first + 1)).step_by(length - overlap);
        starts.map(move |start| Stretch::within(&located, start..end.min(start.saturating_add(length))))
    })
}
