//! The cheapest monotone path through a cost matrix.

use ndarray::ArrayView2;

use super::input::{replace_nodata, validate_not_empty, validate_values};
use super::number::Real;
use super::route::{Request, Route, beyond_precision};
use super::solver::{Problem, Solve, Solver};
use crate::error::Result;
use crate::grid::{Rect, TableSink};
use crate::rules::min_plus::MinPlus;

/// The cheapest path from a matrix's first cell to its last, moving east, south or south-east:
///
/// `D[i, j] = cost[i, j] + min(D[i-1, j-1], D[i, j-1], D[i-1, j])`
///
/// Costs may be negative, and `+inf` forbids a cell. NaN is refused, and so is a cost so far below zero that
/// a sum could reach `-inf`. If there are paths, but the cost of each overflows `T`, that is an error. Tracing back,
/// ties prefer the diagonal, then west, then north.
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
    nodata: Option<ArrayView2<'a, bool>>,
    request: Request,
}

impl<'a, T: Real> CheapestPath<'a, T> {
    /// Asks for the value alone, which takes memory linear in the matrix's sides.
    pub fn new(cost: ArrayView2<'a, T>) -> Self {
        Self { cost, nodata: None, request: Request::default() }
    }

    /// Forbids each cell where `mask` is true, whatever its cost.
    pub fn nodata(mut self, mask: ArrayView2<'a, bool>) -> Self {
        self.nodata = Some(mask);
        self
    }

    /// Keeps the path in a Sakoe-Chiba band, and skips the work outside it. With `n` rows and `m` columns, the band
    /// is `min(0, m - n) - radius <= j - i <= max(0, m - n) + radius`, so it always holds the last cell.
    pub fn window(mut self, radius: usize) -> Self {
        self.request.radius = Some(radius);
        self
    }

    /// Lets the path start anywhere in the first row and end anywhere in the last. It ends in the first column that
    /// attains the least value, and has one cell in the first row. Together with a window, this is refused.
    pub fn subsequence(mut self) -> Self {
        self.request.subsequence = true;
        self
    }

    /// Asks for the whole table too.
    pub fn with_table(mut self) -> Self {
        self.request.table = true;
        self
    }

    /// Asks for the path too.
    pub fn with_path(mut self) -> Self {
        self.request.path = true;
        self
    }
}

impl<T: Real> Problem for CheapestPath<'_, T> {
    type Cell = T;
    type Solution = Route<T>;
}

impl<T: Real> Solve<T, Route<T>> for CheapestPath<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Option<TableSink<'_, T>>) -> Result<Route<T>> {
        const INPUT: &str = "the cost matrix";
        let (height, width) = self.cost.dim();
        validate_not_empty(INPUT, self.cost)?;
        let grid = Rect::whole(height, width);
        let band = self.request.band(&grid)?;
        solver.run(grid.cells_in(band), |context| {
            let cost = replace_nodata(INPUT, self.cost, self.nodata, T::infinity())?;
            // No sum of costs within this size overflows. The 2 leaves room for rounding.
            let safe = T::max_value() / T::from(2 * (height + width)).expect("floats hold any count");
            // A sum that reached -inf would make NaN at a forbidden cell.
            validate_values(INPUT, cost.view(), |cost| cost >= -safe)?;
            let route =
                self.request.solve(context, &MinPlus { cost: cost.view(), band }, &grid, None, receiver)?;
            if route.value.is_infinite() && cost.iter().any(|&cost| cost.is_finite() && cost > safe) {
                let open = cost.mapv(|cost| if cost.is_finite() { T::zero() } else { cost });
                if self.request.value(context, &MinPlus { cost: open.view(), band }, &grid)?.is_finite() {
                    return Err(beyond_precision::<T>("the cost of the cheapest path overflows", "down"));
                }
            }
            Ok(route)
        })
    }
}
