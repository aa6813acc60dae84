//! The calls that answer for every pair.

use super::located::{Located, trace_located};
use super::pair_set::{Layout, PairSet};
use super::part::{self, StrandsWanted};
use super::records::Records;
use super::scan::scan;
use super::windows::may_be_cut;
use crate::error::Result;
use crate::grid::try_reserve;
use crate::problems::align::aligner::Aligner;
use crate::problems::align::alignment::{Alignment, Score};
use crate::problems::solver::Solver;
use crate::runtime::SolveContext;

impl Solver {
    /// [`score`](Self::score) for every query against every target, query by query: query `i` meets target `j`
    /// at `i * targets.len() + j`. Lengths may be mixed freely.
    ///
    /// ```
    /// use wavetile::{Aligner, Backend, Mode, Scoring, Solver};
    ///
    /// let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
    /// let scores = Solver::new(Backend::Auto)?.score_all(&aligner, &["GATT", "ACA"], &["GATTACA", "CA"])?;
    /// assert_eq!(scores.iter().map(|pair| pair.score).collect::<Vec<_>>(), [8, 2, 6, 4]);
    /// # Ok::<(), wavetile::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Solver::score`]. A fault of one record or pair is an [`Error::Record`](crate::Error::Record).
    pub fn score_all(
        &self,
        aligner: &Aligner,
        queries: &[impl AsRef<[u8]> + Sync],
        targets: &[impl AsRef<[u8]> + Sync],
    ) -> Result<Vec<Score>> {
        self.answer_each(aligner, [&queries, &targets], Layout::Cross, scores)
    }

    /// [`align`](Self::align) for every query against every target, in the order of
    /// [`score_all`](Self::score_all).
    ///
    /// # Errors
    /// As [`Solver::score_all`].
    pub fn align_all(
        &self,
        aligner: &Aligner,
        queries: &[impl AsRef<[u8]> + Sync],
        targets: &[impl AsRef<[u8]> + Sync],
    ) -> Result<Vec<Alignment>> {
        self.answer_each(aligner, [&queries, &targets], Layout::Cross, alignments)
    }

    /// [`score`](Self::score) for the i-th query against the i-th target.
    ///
    /// # Errors
    /// As [`Solver::score_all`], and [`Error::Invalid`](crate::Error::Invalid) if the two counts differ.
    pub fn score_paired(
        &self,
        aligner: &Aligner,
        queries: &[impl AsRef<[u8]> + Sync],
        targets: &[impl AsRef<[u8]> + Sync],
    ) -> Result<Vec<Score>> {
        self.answer_each(aligner, [&queries, &targets], Layout::Paired, scores)
    }

    /// [`align`](Self::align) for the i-th query against the i-th target.
    ///
    /// ```
    /// use wavetile::{Aligner, Backend, Mode, Scoring, Solver};
    ///
    /// let aligner = Aligner::new(Mode::Global, Scoring::dna(2, -3));
    /// let pairs = Solver::new(Backend::Auto)?.align_paired(&aligner, &["GATTACA", ""], &["GATCACA", "GATC"])?;
    /// assert_eq!(pairs.iter().map(|pair| pair.cigar.to_string()).collect::<Vec<_>>(), ["3=1X3=", "4D"]);
    /// # Ok::<(), wavetile::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Solver::score_paired`].
    pub fn align_paired(
        &self,
        aligner: &Aligner,
        queries: &[impl AsRef<[u8]> + Sync],
        targets: &[impl AsRef<[u8]> + Sync],
    ) -> Result<Vec<Alignment>> {
        self.answer_each(aligner, [&queries, &targets], Layout::Paired, alignments)
    }

    fn answer_each<T: Send>(
        &self,
        aligner: &Aligner,
        records: [&dyn Records; 2],
        layout: Layout<'_>,
        answer: fn(&PairSet<'_>, &SolveContext<'_>) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        self.run(0, |context| answer(&PairSet::new(aligner, records, layout)?.counted(context), context))
    }
}

fn scores(set: &PairSet<'_>, context: &SolveContext<'_>) -> Result<Vec<Score>> {
    if !may_be_cut(set, context) {
        return part::scores(set, context);
    }
    Ok(locate(set, context)?.iter().map(|&Located { score, strand, .. }| Score { score, strand }).collect())
}

fn alignments(set: &PairSet<'_>, context: &SolveContext<'_>) -> Result<Vec<Alignment>> {
    if !may_be_cut(set, context) {
        return part::alignments(set, context);
    }
    trace_located(context, set.aligner, [set.queries, set.targets], locate(set, context)?.iter())
}

/// The best window of each pair, in the set's order.
fn locate(set: &PairSet<'_>, context: &SolveContext<'_>) -> Result<Vec<Located>> {
    let mut located = try_reserve(set.pairs())?;
    scan(set, context, StrandsWanted::Better, |rows| {
        let pairs = rows.iter().flat_map(|row| row.split_by(|target| target));
        located.extend(pairs.filter_map(|pair| pair.best(i32::MIN)));
        Ok(())
    })?;
    located.sort_by_key(|located| located.query);
    Ok(located)
}
