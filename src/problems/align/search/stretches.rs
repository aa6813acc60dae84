//! Takes alignments out of targets, with the same outcome as one at a time from the best.
//!
//! What is left of a target is covered by overlapping *stretches*, so that each alignment worth having lies whole in
//! one of them. A stretch's best alignment can be taken as soon as no stretch that it touches ranks higher, since
//! nothing better can then claim its letters. So one round takes many, and each back end gets batches.

use std::cmp::Reverse;
use std::ops::Range;

use crate::error::Result;
use crate::problems::align::aligner::Aligner;
use crate::problems::align::alignment::{Alignment, Strand};
use crate::problems::align::batch::{Located, Sides, score_located, trace_located};
use crate::rules::align::Mode;
use crate::runtime::SolveContext;

/// Fewer cells cost less on the host than a launch and its copies do.
const FEWEST_CELLS_FOR_GPU: usize = 1 << 21;

pub(super) struct Stretch {
    /// Until it is scored, its score is that of the window that it came from, which is no lower.
    pub located: Located,
    is_scored: bool,
    alignment: Option<Alignment>,
}

impl Stretch {
    /// The `part` of a window that has been scored.
    pub fn within(window: &Located, part: Range<usize>) -> Self {
        Self {
            is_scored: part == window.window,
            located: Located { window: part, ..*window },
            alignment: None,
        }
    }
}

/// Alignments compete for a target's letters only on one of these.
fn track(located: &Located) -> (usize, usize, Strand) {
    (located.query, located.target, located.strand)
}

pub(super) struct Stretches<'a> {
    context: &'a SolveContext<'a>,
    aligner: &'a Aligner,
    sides: Sides<'a>,
    /// Track by track, and from the left. None holds another.
    pub open: Vec<Stretch>,
}

impl<'a> Stretches<'a> {
    pub fn new(context: &'a SolveContext<'a>, aligner: &'a Aligner, sides: Sides<'a>) -> Self {
        Self { context, aligner, sides, open: Vec::new() }
    }

    pub fn add(&mut self, more: impl IntoIterator<Item = Stretch>) {
        self.open.extend(more);
        self.open.sort_by_key(|Stretch { located, .. }| {
            (track(located), located.window.start, Reverse(located.window.end))
        });
        self.open.dedup_by(|Stretch { located: later, .. }, Stretch { located: earlier, .. }| {
            track(later) == track(earlier) && later.window.end <= earlier.window.end
        });
    }

    pub fn score(&mut self) -> Result<()> {
        let new = Vec::from_iter((0..self.open.len()).filter(|&index| !self.open[index].is_scored));
        let scores = score_located(&self.context_for(&new), self.aligner, self.sides, self.located(&new))?;
        for (index, best) in new.into_iter().zip(scores) {
            (self.open[index].located.score, self.open[index].is_scored) = (best.score, true);
        }
        Ok(())
    }

    /// Takes the alignments that nothing outranks out of the `chosen` stretches, which are in order. All must have
    /// been scored. `next` is the first stretch that has yet to be added.
    pub fn take(&mut self, chosen: &[usize], next: Option<&Located>) -> Result<Vec<(Located, Alignment)>> {
        let new =
            Vec::from_iter(chosen.iter().copied().filter(|&index| self.open[index].alignment.is_none()));
        let traced = trace_located(&self.context_for(&new), self.aligner, self.sides, self.located(&new))?;
        new.into_iter()
            .zip(traced)
            .for_each(|(index, alignment)| self.open[index].alignment = Some(alignment));

        let claims =
            Vec::from_iter(chosen.iter().filter_map(|&index| Some((index, self.claim(index, next)?))));
        let found = claims.iter().filter_map(|&(index, _)| {
            let Stretch { located, alignment, .. } = &mut self.open[index];
            let is_hit =
                |alignment: &Alignment| !alignment.target.is_empty() || self.aligner.mode == Mode::Global;
            Some((located.clone(), alignment.take().filter(is_hit)?))
        });
        let found = Vec::from_iter(found);

        let (mut rest, claims) = (Vec::new(), Vec::from_iter(claims.into_iter().map(|(_, claim)| claim)));
        for stretch in std::mem::take(&mut self.open) {
            match unclaimed(&stretch.located, &claims) {
                Some(pieces) => {
                    rest.extend(pieces.into_iter().map(|piece| Stretch::within(&stretch.located, piece)))
                }
                None => rest.push(stretch),
            }
        }
        self.add(rest);
        Ok(found)
    }

    /// The letters that a traced stretch's alignment takes out of its target, unless it must wait. One that covers
    /// none shows that its whole stretch holds nothing better.
    fn claim(&self, index: usize, next: Option<&Located>) -> Option<Located> {
        let Stretch { located, alignment, .. } = &self.open[index];
        let window = match (self.aligner.mode, &alignment.as_ref()?.target) {
            (Mode::Local | Mode::Infix, letters) if !letters.is_empty() => letters,
            _ => &located.window,
        };
        let touches = |other: &&Located| {
            track(other) == track(located)
                && other.window.start < window.end
                && window.start < other.window.end
        };
        let (before, after) = (self.open[..index].iter().rev(), self.open[index + 1..].iter());
        let must_wait = before
            .map(|other| &other.located)
            .take_while(touches)
            .any(|other| other.score >= located.score)
            || after.map(|other| &other.located).take_while(touches).any(|other| other.score > located.score)
            || next.filter(touches).is_some();
        (!must_wait).then(|| Located { window: window.clone(), ..*located })
    }

    fn located<'s>(&'s self, indices: &'s [usize]) -> impl Iterator<Item = &'s Located> + Clone {
        indices.iter().map(|&index| &self.open[index].located)
    }

    fn context_for(&self, indices: &[usize]) -> SolveContext<'a> {
        let cells = |located: &Located| {
            self.sides[0].letters(located.query).len().saturating_mul(located.window.len())
        };
        match self.located(indices).map(cells).fold(0, usize::saturating_add) {
            ..FEWEST_CELLS_FOR_GPU => self.context.on_host(),
            _ => self.context.clone(),
        }
    }
}

/// The pieces that the `claims`, which are in order, leave of a stretch. `None` if they do not touch it.
fn unclaimed(stretch: &Located, claims: &[Located]) -> Option<Vec<Range<usize>>> {
    // An empty target is touched by its empty claim.
    let (mut start, end) = (stretch.window.start, stretch.window.end.max(1));
    let first =
        claims.partition_point(|claim| (track(claim), claim.window.end.max(1)) <= (track(stretch), start));
    let touching =
        claims[first..].iter().take_while(|claim| track(claim) == track(stretch) && claim.window.start < end);
    let mut pieces = Vec::from_iter(
        touching.map(|claim| std::mem::replace(&mut start, claim.window.end)..claim.window.start),
    );
    if pieces.is_empty() {
        return None;
    }
    pieces.push(start..stretch.window.end);
    pieces.retain(|piece| !piece.is_empty());
    Some(pieces)
}
