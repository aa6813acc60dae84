//! The score of one real alignment: through a chain of anchors, with a cheap alignment between each two.

use std::iter::successors;

use rayon::prelude::*;

use super::seeds::{Occurrence, Seeds};
use crate::grid::Point;
use crate::rules::align::{Affine, Gap, Mode, Scoring};

/// A stretch between anchors gets a band of its own up to this length, and this difference of lengths.
const LONGEST_BANDED: usize = 8192;
const MOST_UNEVEN: usize = 256;
const WIDEST_MARGIN: usize = 24;
/// Below any score, and safe to subtract from.
const UNREACHED: i64 = i64::MIN / 2;

pub(super) fn score(seeds: &Seeds<'_>) -> i64 {
    let rule = &seeds.sides.rule;
    let points = with_ends(
        rule,
        longest_chain(&anchors(seeds)).into_iter().map(|point| seeds.sides.turn(point)).collect(),
    );
    let score_between = |line: &mut Vec<_>, ends: &[Point]| {
        let (query, target) = (&rule.query[ends[0].0..ends[1].0], &rule.target[ends[0].1..ends[1].1]);
        Stretch { query, target, scoring: rule.scoring }.score(line)
    };
    let scores: Vec<i64> =
        points.par_windows(2).with_min_len(1024).map_init(Vec::new, score_between).collect();
    match rule.mode {
        Mode::Global | Mode::Infix => scores.iter().sum(),
        Mode::Overlap => scores.iter().sum::<i64>().max(0),
        Mode::Local => {
            let best_ending_at = scores.iter().scan(0, |sum, score| {
                *sum = i64::max(*sum + score, 0);
                Some(*sum)
            });
            best_ending_at.max().unwrap_or(0)
        }
    }
}

/// The middles of the seeds that occur once, on about the diagonal of a neighbour. One by chance seldom does.
fn anchors(seeds: &Seeds<'_>) -> Vec<Point> {
    let middle = |(&start, &occurrence): (&usize, &Occurrence)| match occurrence {
        Occurrence::Once(place) => Some((start + seeds.length / 2, place as usize + seeds.length / 2)),
        Occurrence::Never | Occurrence::Often => None,
    };
    let unique = Vec::from_iter(seeds.starts.iter().zip(&seeds.occurrences).filter_map(middle));
    let follows = |k: usize| match (unique.get(k.wrapping_sub(1)), unique.get(k)) {
        (Some(a), Some(b)) => (b.0 + a.1).abs_diff(a.0 + b.1) <= 16 + (b.0 - a.0) / 8,
        _ => false,
    };
    (0..unique.len()).filter(|&k| follows(k) || follows(k + 1)).map(|k| unique[k]).collect()
}

/// The most `points` that rise in both coordinates. They rise in the first already.
fn longest_chain(points: &[Point]) -> Vec<Point> {
    // The last point of the best chain of each length, and the point before each.
    let (mut tails, mut before) = (Vec::<usize>::new(), Vec::with_capacity(points.len()));
    for (index, point) in points.iter().enumerate() {
        let precedes = |&tail: &usize| points[tail].1 < point.1;
        let length =
            if tails.last().is_none_or(precedes) { tails.len() } else { tails.partition_point(precedes) };
        before.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let mut chain =
        Vec::from_iter(successors(tails.last().copied(), |&index| before[index]).map(|index| points[index]));
    chain.reverse();
    chain
}

/// Continues a chain both ways along its diagonals, to places where the mode lets an alignment start and end.
fn with_ends(rule: &Affine<'_>, mut chain: Vec<Point>) -> Vec<Point> {
    let (rows, columns) = (rule.query.len(), rule.target.len());
    let (query_anchored, target_anchored) = rule.mode.anchors();
    let left_out = |(query, target): Point| {
        (
            if query_anchored { 0 } else { query.saturating_sub(target) },
            if target_anchored { 0 } else { target.saturating_sub(query) },
        )
    };
    let before = chain.first().map_or((0, 0), |&first| left_out(first));
    let after = left_out(chain.last().map_or((rows, columns), |last| (rows - last.0, columns - last.1)));
    chain.insert(0, before);
    chain.push((rows - after.0, columns - after.1));
    chain
}

/// The letters between two anchors, to be aligned whole.
struct Stretch<'a> {
    query: &'a [u8],
    target: &'a [u8],
    scoring: &'a Scoring,
}

impl Stretch<'_> {
    /// `line` is scratch memory.
    fn score(mut self, line: &mut Vec<(i64, i64)>) -> i64 {
        let mut equal_ends = 0;
        while let ([first, query @ ..], [other, target @ ..]) = (self.query, self.target)
            && first == other
        {
            (equal_ends, self.query, self.target) = (equal_ends + self.pair(*first, *other), query, target);
        }
        while let ([query @ .., last], [target @ .., other]) = (self.query, self.target)
            && last == other
        {
            (equal_ends, self.query, self.target) = (equal_ends + self.pair(*last, *other), query, target);
        }
        let (rows, columns) = (self.query.len(), self.target.len());
        let is_banded =
            (2..=LONGEST_BANDED).contains(&rows.min(columns)) && rows.abs_diff(columns) <= MOST_UNEVEN;
        equal_ends + if is_banded { self.in_a_band(line) } else { self.with_one_gap() }
    }

    /// With the gap in its best place.
    fn with_one_gap(&self) -> i64 {
        let (rows, columns) = (self.query.len(), self.target.len());
        let pairs = rows.min(columns);
        let (mut all_after, mut gain, mut best_gain) = (0, 0, 0);
        for k in 0..pairs {
            let after = self.pair(self.query[rows - pairs + k], self.target[columns - pairs + k]);
            (all_after, gain) = (all_after + after, gain + self.pair(self.query[k], self.target[k]) - after);
            best_gain = best_gain.max(gain);
        }
        all_after + best_gain + self.gap(rows.abs_diff(columns))
    }

    /// Gotoh's recurrence near the diagonals. `line` holds H and F.
    ///
    /// Every gap pays the piece that suits the difference in length. That undercharges none, so some alignment
    /// scores this or more.
    fn in_a_band(&self, line: &mut Vec<(i64, i64)>) -> i64 {
        let (rows, columns) = (self.query.len(), self.target.len());
        let Gap { open, extend } = self.scoring.gaps().piece_for(rows.abs_diff(columns));
        let (open, extend, margin) = (i64::from(open), i64::from(extend), WIDEST_MARGIN.min(2 + rows / 16));
        let (behind, ahead) = (rows.saturating_sub(columns) + margin, columns.saturating_sub(rows) + margin);
        line.clear();
        line.extend((0..=columns).map(|j| (if j <= ahead { self.gap(j) } else { UNREACHED }, UNREACHED)));
        for (i, &letter) in (1_usize..).zip(self.query) {
            let (first, last) = (i.saturating_sub(behind).max(1), columns.min(i + ahead));
            let (mut west, mut deletion) = (if first == 1 { self.gap(i) } else { UNREACHED }, UNREACHED);
            let mut north_west = std::mem::replace(&mut line[first - 1].0, west);
            for ((north, insertion), &other) in line[first..=last].iter_mut().zip(&self.target[first - 1..]) {
                deletion = deletion.max(west - open) - extend;
                *insertion = (*insertion).max(*north - open) - extend;
                west = (north_west + self.pair(letter, other)).max(*insertion).max(deletion);
                north_west = std::mem::replace(north, west);
            }
        }
        line[columns].0
    }

    fn pair(&self, query: u8, target: u8) -> i64 {
        self.scoring.pair(query, target).into()
    }

    fn gap(&self, letters: usize) -> i64 {
        -self.scoring.gaps().cost(letters)
    }
}
