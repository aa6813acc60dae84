//! The calls that answer for every pair.

use super::pair_set::{Layout, PairSet, Records, Wanted};
use super::part::{Part, in_parts};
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
        let set = PairSet::new(aligner, records, layout, 0)?;
        self.run(set.cells, |context| answer(&set, context))
    }
}

fn scores(set: &PairSet<'_>, context: &SolveContext<'_>) -> Result<Vec<Score>> {
    gather(set, context, Wanted::Scores, |part| part.scores())
}

pub(super) fn alignments(set: &PairSet<'_>, context: &SolveContext<'_>) -> Result<Vec<Alignment>> {
    gather(set, context, Wanted::Alignments, |part| part.alignments())
}

/// Solves the parts, and puts their answers in the set's order.
fn gather<T: Send>(
    set: &PairSet<'_>,
    context: &SolveContext<'_>,
    wanted: Wanted,
    solve: fn(&Part<'_>) -> Result<Vec<T>>,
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
