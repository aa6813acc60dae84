//! A search under way: what it keeps of each chunk, and what it makes of that.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::{fmt, io};

use super::best::Best;
use super::chunk::{Newcomers, Selection};
use super::every_hit::{Chunk, Passing, Receiver};
use super::frames::Frames;
use super::hit::{Hit, HitScore};
use super::places::{Mapper, Place, windows_to_keep};
use super::shares::search_in_shares;
use super::standings::Standings;
use super::thresholds::Thresholds;
use crate::error::{Error, Result, Side};
use crate::problems::align::aligner::{Aligner, Strands};
use crate::problems::align::batch::{Layout, Records, Sides, trace_located};
use crate::problems::align::genetic_code::GeneticCode;
use crate::problems::solver::Solver;
use crate::rules::align::{Alphabet, LONGEST_IN_LANES};
use crate::runtime::{BatchSize, SolveContext};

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
    thresholds: Option<Thresholds>,
    frames: Frames,
    layout: Layout<'static>,
    standings: Standings,
    kept: BTreeMap<usize, T>,
    fed: usize,
    /// The letters of the targets so far, and the number of those that have any.
    database: (usize, usize),
}

impl<'a, T> Search<'a, T> {
    pub(super) fn new(solver: &'a Solver, aligner: &'a Aligner, queries: Vec<&'a [u8]>, top: usize) -> Self {
        let standings = Standings::new(queries.len(), top);
        Self {
            solver,
            aligner,
            queries,
            thresholds: None,
            frames: Frames(None),
            layout: Layout::Cross,
            standings,
            kept: BTreeMap::new(),
            fed: 0,
            database: (0, 0),
        }
    }

    /// Finds every hit that passes, in place of the best in each target. `top` then counts hits.
    pub fn thresholds(self, thresholds: Thresholds) -> Self {
        Self { thresholds: Some(thresholds), ..self }
    }

    /// Reads one side as DNA, and searches its six [frames](Hit::frame). The aligner must be for protein.
    ///
    /// ```
    /// use wavetile::{Aligner, Backend, GeneticCode, Matrix, Mode, Scoring, Side, Solver};
    ///
    /// let aligner = Aligner::new(Mode::Local, Scoring::matrix(Matrix::builtin("BLOSUM62")?));
    /// let solver = Solver::new(Backend::Auto)?;
    /// let mut search = solver.start_search(&aligner, &["MWC"], 1).translating(Side::Target, GeneticCode::STANDARD);
    /// search.feed(&["TTGCACCACATT"])?;
    /// let hit = &search.hits()?[0][0];
    /// assert_eq!((hit.score, hit.frame, hit.alignment.target.clone()), (25, Some(-2), 2..11));
    /// # Ok::<(), wavetile::Error>(())
    /// ```
    pub fn translating(self, side: Side, code: GeneticCode) -> Self {
        Self { frames: Frames(Some((side, code))), ..self }
    }

    /// Lets the i-th target of a chunk meet only the i-th query. Nothing can be translated then.
    pub fn paired(self) -> Self {
        Self { layout: Layout::Paired, ..self }
    }

    /// Keeps what [`places`](Self::places) needs. The queries must be DNA.
    pub fn with_places(mut self) -> Self {
        self.standings.windows =
            Some(vec![Best::new(windows_to_keep(self.standings.top)); self.queries.len()]);
        self
    }

    /// Says about how many letters are yet to be fed. No result depends on it: if they are worth a GPU,
    /// [`Backend::Auto`](crate::Backend::Auto) starts it now, while another thread may be reading the first chunk.
    pub fn expecting(self, letters: u64) -> Self {
        // A long query may have little to compute, which only its target can show.
        let lengths = self.queries.iter().map(|query| query.len());
        let rows = lengths.filter(|&length| length <= LONGEST_IN_LANES).sum::<usize>() as f64;
        let cells = rows * letters as f64 * self.aligner.strands.each().len() as f64;
        let size = BatchSize { cells, letters: rows + letters as f64, steps: 0.0 };
        let size = size.under(&self.aligner.scoring, self.aligner.mode, rows / self.queries.len() as f64);
        let _ = self.solver.run(0, |context| Ok(context.expects_gpu_for_batches(size)));
        self
    }

    /// Each query's best so far, as [`Solver::search_scores`] gives them.
    pub fn scores(&self) -> &[Vec<HitScore>] {
        &self.standings.scores
    }

    /// For each query of a search without thresholds: the score and the length of the best target that `top` has left
    /// out, if any.
    pub fn runners_up(&self) -> &[Option<(i32, usize)>] {
        &self.standings.runners_up
    }

    /// The target at this place in the database, if it is among some query's best.
    pub fn target(&self, index: usize) -> Option<&T> {
        self.kept.get(&index)
    }

    fn validate(&self) -> Result<()> {
        let (alphabet, is_translated) = (self.aligner.scoring.alphabet(), self.frames.0.is_some());
        let fault =
            if is_translated && (alphabet, self.aligner.strands) != (Alphabet::Protein, Strands::Forward) {
                "a translated search needs a scoring for protein, and tries both strands by itself"
            } else if is_translated && matches!(self.layout, Layout::Paired) {
                "a paired search cannot be translated"
            } else if self.standings.windows.is_some() && alphabet != Alphabet::Dna {
                "only reads of DNA have places"
            } else {
                return self.thresholds.map_or(Ok(()), |thresholds| thresholds.validate(self.aligner.mode));
            };
        Err(Error::invalid(fault))
    }
}

impl<T: AsRef<[u8]> + Clone + Sync> Search<'_, T> {
    /// Scores the database's next targets. Chunks of tens of megabytes keep a GPU busy.
    ///
    /// # Errors
    /// As [`Solver::score_all`]. The search is then as it was before the call.
    pub fn feed(&mut self, chunk: &[T]) -> Result<()> {
        let mut found = Vec::from_iter(self.standings.found.iter().map(Best::emptied));
        let newcomers = self.solver.run(0, |context| self.search(context, chunk, &mut found))?;
        self.standings.found.iter_mut().zip(found).for_each(|(found, more)| found.merge(more.into_sorted()));
        self.keep(chunk, newcomers);
        Ok(())
    }

    /// [`feed`](Self::feed) for more hits than memory holds. Each that passes the [`thresholds`](Self::thresholds)
    /// goes to `receive` with its query's index, in no fixed order, whatever `top` is. The search keeps none.
    ///
    /// # Errors
    /// As [`feed`](Self::feed), and [`Error::Output`] if `receive` fails.
    pub fn feed_into(
        &mut self,
        chunk: &[T],
        receive: impl FnMut(usize, Hit) -> io::Result<()> + Send,
    ) -> Result<()> {
        self.thresholds.get_or_insert_default();
        let newcomers = self.solver.run(0, |context| self.search(context, chunk, &mut Passing(receive)))?;
        self.keep(chunk, newcomers);
        Ok(())
    }

    /// [`scores`](Self::scores) with their alignments.
    ///
    /// # Errors
    /// A lack of memory, a GPU fault, or [`Error::Cancelled`].
    pub fn hits(&self) -> Result<Vec<Vec<Hit>>> {
        match self.thresholds {
            Some(_) => Ok(self.standings.found.iter().map(|found| found.items().to_vec()).collect()),
            None => self.solver.run(0, |context| self.trace_leaders(context)),
        }
    }

    /// Each read's places in the targets so far, from the best: none if its best hit has an e-value above 1e-4.
    /// Secondary ones stop at `top - 1`. Thresholds have no effect on them.
    ///
    /// ```
    /// use wavetile::{Aligner, Backend, Mode, Role, Scoring, Solver};
    ///
    /// let (solver, aligner) = (Solver::new(Backend::Auto)?, Aligner::new(Mode::Local, Scoring::dna(2, -3)));
    /// let reads = ["GATTACAGGCTTAACGTC", "CCCCCCCCCCCCCCCCCC"];
    /// let mut search = solver.start_search(&aligner, &reads, 10).with_places();
    /// search.feed(&[reads[0].repeat(2)])?;
    /// let places = search.places()?;
    /// let twice: Vec<_> = places[0].iter().map(|place| (place.role, place.quality)).collect();
    /// assert_eq!(twice, [(Role::Primary, 0), (Role::Secondary, 0)]);
    /// assert!(places[1].is_empty());
    /// # Ok::<(), wavetile::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`hits`](Self::hits), and [`Error::Invalid`] unless the search began [`with_places`](Self::with_places).
    pub fn places(&self) -> Result<Vec<Vec<Place>>> {
        let windows = self
            .standings
            .windows
            .as_ref()
            .ok_or_else(|| Error::invalid("places need a search that began with_places"))?;
        let Self { aligner, database, standings: Standings { top, .. }, .. } = *self;
        self.solver.run(0, |context| {
            self.with_kept(|sides| Mapper { aligner, sides, top, database }.places(context, windows))
        })
    }

    /// Scores a chunk, and gives its hits to the `receiver` if there are thresholds.
    pub(super) fn search(
        &self,
        context: &SolveContext<'_>,
        chunk: &[T],
        receiver: &mut dyn Receiver,
    ) -> Result<Newcomers> {
        self.validate()?;
        let Self { aligner, ref frames, layout, thresholds, standings: Standings { top, .. }, .. } = *self;
        let targets = Vec::from_iter(chunk.iter().map(T::as_ref));
        let chunk = Chunk {
            aligner,
            frames,
            layout,
            queries: &self.queries,
            targets: &targets,
            first_target: self.fed,
        };
        let selection = match (thresholds, frames.0) {
            (None, _) => Selection::Leaders(top.saturating_add(1)),
            (Some(thresholds), None) => Selection::EveryHit(thresholds, receiver),
            (Some(thresholds), Some((side, _))) => {
                Selection::EveryHit(thresholds.translating(side), receiver)
            }
        };
        search_in_shares(context, chunk, selection, self.standings.windows.as_deref())
            .map_err(|error| frames.blame(error, self.fed))
    }

    /// Merges what a chunk has brought, and keeps the targets that are still needed.
    pub(super) fn keep(&mut self, chunk: &[T], newcomers: Newcomers) {
        let length_of =
            |target| self.kept.get(&target).unwrap_or_else(|| &chunk[target - self.fed]).as_ref().len();
        self.standings.admit(newcomers, &self.frames, self.fed, length_of);
        let mut earlier = std::mem::take(&mut self.kept);
        for target in self.standings.targets() {
            let fetch = || earlier.remove(&target).unwrap_or_else(|| chunk[target - self.fed].clone());
            self.kept.entry(target).or_insert_with(fetch);
        }
        self.fed += chunk.len();
        for length in chunk.iter().map(|target| target.as_ref().len()).filter(|&length| length > 0) {
            self.database = (self.database.0 + length, self.database.1 + 1);
        }
    }

    pub(super) fn trace_leaders(&self, context: &SolveContext<'_>) -> Result<Vec<Vec<Hit>>> {
        let leaders = &self.standings.leaders;
        let trace = |sides: Sides<'_>| trace_located(context, self.aligner, sides, leaders.iter().flatten());
        let mut alignments = self.with_kept(trace)?.into_iter();
        let hit = |(located, alignment)| {
            let (query, target) = self.frames.pair(located);
            self.frames.hit(
                located,
                alignment,
                [self.queries[query].len(), self.kept[&target].as_ref().len()],
            )
        };
        Ok(leaders.iter().map(|targets| targets.iter().zip(&mut alignments).map(hit).collect()).collect())
    }

    /// Makes a `call` that reads the queries and the kept targets, by the engine's indices.
    fn with_kept<R>(&self, call: impl FnOnce(Sides<'_>) -> Result<R>) -> Result<R> {
        let (indices, kept): (Vec<usize>, Vec<_>) =
            self.kept.iter().map(|(index, target)| (index, target.as_ref())).unzip();
        let (queries, letters) =
            (self.frames.read(Side::Query, &self.queries)?, self.frames.read(Side::Target, &kept)?);
        call([&&queries[..], &Kept { indices, frames: self.frames.count(Side::Target), letters }])
    }
}

/// The frames of the kept targets, under the indices that they have in the whole database.
struct Kept<'a> {
    indices: Vec<usize>,
    frames: usize,
    letters: Vec<Cow<'a, [u8]>>,
}

impl Records for Kept<'_> {
    fn count(&self) -> usize {
        self.indices.last().map_or(0, |last| (last + 1) * self.frames)
    }

    fn letters(&self, index: usize) -> &[u8] {
        let place = self.indices.partition_point(|&kept| kept < index / self.frames);
        &self.letters[place * self.frames + index % self.frames]
    }
}

impl<T> fmt::Debug for Search<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Search").field("queries", &self.queries.len()).field("top", &self.standings.top))
            .field("fed", &self.fed)
            .finish_non_exhaustive()
    }
}
