//! An alignment as a traceback finds it.

use super::affine::{Affine, Scores};
use super::cigar::{Cigar, Operation};
use super::mode::Mode;
use crate::grid::Recurrence;
use crate::grid::traceback::{Point, Step, Tracer};
use crate::grid::{Around, Cell};

/// An alignment in the making, from its end backwards.
#[derive(Default)]
pub(crate) struct CigarTracer {
    pub reversed: Cigar,
    /// The direction of the gap that the path is inside.
    inside_gap: Option<Step>,
}

impl Tracer<Affine<'_>> for CigarTracer {
    /// Prefers to stop, then a pair, then D, then I; and a gap's opening to its further extension.
    fn visit(&mut self, rule: &Affine<'_>, i: usize, j: usize, around: Around<Scores>) -> Option<Step> {
        let Cell { east: Scores { best, gap: deletion }, .. } = rule.cell(i, j, around);
        let step = match self.inside_gap {
            Some(step) => step,
            None if rule.is_local() && best == 0 => return None,
            None if best == rule.paired(i, j, around.north_west) => Step::NorthWest,
            None if best == deletion => Step::West,
            None => Step::North,
        };
        let extends = |from: Scores| from.gap > from.best - rule.scoring.gap_costs().open;
        let (operation, stays_in_gap) = match step {
            Step::NorthWest => (rule.scoring.operation(rule.query[i], rule.target[j]), false),
            Step::West => (Operation::Deletion, extends(around.west)),
            Step::North => (Operation::Insertion, extends(around.north)),
        };
        self.reversed.push(operation, 1);
        self.inside_gap = stays_in_gap.then_some(step);
        Some(step)
    }
}

/// An alignment in the coordinates of its grid.
pub(crate) struct Traced {
    pub score: i32,
    pub start: Point,
    pub end: Point,
    /// From `start` to `end`, with any letters that stand alone along a border.
    pub cigar: Cigar,
}

impl Traced {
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
