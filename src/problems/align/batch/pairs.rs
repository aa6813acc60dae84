//! The calls that answer for every pair.

use super::pair_set::{Layout, PairSet, Wanted};
use super::part::{Part, in_parts};
use super::ranking::{Located, best_targets};
use super::records::Records;
use super::windows::Cut;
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
    match locate(set, context)? {
        Some(located) => Ok(located.iter().map(|located| located.best).collect()),
        None => gather(set, context, Wanted::Scores, |part| part.scores()),
    }
}

fn alignments(set: &PairSet<'_>, context: &SolveContext<'_>) -> Result<Vec<Alignment>> {
    let Some(located) = locate(set, context)? else {
        return gather(set, context, Wanted::Alignments, |part| part.alignments());
    };
    let targets_of_each = set.pairs() / set.queries.count();
    let pairs = located.iter().enumerate().map(|(pair, located)| {
        (set.queries.letters(pair / targets_of_each), set.targets.letters(located.target), located)
    });
    trace_located(context, set.aligner, pairs)
}

/// Scores every pair window by window, in the set's order. `None` if no target is long enough for that.
fn locate(whole: &PairSet<'_>, context: &SolveContext<'_>) -> Result<Option<Vec<Located>>> {
    let Some(cut) = Cut::of(whole, context) else { return Ok(None) };
    if let Layout::Cross = whole.layout {
        let mut rows = best_targets(whole, context, usize::MAX)?;
        rows.iter_mut().for_each(|row| row.sort_unstable_by_key(|located| located.target));
        return Ok(Some(rows.concat()));
    }
    let set = &cut.sets(context)?[0];
    let windows = Vec::from_iter((0..set.pairs()).map(|pair| set.targets.window(pair)));
    let scores = gather(set, context, Wanted::Scores, |part| part.scores())?;
    Ok(Some(Located::in_each_target(&scores, &windows, 0).collect()))
}

/// The alignments of queries with targets that have been scored.
pub(super) fn trace_located<'a>(
    context: &SolveContext<'_>,
    aligner: &Aligner,
    pairs: impl Iterator<Item = (&'a [u8], &'a [u8], &'a Located)>,
) -> Result<Vec<Alignment>> {
    let (queries, windows, strands, starts): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = pairs
        .map(|(query, target, Located { best, window, .. })| {
            (query, &target[window.clone()], best.strand, window.start)
        })
        .collect();
    let (queries, windows) = (&queries[..], &windows[..]);
    let set = PairSet::new(aligner, [&queries, &windows], Layout::Stranded(&strands), 0)?;
    let mut alignments =
        gather(&set, &context.without_counting(), Wanted::Alignments, |part| part.alignments())?;
    for (Alignment { target, .. }, start) in alignments.iter_mut().zip(starts) {
        *target = start + target.start..start + target.end;
    }
    Ok(alignments)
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
