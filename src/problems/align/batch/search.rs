//! The best targets of each query. Every pair is scored, and only the winners are traced.

use std::collections::BTreeMap;
use std::fmt;

use super::pair_set::{Layout, PairSet};
use super::pairs::trace_located;
use super::ranking::{Located, best_targets, merge};
use crate::error::Result;
use crate::problems::align::aligner::Aligner;
use crate::problems::align::alignment::{Alignment, Score, Strand};
use crate::problems::solver::Solver;
use crate::rules::align::LONGEST_IN_LANES;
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
            trace_hits(context, aligner, &leaders, &|query, target| {
                (queries[query].as_ref(), database[target].as_ref())
            })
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
        self.run(set.cells, |context| Ok(hit_scores(&best_targets(&set, context, top)?)))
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
        Search { solver: self, aligner, queries, top, scores: hit_scores(&leaders), leaders, kept, fed: 0 }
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
    leaders: Vec<Vec<Located>>,
    /// The same, as the caller sees them.
    scores: Vec<Vec<HitScore>>,
    kept: BTreeMap<usize, T>,
    fed: usize,
}

impl<T: AsRef<[u8]> + Clone + Sync> Search<'_, T> {
    /// Says about how many letters are yet to be fed. No result depends on it: if they are worth a GPU,
    /// [`Backend::Auto`](crate::Backend::Auto) starts it now, while another thread may be reading the first chunk.
    pub fn expecting(self, letters: u64) -> Self {
        // A long query may have little to compute, which only its target can show.
        let lengths = self.queries.iter().map(|query| query.len());
        let rows = lengths.filter(|&length| length <= LONGEST_IN_LANES).sum::<usize>() as f64;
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
        for &Located { target, .. } in self.leaders.iter().flatten() {
            let fetch = || earlier.remove(&target).unwrap_or_else(|| chunk[target - self.fed].clone());
            self.kept.entry(target).or_insert_with(fetch);
        }
        self.scores = hit_scores(&self.leaders);
        self.fed += chunk.len();
        Ok(())
    }

    /// Each query's best targets so far, as [`Solver::search_scores`] gives them.
    pub fn scores(&self) -> &[Vec<HitScore>] {
        &self.scores
    }

    /// The same with their alignments, which are computed now.
    ///
    /// # Errors
    /// A lack of memory, a GPU fault, or [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn hits(&self) -> Result<Vec<Vec<Hit>>> {
        let letters = |query: usize, target| (self.queries[query], self.kept[&target].as_ref());
        self.solver.run(0, |context| trace_hits(context, self.aligner, &self.leaders, &letters))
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

fn hit_scores(leaders: &[Vec<Located>]) -> Vec<Vec<HitScore>> {
    let hit = |&Located { target, best: Score { score, strand }, .. }: &_| HitScore { target, score, strand };
    leaders.iter().map(|targets| targets.iter().map(hit).collect()).collect()
}

/// `letters` gives a query and a target by their places.
fn trace_hits<'a>(
    context: &SolveContext<'_>,
    aligner: &Aligner,
    leaders: &'a [Vec<Located>],
    letters: &dyn Fn(usize, usize) -> (&'a [u8], &'a [u8]),
) -> Result<Vec<Vec<Hit>>> {
    let pairs = leaders.iter().enumerate().flat_map(|(query, targets)| {
        targets.iter().map(move |located| {
            let (query, target) = letters(query, located.target);
            (query, target, located)
        })
    });
    let mut alignments = trace_located(context, aligner, pairs)?.into_iter();
    let hit = |(located, alignment): (&Located, _)| Hit {
        target: located.target,
        score: located.best.score,
        alignment,
    };
    Ok(leaders.iter().map(|targets| targets.iter().zip(&mut alignments).map(hit).collect()).collect())
}
