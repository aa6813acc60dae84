//! One part of a set, encoded. Back ends see one strand at a time; this is where the better one is chosen.

use rayon::prelude::*;

use super::pair_set::{GRAIN, Layout, PairSet, PartRange, Wanted};
use super::shares::spread;
use super::solve::{BatchSolver, Placement, in_turn};
use crate::error::{Error, Result, Side};
use crate::grid::batch::{Pairing, Sequences};
use crate::grid::{try_reserve, try_zeros};
use crate::problems::align::alignment::{Alignment, Score, Strand};
use crate::rules::align::Batch;
use crate::runtime::{Backend, SolveContext};

/// Below this many cells, a traceback costs more than a sweep, so it pays to find the better strand first.
const SMALL_PAIR: u64 = 1 << 20;

/// Which scores of a pair must be exact.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StrandsWanted {
    /// The worse strand's may be too low, which can spare its cells.
    Better,
    Each,
}

/// Each pair's score, in the set's order.
pub(super) fn scores(set: &PairSet<'_>, context: &SolveContext<'_>) -> Result<Vec<Score>> {
    spread(set, context, ("scores", Wanted::Scores), |set, context| {
        gather(set, context, Wanted::Scores, |part| part.scores())
    })
}

/// The same for its alignment.
pub(super) fn alignments(set: &PairSet<'_>, context: &SolveContext<'_>) -> Result<Vec<Alignment>> {
    spread(set, context, ("alignments", Wanted::Alignments), |set, context| {
        gather(set, context, Wanted::Alignments, |part| part.alignments())
    })
}

/// The same for its scores on the first strand and on the second, which is `i32::MIN` if there is none.
pub(super) fn scores_by_strand(
    set: &PairSet<'_>,
    context: &SolveContext<'_>,
    wanted: StrandsWanted,
) -> Result<Vec<[i32; 2]>> {
    let name = if wanted == StrandsWanted::Each { "each strand" } else { "better strand" };
    spread(set, context, (name, Wanted::Scores), |set, context| match set.layout {
        Layout::Cross => gather_rows(set, context, wanted),
        _ => gather(set, context, Wanted::Scores, |part| part.scores_of(wanted)),
    })
}

/// Solves the parts, and puts their answers in the set's order.
fn gather<T: Send>(
    set: &PairSet<'_>,
    context: &SolveContext<'_>,
    wanted: Wanted,
    solve: impl Fn(&Part<'_>) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let mut all = try_reserve(set.pairs())?;
    let mut parts = in_parts(set, context, wanted, |part| {
        Ok((part.range.queries.clone(), part.range.targets.len(), solve(part)?.into_iter()))
    })?;
    if let [(.., only)] = &mut parts[..] {
        return Ok(std::mem::take(only).collect());
    }
    for side_by_side in parts.chunk_by_mut(|one, next| one.0 == next.0) {
        let rows = if matches!(set.layout, Layout::Cross) { side_by_side[0].0.len() } else { 1 };
        for _ in 0..rows {
            side_by_side.iter_mut().for_each(|(_, width, answers)| all.extend(answers.take(*width)));
        }
    }
    Ok(all)
}

/// [`gather`] for a crossed set's scores on each strand. There are many, so threads put them in order.
fn gather_rows(
    set: &PairSet<'_>,
    context: &SolveContext<'_>,
    wanted: StrandsWanted,
) -> Result<Vec<[i32; 2]>> {
    let parts =
        in_parts(set, context, Wanted::Scores, |part| Ok((part.range.clone(), part.scores_of(wanted)?)))?;
    let mut all = try_zeros(set.pairs())?;
    all.par_chunks_mut(set.targets.count()).enumerate().for_each(|(query, row)| {
        let first = parts.partition_point(|(range, _)| range.queries.end <= query);
        for (PartRange { queries, targets }, scores) in
            parts[first..].iter().take_while(|(range, _)| range.queries.contains(&query))
        {
            row[targets.clone()]
                .copy_from_slice(&scores[(query - queries.start) * targets.len()..][..targets.len()]);
        }
    });
    Ok(all)
}

/// Encodes each part of `set`, and hands it to `solve`.
fn in_parts<T: Send>(
    set: &PairSet<'_>,
    context: &SolveContext<'_>,
    wanted: Wanted,
    solve: impl Fn(&Part<'_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let placement = set.placement(context, wanted);
    let (workers, budget) = match context.gpu_budget().filter(|_| placement == Placement::Gpu) {
        Some(on_gpu) => {
            let budget = on_gpu.min(context.host_budget());
            (set.parts_on_gpu(budget), budget)
        }
        None => (1, context.host_budget()),
    };
    let ranges = set.ranges(budget, workers, wanted);
    // A checkpoint serves every back end, so under one the reference has the same bands.
    let skips_cells =
        set.aligner.skips_cells && (context.backend() != Backend::Reference || context.shares(set.cells));
    // Only a lone pair can be shared among workers.
    let context = &if placement == Placement::Lone { context.clone() } else { context.alone() };
    let solver = BatchSolver {
        context: context.shared_by(workers.min(ranges.len())),
        placement,
        skips_cells,
        aligner: set.aligner,
    };
    in_turn(workers, &ranges, |range| {
        let part = Part::encode(set, &solver, range)?;
        context.monitor().advance(0)?;
        solve(&part)
    })
}

struct Part<'a> {
    set: &'a PairSet<'a>,
    solver: &'a BatchSolver<'a>,
    range: &'a PartRange,
    /// All the queries on the first strand, and then on the second. So a batch's pairs come strand by strand.
    queries: Sequences,
    targets: Sequences,
}

impl<'a> Part<'a> {
    fn encode(set: &'a PairSet<'a>, solver: &'a BatchSolver<'a>, range: &'a PartRange) -> Result<Self> {
        let scoring = &set.aligner.scoring;
        let query = |index: usize| range.queries.start + index % range.queries.len();
        let queries = Sequences::fill(
            set.strands() * range.queries.len(),
            |index| set.queries.letters(query(index)).len(),
            |index, codes| {
                let mut encode = || {
                    scoring.encode_into(set.queries.letters(query(index)), Side::Query, codes)?;
                    if strand_of(set, range, index) == Strand::Reverse {
                        codes.copy_from_slice(&scoring.reverse_complement_codes(codes)?);
                    }
                    Ok(())
                };
                encode()
                    .map_err(|error: Error| error.among(Some(set.queries.window(query(index)).record), None))
            },
        )?;
        let target = |index| range.targets.start + index;
        let targets = Sequences::fill(
            range.targets.len(),
            |index| set.targets.letters(target(index)).len(),
            |index, codes| {
                scoring.encode_into(set.targets.letters(target(index)), Side::Target, codes).map_err(
                    |mut error| {
                        let window = set.targets.window(target(index));
                        if let Error::Letter { position, .. } = &mut error {
                            *position += window.letters.start;
                        }
                        error.among(None, Some(window.record))
                    },
                )
            },
        )?;
        Ok(Self { set, solver, range, queries, targets })
    }

    fn scores_of(&self, wanted: StrandsWanted) -> Result<Vec<[i32; 2]>> {
        let (scores, pairs) = (self.scores_by_strand(wanted)?, self.pairs());
        let both = |pair: usize| [scores[pair], scores.get(pair + pairs).copied().unwrap_or(i32::MIN)];
        Ok((0..pairs).into_par_iter().with_min_len(GRAIN).map(both).collect())
    }

    fn scores(&self) -> Result<Vec<Score>> {
        let scores = self.scores_by_strand(StrandsWanted::Better)?;
        let pairs = self.pairs();
        let score = |pair| {
            let best = better_strand(pair, pairs, &scores, |&score| score);
            Score { score: scores[best], strand: self.set.aligner.strands.each()[best / pairs] }
        };
        Ok((0..pairs).into_par_iter().with_min_len(GRAIN).map(score).collect())
    }

    fn alignments(&self) -> Result<Vec<Alignment>> {
        let pairs = self.pairs();
        if self.set.strands() == 1 {
            return self.trace(self.solver, &self.list(0..pairs), 1);
        }
        if self.set.cells / (2 * self.set.pairs() as u64) < SMALL_PAIR {
            let scores = self.scores_by_strand(StrandsWanted::Better)?;
            let winners = (0..pairs).map(|pair| better_strand(pair, pairs, &scores, |&score| score));
            return self.trace(&self.solver.without_counting(), &self.list(winners), 1);
        }
        let mut both = self.trace(self.solver, &self.list(0..2 * pairs), 2)?;
        for pair in 0..pairs {
            let best = better_strand(pair, pairs, &both, |alignment| alignment.score);
            both.swap(pair, best);
        }
        both.truncate(pairs);
        Ok(both)
    }

    /// The pairs of one strand.
    fn pairs(&self) -> usize {
        match self.set.layout {
            Layout::Cross => self.range.queries.len() * self.targets.len(),
            Layout::Paired | Layout::Stranded(_) => self.targets.len(),
        }
    }

    /// Spells out pairs, which are numbered strand by strand.
    fn list(&self, pairs: impl Iterator<Item = usize>) -> Vec<[u32; 2]> {
        let targets = self.targets.len() as u32;
        let spell = |pair: u32| match self.set.layout {
            Layout::Cross => [pair / targets, pair % targets],
            Layout::Paired | Layout::Stranded(_) => [pair, pair % targets],
        };
        pairs.map(|pair| spell(pair as u32)).collect()
    }

    fn batch<'b>(&'b self, pairing: Pairing<'b>) -> Batch<'b> {
        let (scoring, mode) = (&self.set.aligner.scoring, self.set.aligner.mode);
        Batch { scoring, mode, queries: &self.queries, targets: &self.targets, pairing }
    }

    fn scores_by_strand(&self, wanted: StrandsWanted) -> Result<Vec<i32>> {
        let rivals = if wanted == StrandsWanted::Better { self.set.strands() } else { 1 };
        match self.set.layout {
            Layout::Cross => self.solver.scores(&self.batch(Pairing::Cross), rivals),
            _ => self.solver.scores(&self.batch(Pairing::Listed(&self.list(0..self.queries.len()))), rivals),
        }
    }

    fn trace(&self, solver: &BatchSolver<'_>, pairs: &[[u32; 2]], strands: usize) -> Result<Vec<Alignment>> {
        let traces = solver.traces(&self.batch(Pairing::Listed(pairs)), strands)?;
        let alignments = traces.zip(pairs).with_min_len(GRAIN).map(|(traced, &[query, _])| {
            let query = query as usize;
            traced.on_strand(strand_of(self.set, self.range, query), self.queries.get(query).len())
        });
        Ok(alignments.collect())
    }
}

/// The strand of one of a part's encoded queries.
fn strand_of(set: &PairSet<'_>, range: &PartRange, query: usize) -> Strand {
    match set.layout {
        Layout::Cross | Layout::Paired => set.aligner.strands.each()[query / range.queries.len()],
        Layout::Stranded(strands) => strands[range.queries.start + query],
    }
}

/// Where a pair's best answer is, among `answers` that hold `pairs` for each strand. A tie goes to the first.
#[inline]
fn better_strand<T>(pair: usize, pairs: usize, answers: &[T], score: impl Fn(&T) -> i32) -> usize {
    match answers.get(pair + pairs) {
        Some(second) if score(second) > score(&answers[pair]) => pair + pairs,
        _ => pair,
    }
}
