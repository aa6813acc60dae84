//! Each query's best targets, and the window of each that holds its alignment.

use std::collections::HashSet;

use super::best::Best;
use super::frames::Frames;
use crate::error::Side;
use crate::problems::align::batch::{Located, Row};

/// The best of one row's targets, each in its best frame.
pub(super) fn best_targets(row: Row<'_>, frames: &Frames, limit: usize) -> Vec<Located> {
    let (mut best, count) = (Best::new(limit), frames.count(Side::Target));
    for target in row.split_by(|target| target / count) {
        if let Some(located) = target.best(best.floor()) {
            best.push(located);
        }
    }
    best.into_sorted()
}

/// Adds `more` targets to a query's `leaders`. Returns the best that `top` leaves out.
pub(super) fn merge(
    leaders: &mut Vec<Located>,
    more: impl Iterator<Item = Located>,
    frames: &Frames,
    top: usize,
) -> Option<Located> {
    leaders.extend(more);
    leaders.sort_by_key(Located::rank);
    if frames.count(Side::Query) > 1 {
        let mut seen = HashSet::new();
        leaders.retain(|located| seen.insert(located.target));
    }
    leaders.drain(top.min(leaders.len())..).next()
}
