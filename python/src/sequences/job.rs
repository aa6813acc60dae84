//! Queries against targets, from the caller's sequences to the list of hits.

use std::borrow::Cow;

use pyo3::prelude::*;
use wavetile::{KarlinAltschul, Plan, Search, Side, Solver};

use super::hits::Found;
use super::recipe::Recipe;
use super::records::{Records, prepare};
use crate::keywords::Keywords;
use crate::solving::Call;

/// A record takes as long to set up as so many more letters would to align.
const LETTERS_FOR_A_RECORD: usize = 16;
/// Strands, frames, tracebacks and further hits take at most about so many times the grid's time.
const PASSES: f64 = 8.0;

/// Read from a tuple. The last is the class of the hits.
#[derive(FromPyObject)]
pub struct Request<'py>(Bound<'py, Recipe>, Records<'py>, Records<'py>, Bound<'py, PyAny>);

type Hits<'py> = Vec<Bound<'py, PyAny>>;

/// Every query against every target, or the i-th against the i-th.
#[pyfunction]
pub fn align<'py>(call: Call<'py>, request: Request<'py>, keywords: Keywords<'py>) -> PyResult<Hits<'py>> {
    let (is_paired, score_only) = (keywords.flag("paired")?, keywords.flag("score_only")?);
    request.answer(&call, Layout::Pairs { is_paired }, score_only)
}

/// Each query's best hits.
#[pyfunction]
pub fn search<'py>(call: Call<'py>, request: Request<'py>, keywords: Keywords<'py>) -> PyResult<Hits<'py>> {
    request.answer(
        &call,
        Layout::Ranked { top: keywords.positive_count("top")? },
        keywords.flag("score_only")?,
    )
}

#[derive(Clone, Copy)]
enum Layout {
    Pairs { is_paired: bool },
    Ranked { top: Option<usize> },
}

impl<'py> Request<'py> {
    fn answer(&self, call: &Call<'py>, layout: Layout, score_only: bool) -> PyResult<Hits<'py>> {
        let Self(recipe, query_records, target_records, class) = self;
        let (queries, targets) = (query_records.letters(Side::Query)?, target_records.letters(Side::Target)?);
        let settled = recipe.get().settle([&queries, &targets])?;
        let (queries, targets) =
            (prepare(&queries, Side::Query, &settled)?, prepare(&targets, Side::Target, &settled)?);
        let job = Job { plan: &settled.plan, queries: &queries, targets: &targets, layout, score_only };
        let statistics = job.statistics();

        let found = call.run(job.cells() * PASSES, |solver| job.solve(solver, statistics))?;
        let hit = |found @ Found { query, target, score, .. }: Found| {
            let names = [query_records.name(call.py(), query), target_records.name(call.py(), target)];
            let significance = statistics.map(|statistics| {
                (
                    statistics.e_value(score, queries[query].len(), targets[target].len()),
                    statistics.bit_score(score),
                )
            });
            class.call1(found.fields(names, settled.plan.has_distances, significance)?)
        };
        found.into_iter().map(hit).collect()
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    plan: &'a Plan,
    queries: &'a [Cow<'a, [u8]>],
    targets: &'a [Cow<'a, [u8]>],
    layout: Layout,
    score_only: bool,
}

impl<'a> Job<'a> {
    fn cells(self) -> f64 {
        let size = |records: &[Cow<[u8]>]| {
            records.iter().map(|letters| letters.len() + LETTERS_FOR_A_RECORD).sum::<usize>() as f64
        };
        size(self.queries) * size(self.targets)
    }

    /// In a search they are for the whole database, and otherwise each target stands alone.
    fn statistics(self) -> Option<KarlinAltschul> {
        let statistics = self.plan.statistics?;
        let lengths = self.targets.iter().map(|letters| letters.len()).filter(|&length| length > 0);
        Some(match (self.layout, lengths.clone().count()) {
            (Layout::Ranked { .. }, records @ 1..) => statistics.in_database(lengths.sum(), records),
            _ => statistics,
        })
    }

    fn solve(self, solver: &'a Solver, statistics: Option<KarlinAltschul>) -> wavetile::Result<Vec<Found>> {
        let Plan { aligner, translation, criteria, .. } = self.plan;
        let start = |top| {
            let search = solver.start_search(aligner, self.queries, top);
            let search =
                criteria.iter().fold(search, |search, criteria| search.thresholds(criteria.with(statistics)));
            translation.iter().fold(search, |search, &(side, code)| search.translating(side, code))
        };
        match self.layout {
            Layout::Pairs { is_paired } if criteria.is_none() => self.best_of_each_pair(solver, is_paired),
            Layout::Pairs { is_paired } => {
                let search = start(usize::MAX);
                let mut found = self.hits(if is_paired { search.paired() } else { search })?;
                found.sort_by_key(|found| (found.query, found.target));
                Ok(found)
            }
            Layout::Ranked { top } => {
                let default = if criteria.is_some() { usize::MAX } else { wavetile::Recipe::DEFAULT_TOP };
                let mut found = self.hits(start(top.unwrap_or(default)))?;
                for of_one_query in found.chunk_by_mut(|one, next| one.query == next.query) {
                    of_one_query.iter_mut().zip(1..).for_each(|(found, rank)| found.rank = Some(rank));
                }
                Ok(found)
            }
        }
    }

    fn best_of_each_pair(self, solver: &Solver, is_paired: bool) -> wavetile::Result<Vec<Found>> {
        let Self { plan: Plan { aligner, .. }, queries, targets, score_only, .. } = self;
        let pair =
            |index| if is_paired { (index, index) } else { (index / targets.len(), index % targets.len()) };
        Ok(match (queries, targets) {
            ([query], [target]) if score_only => {
                vec![Found::of_score((0, 0), solver.score(aligner, query, target)?)]
            }
            ([query], [target]) => vec![Found::of_alignment((0, 0), solver.align(aligner, query, target)?)],
            _ if score_only => {
                let score = if is_paired { Solver::score_paired } else { Solver::score_all };
                let scores = score(solver, aligner, queries, targets)?;
                (0..).zip(scores).map(|(index, score)| Found::of_score(pair(index), score)).collect()
            }
            _ => {
                let align = if is_paired { Solver::align_paired } else { Solver::align_all };
                let alignments = align(solver, aligner, queries, targets)?;
                (0..).zip(alignments).map(|(index, found)| Found::of_alignment(pair(index), found)).collect()
            }
        })
    }

    /// Query by query, from the best.
    fn hits(self, mut search: Search<'a, &'a [u8]>) -> wavetile::Result<Vec<Found>> {
        search.feed(&Vec::from_iter(self.targets.iter().map(AsRef::as_ref)))?;
        if self.score_only && self.plan.criteria.is_none() {
            return Ok(by_query(search.scores().to_vec(), Found::of_hit_score));
        }
        let mut found = by_query(search.hits()?, Found::of_hit);
        if self.score_only {
            found.iter_mut().for_each(|found| found.alignment = None);
        }
        Ok(found)
    }
}

fn by_query<T>(answers: Vec<Vec<T>>, found: fn(usize, T) -> Found) -> Vec<Found> {
    let of_query =
        |(query, answers): (usize, Vec<T>)| answers.into_iter().map(move |answer| found(query, answer));
    answers.into_iter().enumerate().flat_map(of_query).collect()
}
