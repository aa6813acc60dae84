//! The cheapest monotone path through a cost matrix.

use std::iter::repeat_n;

use ndarray::{Array2, ArrayView2};

use super::input::{refuse_empty, refuse_values};
use super::table::TableOutput;
use crate::grid::traceback::{Step, Trail};
use crate::grid::{Around, Borders, Cell, Cuts, Rect, Recurrence, try_collect};
use crate::solver::Bands;
use crate::solver::sealed::Sealed;
use crate::{Problem, Real, Result, Solver};

/// The cheapest path from a matrix's first cell to its last, moving east, south or south-east:
///
/// `D[i, j] = cost[i, j] + min(D[i-1, j-1], D[i, j-1], D[i-1, j])`
///
/// Costs may be negative, and `+inf` forbids a cell. NaN is refused, and so is a cost so far below zero that
/// a sum could reach `-inf`. Tracing back, ties prefer the diagonal, then west, then north.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, CheapestPath, Solver};
///
/// let cost = array![[1.0, 9.0, 9.0], [2.0, 3.0, 4.0]];
/// let route = Solver::new(Backend::Auto)?.solve(&CheapestPath::new(cost.view()).with_path())?;
/// assert_eq!(route.value, 8.0);
/// assert_eq!(route.path, Some(vec![(0, 0), (1, 1), (1, 2)]));
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CheapestPath<'a, T> {
    cost: ArrayView2<'a, T>,
    table: bool,
    path: bool,
}

/// The answer to a [`CheapestPath`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Route<T> {
    /// The path's cost, or infinity if there is no path.
    pub value: T,
    /// The cheapest cost of reaching each cell, if it was asked for.
    pub table: Option<Array2<T>>,
    /// The path's cells as `(row, column)` from 0, first to last, if it was asked for and there is one.
    pub path: Option<Vec<(usize, usize)>>,
}

impl<'a, T: Real> CheapestPath<'a, T> {
    /// Asks for the value alone, which takes memory linear in the matrix's sides.
    pub fn new(cost: ArrayView2<'a, T>) -> Self {
        Self { cost, table: false, path: false }
    }

    /// Asks for the whole table too.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }

    /// Asks for the path too.
    pub fn with_path(self) -> Self {
        Self { path: true, ..self }
    }
}

impl<T> Sealed for CheapestPath<'_, T> {}

impl<T: Real> Problem for CheapestPath<'_, T> {
    type Cell = T;
    type Solution = Route<T>;

    fn solve_with(&self, solver: &Solver, bands: Option<Bands<'_, T>>) -> Result<Route<T>> {
        const INPUT: &str = "the cost matrix";
        let (height, width) = self.cost.dim();
        refuse_empty(INPUT, self.cost)?;
        solver.run(Rect::whole(height, width).cells(), |call| {
            // A sum that reached -inf would make NaN at a forbidden cell. The 2 leaves room for rounding.
            let lowest = T::min_value() / T::from(2 * (height + width)).expect("floats hold any count");
            refuse_values(INPUT, self.cost, |cost| cost >= lowest)?;

            let rule = MinPlus { cost: self.cost.view() };
            let wall = |length| try_collect(repeat_n(T::infinity(), length));
            let borders = Borders { corner: T::zero(), top: wall(width)?, left: wall(height)? };
            let cuts = if self.path { Cuts::ForTraceback } else { Cuts::None };
            let mut output = TableOutput::new(self.table.then_some((height, width)), bands)?;
            let swept = output.fill(|sink| call.sweep(&rule, borders, cuts, sink))?;

            let value = swept.lattice.last()?;
            let mut path = (self.path && value.is_finite()).then(Vec::new);
            if let Some(cells) = &mut path {
                swept.trace((height, width), cells)?;
                cells.reverse();
            }
            Ok(Route { value, table: output.into_table(), path })
        })
    }
}

/// The recurrence. No cell is NaN or -0, so every processor's `min` agrees on every pair of cells.
pub(crate) struct MinPlus<'a, T> {
    pub cost: ArrayView2<'a, T>,
}

impl<T: Real> Recurrence for MinPlus<'_, T> {
    type Edge = T;

    #[inline]
    fn cell(&self, i: usize, j: usize, around: Around<T>) -> Cell<T> {
        Cell::plain(self.cost[[i, j]] + around.north_west.min(around.north).min(around.west))
    }
}

impl<T: Real> Trail<MinPlus<'_, T>> for Vec<(usize, usize)> {
    fn visit(&mut self, _: &MinPlus<'_, T>, i: usize, j: usize, around: Around<T>) -> Option<Step> {
        self.push((i, j));
        let Around { north_west, north, west } = around;
        Some(if north_west <= west && north_west <= north {
            Step::NorthWest
        } else if west <= north {
            Step::West
        } else {
            Step::North
        })
    }
}
