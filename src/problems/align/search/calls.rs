//! The calls that begin a search.

use super::hit::{Hit, HitScore};
use super::session::Search;
use crate::error::Result;
use crate::problems::align::aligner::Aligner;
use crate::problems::solver::Solver;
use crate::runtime::SolveContext;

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
        self.search_whole((aligner, top), queries, database, |search, context| search.trace_leaders(context))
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
        self.search_whole((aligner, top), queries, database, |search, _| Ok(search.scores().to_vec()))
    }

    /// Begins a [`search`](Self::search) of a database that arrives in chunks, and need never be held whole.
    /// It can also take thresholds, translate DNA, and map reads.
    pub fn start_search<'a, T>(
        &'a self,
        aligner: &'a Aligner,
        queries: &'a [impl AsRef<[u8]>],
        top: usize,
    ) -> Search<'a, T> {
        Search::new(self, aligner, queries.iter().map(AsRef::as_ref).collect(), top)
    }

    /// One call, so that its progress is one count.
    fn search_whole<R: Send>(
        &self,
        (aligner, top): (&Aligner, usize),
        queries: &[impl AsRef<[u8]>],
        database: &[impl AsRef<[u8]>],
        answer: impl FnOnce(&Search<'_, &[u8]>, &SolveContext<'_>) -> Result<R> + Send,
    ) -> Result<R> {
        let (mut search, database) =
            (self.start_search(aligner, queries, top), Vec::from_iter(database.iter().map(AsRef::as_ref)));
        self.run(0, |context| {
            let newcomers = search.search(context, &database, &mut Vec::new())?;
            search.keep(&database, newcomers);
            answer(&search, context)
        })
    }
}
