//! Where a read comes from, and how sure that is.
//!
//! A read's *places* are its hits from the best on, as far as the first that is likely by chance. That one scores
//! at least as much as all that are not looked at.

use super::best::Best;
use super::hit::Hit;
use super::stretches::{Stretch, Stretches};
use crate::error::Result;
use crate::problems::align::aligner::Aligner;
use crate::problems::align::alignment::Alignment;
use crate::problems::align::batch::{Located, Sides};
use crate::problems::align::statistics::KarlinAltschul;
use crate::rules::align::{Gap, Operation, Scoring};
use crate::runtime::SolveContext;

/// Enough for a split read's parts and their rivals, however few places are wanted.
const FEWEST_LOOKED_AT: usize = 32;
/// A higher e-value is chance.
const SIGNIFICANT: f64 = 1e-4;
const HIGHEST_QUALITY: f64 = 60.0;
/// Even the noisiest reads turn a base into one given other no more often.
const HIGHEST_ERROR_RATE: f64 = 0.05;

/// A hit that is not likely by chance.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Place {
    /// The alignment and its target.
    pub hit: Hit,
    /// What it is to the read.
    pub role: Role,
    /// SAM's mapping quality: 0 if another place explains these letters as well, and 60 if none comes near.
    pub quality: u8,
}

/// What a [`Place`] is to its read, in SAM's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The best.
    Primary,
    /// The best for another part of a split read.
    Supplementary,
    /// Another place for letters that a better one holds.
    Secondary,
}

/// How many of a read's best windows hold all the places that are looked at. A hit touches two at most.
pub(super) fn windows_to_keep(top: usize) -> usize {
    top.max(FEWEST_LOOKED_AT).saturating_mul(2)
}

pub(super) struct Mapper<'a> {
    pub aligner: &'a Aligner,
    pub sides: Sides<'a>,
    pub top: usize,
    /// The database's letters and records.
    pub database: (usize, usize),
}

impl Mapper<'_> {
    /// Each read's places, from its best `windows`.
    pub fn places(&self, context: &SolveContext<'_>, windows: &[Best<Located>]) -> Result<Vec<Vec<Place>>> {
        let judge = Judge::new(self.aligner, self.database)?;
        let mut reads = Vec::from_iter(windows.iter().map(|_| Read::default()));
        let mut stretches = Stretches::new(context, self.aligner, self.sides);
        stretches.add(
            windows.iter().flat_map(Best::items).map(|window| Stretch::within(window, window.window.clone())),
        );
        while !stretches.open.is_empty() {
            stretches.score()?;
            let all = Vec::from_iter(0..stretches.open.len());
            let located = |&index: &usize| &stretches.open[index].located;
            let by_read = all.chunk_by(|a, b| located(a).query == located(b).query);
            let best = Vec::from_iter(
                by_read.filter_map(|all| all.iter().copied().min_by_key(|index| located(index).rank())),
            );
            for (Located { query, target, score, .. }, alignment) in stretches.take(&best, None)? {
                let (read, is_chance) = (
                    &mut reads[query],
                    judge
                        .is_chance(&alignment, (self.sides[0].letters(query), self.sides[1].letters(target))),
                );
                if is_chance || read.hits.len() + 1 == windows_to_keep(self.top) / 2 {
                    read.unseen = Some(score);
                }
                read.hits.extend((!is_chance).then_some(Hit { target, score, alignment, frame: None }));
            }
            stretches.open.retain(|stretch| reads[stretch.located.query].unseen.is_none());
        }
        Ok(reads.into_iter().map(|read| self.assign_roles(read)).collect())
    }

    fn assign_roles(&self, Read { hits, unseen }: Read) -> Vec<Place> {
        let (mut places, mut secondaries) = (Vec::<Place>::new(), 0);
        for (index, hit) in hits.iter().enumerate() {
            let mut parts = places.iter().filter(|place| place.role != Role::Secondary);
            let role = match parts.any(|part| are_rivals(&part.hit, hit)) {
                _ if index == 0 => Role::Primary,
                false => Role::Supplementary,
                true => Role::Secondary,
            };
            let rival = (0..).zip(&hits).find(|&(other, rival)| other != index && are_rivals(rival, hit));
            let quality = match rival.map(|(_, rival)| rival.score).or(unseen) {
                _ if role == Role::Secondary => 0,
                Some(second) => self.quality(&hit.alignment, second),
                None => HIGHEST_QUALITY as u8,
            };
            secondaries += usize::from(role == Role::Secondary);
            if role != Role::Secondary || secondaries < self.top {
                places.push(Place { hit: hit.clone(), role, quality });
            }
        }
        places
    }

    /// The second place needs so many more errors, each as likely as in the best one. This is their Phred score.
    fn quality(&self, best: &Alignment, second: i32) -> u8 {
        let scoring = &self.aligner.scoring;
        let mismatch = (f64::from(scoring.pair(0, 0)) - f64::from(scoring.pair(0, 1))).max(1.0);
        let (columns, equal) = (best.cigar.columns() as f64, best.cigar.count(Operation::Equal) as f64);
        let error_rate = (columns - equal + 1.0) / (columns + 2.0);
        let error_rate = error_rate.min(HIGHEST_ERROR_RATE);
        let errors = (f64::from(best.score) - f64::from(second)) / mismatch;
        (errors * -10.0 * error_rate.log10()).ceil().clamp(0.0, HIGHEST_QUALITY) as u8
    }
}

#[derive(Default)]
struct Read {
    hits: Vec<Hit>,
    /// Once the search has been cut short: the most that any other hit scores.
    unseen: Option<i32>,
}

/// Whether they share at least half the letters that the shorter has of the read.
fn are_rivals(one: &Hit, other: &Hit) -> bool {
    let (one, other) = (&one.alignment.query, &other.alignment.query);
    2 * (one.start.max(other.start)..one.end.min(other.end)).len() >= one.len().min(other.len())
}

/// Most scorings and modes have no statistics. So an alignment is judged by its best stretch under blastn's scores,
/// which a read that came from nowhere cannot raise by any choice of alignment.
struct Judge {
    scoring: Scoring,
    statistics: KarlinAltschul,
}

impl Judge {
    fn new(aligner: &Aligner, (letters, records): (usize, usize)) -> Result<Self> {
        let (scoring, strands) = (Scoring::dna(2, -3), aligner.strands.each().len());
        Ok(Self {
            statistics: scoring.statistics()?.in_database(strands * letters, strands * records),
            scoring,
        })
    }

    fn is_chance(&self, alignment: &Alignment, (query, target): (&[u8], &[u8])) -> bool {
        let ([own, _, other], Gap { open, extend }) =
            (alignment.lines(query, target), self.scoring.gap_costs());
        let (mut columns, mut score, mut best) = (own.into_iter().zip(other), 0_i32, 0);
        for run in alignment.cigar.runs() {
            if matches!(run.operation, Operation::Insertion | Operation::Deletion) {
                score -= open;
            }
            for (own, other) in columns.by_ref().take(run.length) {
                score = score.saturating_add(self.scoring.score(own, other).unwrap_or(-extend)).max(0);
                best = best.max(score);
            }
        }
        best == 0 || self.statistics.e_value(best, query.len(), target.len()) > SIGNIFICANT
    }
}
