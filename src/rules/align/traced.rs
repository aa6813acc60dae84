//! An alignment as a traceback finds it.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::affine::{Gotoh, Scores};
use super::cigar::{Cigar, Operation};
use super::gaps::Gap;
use super::mode::Mode;
use crate::grid::{Cell, Point, Pruning, Rect, Recurrence, Step, TraceTable, Tracer};

/// An alignment in the making, from its end backwards.
#[derive(Serialize, Deserialize)]
pub(crate) struct CigarTracer {
    pub reversed: Cigar,
    pub state: TraceState,
}

/// With the point that a path has reached, this decides the rest of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct TraceState {
    /// Of the rest.
    score: i32,
    /// The direction of the gap that the path is inside, and the piece that it pays.
    inside_gap: Option<(Step, usize)>,
}

impl TraceState {
    /// At the end of an alignment of this score.
    pub fn at_end(score: i32) -> Self {
        Self { score, inside_gap: None }
    }
}

impl CigarTracer {
    pub fn new(state: TraceState) -> Self {
        Self { reversed: Cigar::default(), state }
    }
}

impl<const PIECES: usize> Tracer<Gotoh<'_, PIECES>> for CigarTracer {
    /// Prefers to stop, then a pair, then D, then I. A gap is the shortest that explains the score, so the short
    /// piece goes before the long one, and a gap's opening before its further extension.
    fn visit(
        &mut self,
        rule: &Gotoh<'_, PIECES>,
        i: usize,
        j: usize,
        table: &dyn TraceTable<Scores<PIECES>>,
    ) -> Option<Step> {
        let TraceState { score, inside_gap } = self.state;
        let (score, (step, piece)) = match inside_gap {
            Some(inside) => (score, inside),
            None if rule.is_local() && score == 0 => return None,
            None => {
                let north_west = table.before((i, j));
                if score == rule.paired(i, j, north_west) {
                    self.reversed.push(rule.scoring.operation(rule.query[i], rule.target[j]), 1);
                    self.state = TraceState::at_end(north_west.best);
                    return Some(Step::NorthWest);
                }
                best_gap(rule.cell(i, j, table.around(i, j)))
            }
        };
        let (operation, from) = match step {
            Step::West => (Operation::Deletion, table.before((i + 1, j))),
            _ => (Operation::Insertion, table.before((i, j + 1))),
        };
        self.reversed.push(operation, 1);
        let Gap { open, extend } = rule.pieces[piece];
        self.state = match score.saturating_add(extend) {
            score if score > from.best - open => TraceState { score, inside_gap: Some((step, piece)) },
            _ => TraceState::at_end(from.best),
        };
        Some(step)
    }

    /// If the diagonal's pairs alone account for the path's score, it is a best way to each of its cells, and ties go
    /// to pairs.
    fn follow_diagonal(
        &mut self,
        rule: &Gotoh<'_, PIECES>,
        piece: &Rect,
        entry: Scores<PIECES>,
    ) -> Option<ControlFlow<Point, Point>> {
        if self.state.inside_gap.is_some() {
            return None;
        }
        let rows = rule.query[piece.rows.clone()].iter().rev();
        let pairs = rows.zip(rule.target[piece.columns.clone()].iter().rev());
        let (mut score, mut steps) = (i64::from(self.state.score), 0);
        let floor = if rule.is_local() { 0 } else { i64::MIN };
        for (&query, &target) in pairs.clone() {
            if score <= floor {
                break;
            }
            (score, steps) = (score - i64::from(rule.scoring.pair(query, target)), steps + 1);
        }
        let reached = (piece.rows.end - steps, piece.columns.end - steps);
        let exit = match score {
            _ if score == floor => ControlFlow::Break(reached),
            _ if score == entry.best.into() => ControlFlow::Continue(reached),
            _ => return None,
        };
        pairs
            .take(steps)
            .for_each(|(&query, &target)| self.reversed.push(rule.scoring.operation(query, target), 1));
        self.state = TraceState::at_end(entry.best);
        Some(exit)
    }

    /// A cell is dead if even the best pairs, and a gap that is open already, could not raise it to the path's score.
    fn pruning(
        &self,
        rule: &Gotoh<'_, PIECES>,
        piece: &Rect,
    ) -> Option<Pruning<Scores<PIECES>, impl Fn(Scores<PIECES>, Point) -> bool>> {
        let (scoring, gaps) = (rule.scoring, rule.scoring.gaps());
        let [score, gain, extend, worst] =
            [self.state.score, scoring.best_pair().max(0), gaps.lower_bound().extend, scoring.worst_pair()]
                .map(i64::from);
        let dead = score - gain * piece.height().min(piece.width()) as i64 - 1;
        let is_live = move |cell: Scores<PIECES>, (rows, columns): Point| {
            i64::from(cell.best) + gain * rows.min(columns) as i64 - extend * rows.abs_diff(columns) as i64
                >= score
        };
        // A local alignment that could start inside the piece could start anywhere.
        let lowest = if rule.is_local() {
            0
        } else {
            i64::from(i32::MIN) + 2 * gaps.upper_bound().cost(1) - worst.min(0)
        };
        (dead >= lowest)
            .then_some(Pruning { is_live, dead: Scores { best: dead as i32, gaps: [dead as i32; PIECES] } })
    }
}

/// The score, direction and piece of the best gap that ends in a cell. A tie goes to D, and then to the short piece.
fn best_gap<const PIECES: usize>(Cell { east, south }: Cell<Scores<PIECES>>) -> (i32, (Step, usize)) {
    let gaps = [(Step::West, east.gaps), (Step::North, south.gaps)].into_iter();
    gaps.flat_map(|(step, gaps)| (0..PIECES).map(move |piece| (gaps[piece], (step, piece))))
        .min_by_key(|&(score, _)| Reverse(score))
        .expect("gap costs have a piece")
}

/// An alignment in the coordinates of its grid.
#[derive(Serialize, Deserialize)]
pub(crate) struct Traced {
    pub score: i32,
    pub start: Point,
    pub end: Point,
    /// From `start` to `end`, with any letters that stand alone along a border.
    pub cigar: Cigar,
}

impl Traced {
    /// An alignment of which only the score is wanted.
    pub fn score_only(score: i32) -> Self {
        Self { score, start: (0, 0), end: (0, 0), cigar: Cigar::default() }
    }

    /// Completes a path that was followed back from `end` until it stopped, or met a border, at `start`.
    pub fn new(mode: Mode, score: i32, mut start: Point, end: Point, reversed: Cigar) -> Self {
        // Along a border, an anchored sequence's first letters stand alone.
        let mut cigar = reversed;
        let (query_anchored, target_anchored) = mode.anchors();
        if query_anchored && start.0 > 0 {
            cigar.push(Operation::Insertion, std::mem::take(&mut start.0));
        }
        if target_anchored && start.1 > 0 {
            cigar.push(Operation::Deletion, std::mem::take(&mut start.1));
        }
        cigar.reverse();
        Self { score, start, end, cigar }
    }
}
