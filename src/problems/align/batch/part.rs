//! One part of a job, encoded. Back ends see one strand at a time; this is where the better one is chosen.

use rayon::prelude::*;

use super::engine::Engine;
use super::job::{Job, Layout, Share};
use super::{Batch, Pairing, Sequences};
use crate::problems::align::{Alignment, Score, Strand};
use crate::{Result, Side};

/// Below this many cells, a traceback costs more than a sweep, so it pays to find the better strand first.
const SMALL_PAIR: u64 = 1 << 20;
/// Threads share answers out no more finely than this.
const GRAIN: usize = 1 << 12;

pub(super) struct Part<'a> {
    job: &'a Job<'a>,
    engine: &'a Engine<'a>,
    pub share: &'a Share,
    /// All the queries on the first strand, and then on the second. So a batch's pairs come strand by strand.
    queries: Sequences,
    targets: Sequences,
}

impl<'a> Part<'a> {
    pub fn encode(job: &'a Job<'a>, engine: &'a Engine<'a>, share: &'a Share) -> Result<Self> {
        let scoring = &job.aligner.scoring;
        let query = |index: usize| share.queries.start + index % share.queries.len();
        let queries = Sequences::fill(
            job.strands() * share.queries.len(),
            |index| job.queries.letters(query(index)).len(),
            |index, codes| {
                let mut encode = || {
                    scoring.encode_into(job.queries.letters(query(index)), Side::Query, codes)?;
                    if strand_of(job, share, index) == Strand::Reverse {
                        codes.copy_from_slice(&scoring.reverse_complement_codes(codes)?);
                    }
                    Ok(())
                };
                encode().map_err(|error: crate::Error| error.among(Some(query(index)), None))
            },
        )?;
        let target = |index| share.targets.start + index;
        let targets = Sequences::fill(
            share.targets.len(),
            |index| job.targets.letters(target(index)).len(),
            |index, codes| {
                (scoring.encode_into(job.targets.letters(target(index)), Side::Target, codes))
                    .map_err(|error| error.among(None, Some(job.first_target + target(index))))
            },
        )?;
        Ok(Self { job, engine, share, queries, targets })
    }

    pub fn scores(&self) -> Result<Vec<Score>> {
        let scores = self.scores_by_strand()?;
        let pairs = self.pairs();
        let score = |pair| {
            let best = better_strand(pair, pairs, &scores, |&score| score);
            Score { score: scores[best], strand: self.job.aligner.strands.each()[best / pairs] }
        };
        Ok((0..pairs).into_par_iter().with_min_len(GRAIN).map(score).collect())
    }

    pub fn alignments(&self) -> Result<Vec<Alignment>> {
        let pairs = self.pairs();
        if self.job.strands() == 1 {
            return self.trace(self.engine, &self.list(0..pairs));
        }
        if self.job.cells / (2 * self.job.pairs() as u64) < SMALL_PAIR {
            let scores = self.scores_by_strand()?;
            let winners = (0..pairs).map(|pair| better_strand(pair, pairs, &scores, |&score| score));
            return self.trace(&self.engine.without_counting(), &self.list(winners));
        }
        let mut both = self.trace(self.engine, &self.list(0..2 * pairs))?;
        for pair in 0..pairs {
            let best = better_strand(pair, pairs, &both, |alignment| alignment.score);
            both.swap(pair, best);
        }
        both.truncate(pairs);
        Ok(both)
    }

    /// The pairs of one strand.
    fn pairs(&self) -> usize {
        match self.job.layout {
            Layout::Cross => self.share.queries.len() * self.targets.len(),
            Layout::Paired | Layout::Stranded(_) => self.targets.len(),
        }
    }

    /// Spells out pairs, which are numbered strand by strand.
    fn list(&self, pairs: impl Iterator<Item = usize>) -> Vec<[u32; 2]> {
        let targets = self.targets.len() as u32;
        let spell = |pair: u32| match self.job.layout {
            Layout::Cross => [pair / targets, pair % targets],
            Layout::Paired | Layout::Stranded(_) => [pair, pair % targets],
        };
        pairs.map(|pair| spell(pair as u32)).collect()
    }

    fn batch<'b>(&'b self, pairing: Pairing<'b>) -> Batch<'b> {
        let (scoring, mode) = (&self.job.aligner.scoring, self.job.aligner.mode);
        Batch { scoring, mode, queries: &self.queries, targets: &self.targets, pairing }
    }

    fn scores_by_strand(&self) -> Result<Vec<i32>> {
        match self.job.layout {
            Layout::Cross => self.engine.scores(&self.batch(Pairing::Cross)),
            _ => self.engine.scores(&self.batch(Pairing::Listed(&self.list(0..self.queries.len())))),
        }
    }

    fn trace(&self, engine: &Engine<'_>, pairs: &[[u32; 2]]) -> Result<Vec<Alignment>> {
        let traces = engine.traces(&self.batch(Pairing::Listed(pairs)))?;
        let alignments = traces.zip(pairs).with_min_len(GRAIN).map(|(traced, &[query, _])| {
            let query = query as usize;
            traced.on_strand(strand_of(self.job, self.share, query), self.queries.get(query).len())
        });
        Ok(alignments.collect())
    }
}

/// The strand of one of a part's encoded queries.
fn strand_of(job: &Job<'_>, share: &Share, query: usize) -> Strand {
    match job.layout {
        Layout::Cross | Layout::Paired => job.aligner.strands.each()[query / share.queries.len()],
        Layout::Stranded(strands) => strands[share.queries.start + query],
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
