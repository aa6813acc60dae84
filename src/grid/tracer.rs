//! A path back through a table of cells, a step at a time.

use std::ops::ControlFlow;

use super::rect::Rect;
use super::recurrence::{Around, Recurrence, Step};

/// A place between cells: the numbers of rows and of columns before it.
pub(crate) type Point = (usize, usize);

/// A rectangle's cells and borders, held for a traceback to read.
pub(crate) trait TraceTable<E>: Send + Sync {
    fn rect(&self) -> &Rect;

    /// The cell just before `point`, as its south-east neighbour sees it.
    fn before(&self, point: Point) -> E;

    /// All that cell `(i, j)` receives. This may take far longer than [`Self::before`].
    fn around(&self, i: usize, j: usize) -> Around<E>;

    /// The column from which to look for the rectangle's `peak`.
    fn first_column_with(&self, _peak: i32) -> usize {
        self.rect().columns.start
    }
}

/// Records one path, and knows its problem's rule for ties.
pub(crate) trait Tracer<R: Recurrence> {
    /// Visits cell `(i, j)` and says where the path came from, or `None` if it stops short of this cell.
    fn visit(&mut self, rule: &R, i: usize, j: usize, table: &dyn TraceTable<R::Edge>) -> Option<Step>;

    /// Follows the path from the end of `piece`, as [`follow_table`] would, if it can show without a table that the
    /// path keeps to its diagonal. That meets the piece's border at `entry`.
    fn follow_diagonal(
        &mut self,
        _rule: &R,
        _piece: &Rect,
        _entry: R::Edge,
    ) -> Option<ControlFlow<Point, Point>> {
        None
    }

    /// What the path, which is at the end of `piece`, can tell of that piece's cells beforehand.
    #[expect(clippy::type_complexity, reason = "a closure's type has no shorter name")]
    fn pruning(&self, _rule: &R, _piece: &Rect) -> Option<Pruning<R::Edge, impl Fn(R::Edge, Point) -> bool>> {
        None::<Pruning<_, fn(R::Edge, Point) -> bool>>
    }
}

pub(crate) struct Pruning<E, F> {
    /// Whether the path could pass a cell that has so many rows and columns of the piece after it.
    pub is_live: F,
    /// A stand-in from which no live cell can follow.
    pub dead: E,
}

pub(crate) fn has_cell_before(rect: &Rect, (row, column): Point) -> bool {
    row > rect.rows.start && column > rect.columns.start
}

/// Continues with the point at which the path leaves `table`, or breaks where it stops.
pub(super) fn follow_table<R: Recurrence>(
    rule: &R,
    table: &dyn TraceTable<R::Edge>,
    mut at: Point,
    tracer: &mut impl Tracer<R>,
) -> ControlFlow<Point, Point> {
    let rect = table.rect();
    while has_cell_before(rect, at) {
        let (i, j) = (at.0 - 1, at.1 - 1);
        at = match tracer.visit(rule, i, j, table) {
            Some(Step::NorthWest) => (i, j),
            Some(Step::West) => (i + 1, j),
            Some(Step::North) => (i, j + 1),
            None => return ControlFlow::Break(at),
        };
    }
    ControlFlow::Continue(at)
}

/// The point just past the leftmost cell that has this `peak`, and the topmost of those.
pub(super) fn locate_in_table<R: Recurrence>(
    rule: &R,
    table: &dyn TraceTable<R::Edge>,
    peak: i32,
) -> Option<Point> {
    let Rect { rows, columns } = table.rect();
    (table.first_column_with(peak)..columns.end)
        .flat_map(|j| rows.clone().map(move |i| (i + 1, j + 1)))
        .find(|&point| rule.peak(table.before(point)) == Some(peak))
}
