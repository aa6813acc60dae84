//! The best targets of each query. Every pair is scored, and only the winners are traced.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::pair_set::{Layout, PairSet, Records, Wanted};
use super::pairs::alignments;
use super::part::in_parts;
use crate::error::Result;
use crate::problems::align::aligner::Aligner;
use crate::problems::align::alignment::{Alignment, Score, Strand};
use crate::problems::solver::Solver;
use crate::runtime::{BatchSize, SolveContext};

/// One of a query's best targets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Hit {
    /// The target's place in the database, from 0.
    pub target: usize,
    /// The alignment's score.
    pub score: i32,
    /// What [`Solver::align`] gives for the pair.
    pub alignment: Alignment,
}

/// One of a query's best targets, without its alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct HitScore {
    /// The target's place in the database, from 0.
    pub target: usize,
    /// What [`Solver::score`] gives for the pair.
    pub score: i32,
    /// The strand that attains it.
    pub strand: Strand,
}

impl Solver {
    /// The `top` best targets of each query, or all if there are fewer: the highest score first, and equal
    /// scores in the database's order.
    ///
    /// ```
    /// use wavetile::{Aligner, Backend, Mode, Scoring, Solver};
    ///
    /// let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
    /// let database = ["CCCC", "TTGATT", "AGATTACAT"];
    /// let hits = Solver::new(Backend::Auto)?.search(&aligner, &["GATTACA"], &database, 2)?;
    /// assert_eq!(hits[0].iter().map(|hit| (hit.target, hit.score)).collect::<Vec<_>>(), [(2, 14), (1, 8)]);
    /// assert_eq!(hits[0][0].alignment.target, 1..8);
    /// # Ok::<(), wavetile::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Solver::score_all`].
    pub fn search(
        &self,
        aligner: &Aligner,
        queries: &[impl AsRef<[u8]> + Sync],
        database: &[impl AsRef<[u8]> + Sync],
        top: usize,
    ) -> Result<Vec<Vec<Hit>>> {
        let set = PairSet::new(aligner, [&queries, &database], Layout::Cross, 0)?;
        self.run(set.cells, |context| {
            let leaders = best_targets(&set, context, top)?;
            trace_hits(context, aligner, &queries, &leaders, &|target| database[target].as_ref())
        })
    }

    /// [`search`](Self::search) without positions or CIGARs.
    ///
    /// # Errors
    /// As [`Solver::score_all`].
    pub fn search_scores(
        &self,
        aligner: &Aligner,
        queries: &[impl AsRef<[u8]> + Sync],
        database: &[impl AsRef<[u8]> + Sync],
        top: usize,
    ) -> Result<Vec<Vec<HitScore>>> {
        let set = PairSet::new(aligner, [&queries, &database], Layout::Cross, 0)?;
        self.run(set.cells, |context| best_targets(&set, context, top))
    }

    /// Begins a [`search`](Self::search) of a database that arrives in chunks, and need never be held whole.
    pub fn start_search<'a, T>(
        &'a self,
        aligner: &'a Aligner,
        queries: &'a [impl AsRef<[u8]>],
        top: usize,
    ) -> Search<'a, T> {
        let (leaders, kept) = (vec![Vec::new(); queries.len()], BTreeMap::new());
        let queries = queries.iter().map(AsRef::as_ref).collect();
        Search { solver: self, aligner, queries, top, leaders, kept, fed: 0 }
    }
}

/// A search under way. Of the database, it keeps only the targets that are among some query's best so far.
///
/// A target is any `T` that holds letters, so it can carry a name along.
///
/// ```
/// use wavetile::{Aligner, Backend, Mode, Scoring, Solver};
///
/// let (solver, aligner) = (Solver::new(Backend::Auto)?, Aligner::new(Mode::Local, Scoring::dna(2, -3)));
/// let mut search = solver.start_search(&aligner, &["GATTACA"], 1);
/// search.feed(&["CCCC", "TTGATT"])?;
/// search.feed(&["AGATTACAT"])?;
/// let best = &search.hits()?[0][0];
/// assert_eq!((best.score, search.target(best.target)), (14, Some(&"AGATTACAT")));
/// assert_eq!(search.target(1), None);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[must_use]
pub struct Search<'a, T> {
    solver: &'a Solver,
    aligner: &'a Aligner,
    queries: Vec<&'a [u8]>,
    top: usize,
    leaders: Vec<Vec<HitScore>>,
    kept: BTreeMap<usize, T>,
    fed: usize,
}

impl<T: AsRef<[u8]> + Clone + Sync> Search<'_, T> {
    /// Says about how many letters are yet to be fed. No result depends on it: if they are worth a GPU,
    /// [`Backend::Auto`](crate::Backend::Auto) starts it now, while another thread may be reading the first chunk.
    pub fn expecting(self, letters: u64) -> Self {
        let rows = self.queries.iter().map(|query| query.len() as f64).sum::<f64>();
        let cells = rows * letters as f64 * self.aligner.strands.each().len() as f64;
        let size = BatchSize { cells, letters: rows + letters as f64, steps: 0.0 };
        let _ = self.solver.run(0, |context| Ok(context.expects_gpu_for_batches(size)));
        self
    }

    /// Scores the database's next targets. Chunks of tens of megabytes keep a GPU busy.
    ///
    /// # Errors
    /// As [`Solver::score_all`]. The search is then as it was before the call.
    pub fn feed(&mut self, chunk: &[T]) -> Result<()> {
        let queries = &self.queries[..];
        let set = PairSet::new(self.aligner, [&queries, &chunk], Layout::Cross, self.fed)?;
        let top = self.top;
        let newcomers = self.solver.run(set.cells, |context| best_targets(&set, context, top))?;
        self.leaders.iter_mut().zip(newcomers).for_each(|(leaders, more)| merge(leaders, more, top));

        let mut earlier = std::mem::take(&mut self.kept);
        for &HitScore { target, .. } in self.leaders.iter().flatten() {
            let fetch = || earlier.remove(&target).unwrap_or_else(|| chunk[target - self.fed].clone());
            self.kept.entry(target).or_insert_with(fetch);
        }
        self.fed += chunk.len();
        Ok(())
    }

    /// Each query's best targets so far, as [`Solver::search_scores`] gives them.
    pub fn scores(&self) -> &[Vec<HitScore>] {
        &self.leaders
    }

    /// The same with their alignments, which are computed now.
    ///
    /// # Errors
    /// A lack of memory, a GPU fault, or [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn hits(&self) -> Result<Vec<Vec<Hit>>> {
        let letters = |target| self.kept[&target].as_ref();
        self.solver
            .run(0, |context| trace_hits(context, self.aligner, &&self.queries[..], &self.leaders, &letters))
    }

    /// The target at this place in the database, if it is among some query's best.
    pub fn target(&self, index: usize) -> Option<&T> {
        self.kept.get(&index)
    }
}

impl<T> fmt::Debug for Search<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Search").field("queries", &self.queries.len()).field("top", &self.top))
            .field("fed", &self.fed)
            .finish_non_exhaustive()
    }
}

/// Only the scores of the parts in flight are ever held.
fn best_targets(set: &PairSet<'_>, context: &SolveContext<'_>, top: usize) -> Result<Vec<Vec<HitScore>>> {
    let leaders = Mutex::new(vec![Vec::new(); set.queries.count()]);
    in_parts(set, context, Wanted::Scores, |part| {
        let (scores, targets) = (part.scores()?, &part.range.targets);
        let best_of = |row| best_of(row, set.first_target + targets.start, top);
        let newcomers: Vec<_> = scores.par_chunks(targets.len()).map(best_of).collect();
        // Nothing calls into rayon under the lock, which could start the next part on this thread.
        let mut leaders = leaders.lock();
        let leaders = &mut leaders[part.range.queries.clone()];
        leaders.iter_mut().zip(newcomers).for_each(|(leaders, more)| merge(leaders, more, top));
        Ok(())
    })?;
    Ok(leaders.into_inner())
}

/// The best of one query's scores against consecutive targets.
fn best_of(scores: &[Score], first_target: usize, top: usize) -> Vec<HitScore> {
    let (mut best, mut to_beat) = (Vec::new(), i32::MIN);
    for (target, &Score { score, strand }) in (first_target..).zip(scores) {
        if score > to_beat {
            best.push(HitScore { target, score, strand });
            if best.len() / 2 > top {
                keep_best(&mut best, top);
                to_beat = best.last().map_or(i32::MAX, |last| last.score);
            }
        }
    }
    keep_best(&mut best, top);
    best.shrink_to_fit();
    best
}

fn merge(leaders: &mut Vec<HitScore>, more: Vec<HitScore>, top: usize) {
    if leaders.is_empty() {
        *leaders = more;
    } else {
        leaders.extend(more);
        keep_best(leaders, top);
    }
}

fn keep_best(hits: &mut Vec<HitScore>, top: usize) {
    // This sort is quick on runs that are in order already.
    hits.sort_by_key(|hit| (Reverse(hit.score), hit.target));
    hits.truncate(top);
}

fn trace_hits<'t>(
    context: &SolveContext<'_>,
    aligner: &Aligner,
    queries: &dyn Records,
    leaders: &[Vec<HitScore>],
    letters_of_target: &dyn Fn(usize) -> &'t [u8],
) -> Result<Vec<Vec<Hit>>> {
    let pairs = leaders.iter().enumerate().flat_map(|(query, hits)| hits.iter().map(move |hit| (query, hit)));
    let (rows, columns, strands): (Vec<_>, Vec<_>, Vec<Strand>) = pairs
        .map(|(query, hit)| (queries.letters(query), letters_of_target(hit.target), hit.strand))
        .collect();
    let (rows, columns) = (&rows[..], &columns[..]);
    let set = PairSet::new(aligner, [&rows, &columns], Layout::Stranded(&strands), 0)?;
    let mut alignments = alignments(&set, &context.without_counting())?.into_iter();
    let hit = |(&HitScore { target, score, .. }, alignment)| Hit { target, score, alignment };
    Ok(leaders.iter().map(|hits| hits.iter().zip(&mut alignments).map(hit).collect()).collect())
}
