//! The calls that begin a search.

use super::hit::{Hit, HitScore};
use super::session::Search;
use crate::error::Result;
use crate::problems::align::aligner::Aligner;
use crate::problems::solver::Solver;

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
        self.search_whole(aligner, queries, database, top)?.hits()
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
        Ok(self.search_whole(aligner, queries, database, top)?.scores().to_vec())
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

    fn search_whole<'a>(
        &'a self,
        aligner: &'a Aligner,
        queries: &'a [impl AsRef<[u8]>],
        database: &'a [impl AsRef<[u8]>],
        top: usize,
    ) -> Result<Search<'a, &'a [u8]>> {
        let mut search = self.start_search(aligner, queries, top);
        search.feed(&Vec::from_iter(database.iter().map(AsRef::as_ref)))?;
        Ok(search)
    }
}
