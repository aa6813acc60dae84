//! The best stretches of a long series for a query, none of which overlap.
//!
//! A short query makes a grid of few strips, whose chain would keep few blocks or threads busy. So the columns are cut
//! into *stretches*, which are swept side by side. Each starts from a guess at its left border, made by a short run-up
//! from a wall. Paths soon forget where they started, so the guess is nearly always the right border of the stretch
//! before, to the bit. Where it is not, that border replaces it, and the stretch is swept again. The answer is exact.
//!
//! A match is cut out of its stretches, and leaves a wall. The same repair then spreads from there.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytemuck::{cast_slice, pod_collect_to_vec};
use bytes::Bytes;

use crate::error::Result;
use crate::grid::{Banded, BorderSource, ComputedBorders, Listed, Rect, SaveMode, SavedBorders};
use crate::problems::number::Real;
use crate::problems::route::{Match, Request, Routed, argmin};
use crate::runtime::{Key, SolveContext, Workload};

/// Sweeping so few cells takes less time than a launch and its copies.
const FEW_CELLS: usize = 1 << 21;

/// In columns, for a query of this `height`. Both are multiples of `SERIES_ALIGNMENT`.
fn stretch_width(height: usize) -> usize {
    (16 * height).max(4096)
}

fn run_up(height: usize) -> usize {
    (2 * height + 64).next_multiple_of(64)
}

/// Whether stretches are worth their run-ups for one match alone.
pub(super) fn is_wide(grid: &Rect) -> bool {
    grid.width() >= 4 * stretch_width(grid.height())
}

struct Stretch<E> {
    end: usize,
    /// `None` stands for a wall, after a match or at the start of the series.
    left: Option<Vec<E>>,
    /// Its entry among the candidates.
    best: Candidate,
}

/// The bits of a value, which is not negative and so is ordered as they are, and the column at which its path ends.
type Candidate = (u64, usize);

/// Some columns to sweep, with their left border.
type Span<'a, E> = (Range<usize>, Option<&'a [E]>);

struct Search<'a, R: Routed> {
    context: SolveContext<'a>,
    rule: &'a R,
    /// Of the rule and its samples.
    key: Key,
    height: usize,
    /// By first column.
    stretches: BTreeMap<usize, Stretch<R::Edge>>,
    candidates: BTreeSet<Candidate>,
}

/// Up to `count` matches, best first. No cost of `rule` is negative, and its samples are on the host.
pub(super) fn find<T: Real, R: Routed<Entry = T> + Banded>(
    context: &SolveContext<'_>,
    (request, rule, grid): (Request, &R, &Rect),
    count: usize,
    key: &dyn Fn() -> Key,
) -> Result<Vec<Match<T>>> {
    let (height, step) = (grid.height(), stretch_width(grid.height()));
    context.expect_grids(rule, grid.cells(), &Rect::whole(height, step.min(grid.width())));
    let mut search = Search {
        context: context.without_counting(),
        rule,
        key: context.key_if_needed(key),
        height,
        stretches: BTreeMap::new(),
        candidates: BTreeSet::new(),
    };
    let starts = Vec::from_iter(grid.columns.clone().step_by(step));
    let run_ups = Vec::from_iter(starts[1..].iter().map(|&start| (start - run_up(height)..start, None)));
    let guesses = search.sweep_spans(&search.context, &run_ups)?.into_iter().map(|(_, right)| Some(right));
    for (&start, left) in starts.iter().zip([None].into_iter().chain(guesses)) {
        search.insert(start..grid.width().min(start + step), left);
    }
    let doubtful = search.sweep(context, &starts)?;
    search.settle(doubtful)?;

    if height * step <= FEW_CELLS {
        search.context = search.context.on_host();
    }
    let mut matches = Vec::new();
    while let Some(&(bits, end)) =
        search.candidates.first().filter(|(bits, _)| f64::from_bits(*bits).is_finite())
    {
        let cells = search.trace(end)?;
        let columns = cells[0].1..end + 1;
        matches.push(request.matched(T::from(f64::from_bits(bits)).expect("it was one"), cells));
        if matches.len() == count {
            break;
        }
        search.cut_out(columns)?;
    }
    Ok(matches)
}

impl<T: Real, R: Routed<Entry = T> + Banded> Search<'_, R> {
    fn borders<'s>(&self, left: Option<&'s [R::Edge]>) -> impl BorderSource<R::Edge> + use<'s, T, R> {
        let (open, wall) = (self.rule.open(), self.rule.wall());
        ComputedBorders(move |i: isize, _| {
            usize::try_from(i).map_or(open, |i| left.map_or(wall, |left| left[i]))
        })
    }

    fn key_of(&self, purpose: &str, spans: &[Span<'_, R::Edge>]) -> Key {
        let borders = Key::of_each(spans.iter().map(|(_, left)| cast_slice(left.unwrap_or_default())));
        Key::of(&(purpose, self.key, Vec::from_iter(spans.iter().map(|(columns, _)| columns)), borders))
    }

    /// Each span's candidate and its right border.
    fn sweep_spans(
        &self,
        context: &SolveContext<'_>,
        spans: &[Span<'_, R::Edge>],
    ) -> Result<Vec<(Candidate, Vec<R::Edge>)>> {
        let load = Workload::listed(spans.iter().map(|(columns, _)| columns.len()), self.height as u64);
        let mut found = Vec::new();
        let mut take = |_, more: Vec<(Candidate, Bytes)>| {
            found.extend(more.into_iter().map(|(best, right)| (best, pod_collect_to_vec(&right))));
            Ok(())
        };
        if context.shares(load.cells) {
            let estimate =
                context.estimate_grids(self.rule, load.cells, &Rect::whole(self.height, spans[0].0.len()));
            let solve = |context: &SolveContext<'_>, part: &Rect| {
                self.sweep_share(context, &spans[part.rows.clone()])
            };
            context.spread(&load, estimate, || self.key_of("spans", spans), &solve, &mut take)?;
        } else {
            take(Rect::whole(spans.len(), 1), self.sweep_share(context, spans)?)?;
        }
        Ok(found)
    }

    fn sweep_share(
        &self,
        context: &SolveContext<'_>,
        spans: &[Span<'_, R::Edge>],
    ) -> Result<Vec<(Candidate, Bytes)>> {
        let rect_of = |columns: &Range<usize>| Rect { rows: 0..self.height, columns: columns.clone() };
        let read = |saved: &SavedBorders<R::Edge>| {
            let (column, value) = argmin(saved.bottom()?.1.into_iter().map(R::entry));
            let best = (f64::to_bits(value.into()), saved.rect().columns.start + column);
            Ok((best, Bytes::copy_from_slice(cast_slice(&saved.right()?.1))))
        };
        if let [(columns, left)] = spans
            && context.has_team()
        {
            let rect = rect_of(columns);
            return context.lead(
                self.rule,
                rect.cells(),
                || self.key_of("span", spans),
                |context| {
                    Ok(vec![read(
                        &context.sweep(self.rule, &rect, None, self.borders(*left), SaveMode::Outer)?.saved,
                    )?])
                },
            );
        }
        let list = spans.iter().map(|(columns, left)| Listed {
            rect: rect_of(columns),
            band: None,
            borders: Box::new(self.borders(*left)),
        });
        context.sweep_each(self.rule, &Vec::from_iter(list), read)
    }

    /// Adds a stretch that has yet to be swept.
    fn insert(&mut self, columns: Range<usize>, left: Option<Vec<R::Edge>>) {
        self.stretches.insert(columns.start, Stretch { end: columns.end, left, best: (u64::MAX, 0) });
    }

    /// Sweeps the stretches at `starts`, and gives the starts of those whose left border that has changed.
    fn sweep(&mut self, context: &SolveContext<'_>, starts: &[usize]) -> Result<Vec<usize>> {
        let span = |start: &usize| (*start..self.stretches[start].end, self.stretches[start].left.as_deref());
        let found = self.sweep_spans(context, &Vec::from_iter(starts.iter().map(span)))?;
        let mut changed = Vec::new();
        for (start, (best, right)) in starts.iter().zip(found) {
            let stretch = self.stretches.get_mut(start).expect("it was swept");
            self.candidates.remove(&std::mem::replace(&mut stretch.best, best));
            self.candidates.insert(best);
            let end = stretch.end;
            if let Some(Stretch { left: Some(left), .. }) = self.stretches.get_mut(&end)
                && cast_slice::<_, u8>(left) != cast_slice::<_, u8>(&right)
            {
                *left = right;
                changed.push(end);
            }
        }
        Ok(changed)
    }

    /// Sweeps the `doubtful` stretches again, until every border is right. They go side by side for as long as that
    /// halves their number, and then in order, so the work stays linear.
    fn settle(&mut self, doubtful: Vec<usize>) -> Result<()> {
        let (context, mut doubtful, mut before) =
            (self.context.clone(), BTreeSet::from_iter(doubtful), usize::MAX);
        while !doubtful.is_empty() {
            let count = if 2 * doubtful.len() <= before { doubtful.len() } else { 1 };
            before = before.min(doubtful.len());
            let starts = Vec::from_iter(std::iter::from_fn(|| doubtful.pop_first()).take(count));
            doubtful.extend(self.sweep(&context, &starts)?);
        }
        Ok(())
    }

    /// The path that ends in this column of the last row.
    fn trace(&self, end: usize) -> Result<Vec<(usize, usize)>> {
        let (mut at, mut tracer) = ((self.height, end + 1), R::Tracer::default());
        for (&start, stretch) in self.stretches.range(..=end).rev() {
            let (rect, left) = (Rect { rows: 0..at.0, columns: start..at.1 }, stretch.left.as_deref());
            let key = || Key::of(&(self.key_of("path", &[(start..at.1, left)]), at, end));
            (at, tracer) = self.context.lead(self.rule, rect.cells(), key, |context| {
                let swept =
                    context.sweep(self.rule, &rect, None, self.borders(left), SaveMode::ForTraceback)?;
                Ok((swept.trace_resumably(at, &mut tracer)?, tracer))
            })?;
            if at.0 == 0 || at.1 > start {
                break;
            }
        }
        Ok(R::cells(tracer))
    }

    fn cut_out(&mut self, columns: Range<usize>) -> Result<()> {
        let mut doubtful = Vec::new();
        // No path enters the stretch after a match.
        if let Some(next) = self.stretches.get_mut(&columns.end).filter(|next| next.left.is_some()) {
            next.left = None;
            doubtful.push(columns.end);
        }
        while let Some((&start, _)) =
            self.stretches.range(..columns.end).next_back().filter(|(_, last)| last.end > columns.start)
        {
            let Stretch { end, left, best } = self.stretches.remove(&start).expect("it was found");
            self.candidates.remove(&best);
            for (rest, left) in [(start..columns.start, left), (columns.end..end, None)] {
                if !rest.is_empty() {
                    doubtful.push(rest.start);
                    self.insert(rest, left);
                }
            }
        }
        self.settle(doubtful)
    }
}
