//! What the cheapest path, time warping and the Fréchet distance share: borders, the answer and its path.

use ndarray::{Array2, Axis, aview1};

use super::number::Real;
use super::table::{Receiver, TableOutput};
use crate::backend::gpu::Transform;
use crate::error::{Error, Result};
use crate::grid::{
    Around, Band, BorderSource, ComputedBorders, Input, Rect, Recurrence, SaveMode, TableSink, Tabulated,
    try_array, try_collect,
};
use crate::grid::{Step, TraceTable, Tracer};
use crate::runtime::{Rule, SolveContext};

/// The answer to a [`CheapestPath`](crate::CheapestPath), a [`Dtw`](crate::Dtw) or a [`Frechet`](crate::Frechet).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Route<T> {
    /// The path's cost, or infinity if there is no path.
    pub value: T,
    /// The column of the path's first cell, from 0, if there is a path. Only a subsequence starts after column 0.
    pub start: Option<usize>,
    /// The column of the path's last cell, which is part of it, if there is a path.
    pub end: Option<usize>,
    /// The cheapest cost of reaching each cell, if it was asked for. It is infinite outside a window.
    pub table: Option<Array2<T>>,
    /// The path's cells as `(row, column)` from 0, first to last, if it was asked for and there is one.
    pub path: Option<Vec<(usize, usize)>>,
}

/// Which paths are allowed, and what the caller wants beside the value.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Request {
    pub radius: Option<usize>,
    pub subsequence: bool,
    pub table: bool,
    pub path: bool,
}

impl Request {
    pub fn band(&self, grid: &Rect) -> Result<Option<Band>> {
        if self.subsequence && self.radius.is_some() {
            return Err(Error::invalid(
                "a window ties the path to the diagonal and a subsequence frees its ends: choose one",
            ));
        }
        Ok(self.radius.and_then(|radius| Band::sakoe_chiba(radius, grid.height(), grid.width())))
    }

    /// Only the path tells where a subsequence starts.
    pub fn is_traced(&self) -> bool {
        self.path || self.subsequence
    }

    /// Solves `rule` on `grid`. If it `takes_root`, the caller sees the roots of the value and the table.
    pub fn solve<T: Real, R: Rule<Edge = T> + Tabulated>(
        &self,
        context: &SolveContext<'_>,
        rule: &R,
        grid: &Rect,
        takes_root: bool,
        mut output: TableOutput<'_, '_, T>,
    ) -> Result<Route<T>> {
        let (height, width) = (grid.height(), grid.width());
        let traced = self.is_traced();
        let save = if traced { SaveMode::ForTraceback } else { SaveMode::Outer };
        let swept = if self.subsequence {
            let first_row = free_start(rule, grid)?;
            context.deliver(|| output.push(aview1(&first_row).insert_axis(Axis(0)).into()))?;
            context.monitor().advance(width as u64)?;
            if height == 1 {
                let (end, value) = argmin(&first_row);
                return Ok(self.route(value, value.is_finite().then(|| vec![(0, end)]), output.into_table()));
            }
            let borders =
                ComputedBorders(move |_, j| usize::try_from(j).map_or(T::infinity(), |j| first_row[j]));
            output
                .fill(|sink| context.tabulate(rule, &grid.part(1..height, 0..width), borders, save, sink))?
        } else {
            output.fill(|sink| match sink {
                Some(sink) if takes_root => {
                    let mut rooted = |rows: Input<'_, T>| pass_roots(context, rows, sink);
                    context.tabulate(rule, grid, fixed_start(), save, Some(&mut rooted))
                }
                sink => context.tabulate(rule, grid, fixed_start(), save, sink),
            })?
        };
        let (end, value) = match self.subsequence {
            true => argmin(&swept.saved.bottom()?.1),
            false => (width - 1, swept.saved.last()?),
        };
        let mut cells = Vec::new();
        if !value.is_finite() {
            return Ok(self.route(value, None, output.into_table()));
        } else if traced {
            let (rows_left, columns_left) = swept.trace((height, end + 1), &mut cells)?;
            cells.extend((rows_left > 0).then(|| (0, columns_left - 1)));
            cells.reverse();
        } else {
            cells = vec![(0, 0), (height - 1, end)];
        }
        Ok(self.route(if takes_root { value.sqrt() } else { value }, Some(cells), output.into_table()))
    }

    /// The cost of the cheapest allowed path, and no more.
    pub fn value<T: Real>(
        &self,
        context: &SolveContext<'_>,
        rule: &(impl Rule<Edge = T> + Tabulated),
        grid: &Rect,
    ) -> Result<T> {
        let no_table = TableOutput::new(context, (grid.height(), grid.width()), false, Receiver::Nobody)?;
        Ok(Self { path: false, ..*self }.solve(context, rule, grid, false, no_table)?.value)
    }

    /// `cells` holds the ends of the path, if there is one, and all of it if it was asked for.
    pub fn route<T: Real>(
        &self,
        value: T,
        cells: Option<Vec<(usize, usize)>>,
        table: Option<Array2<T>>,
    ) -> Route<T> {
        let (start, end) = cells.as_ref().map(|cells| (cells[0].1, cells[cells.len() - 1].1)).unzip();
        Route { value, start, end, table, path: cells.filter(|_| self.path) }
    }
}

fn pass_roots<T: Real>(context: &SolveContext<'_>, rows: Input<'_, T>, sink: TableSink<'_, T>) -> Result<()> {
    match rows {
        Input::Gpu(rows) => sink(context.transformed(Transform::Root, rows)?.view().into()),
        Input::Host(rows) => {
            let mut roots = try_array::<T>(rows.dim())?;
            roots.zip_mut_with(&rows, |root, cell| *root = cell.sqrt());
            sink(roots.view().into())
        }
    }
}

/// The error for a result that `T` cannot hold. `direction` is the way in which to scale the input.
pub(super) fn beyond_precision<T>(fault: &str, direction: &str) -> Error {
    let wider = if size_of::<T>() == 4 { "use f64, or " } else { "" };
    Error::invalid(format!("{fault} {}: {wider}scale the numbers {direction}", std::any::type_name::<T>()))
}

/// The borders that start every path in the first cell.
pub(super) fn fixed_start<T: Real>() -> impl BorderSource<T> {
    ComputedBorders(|i, j| if i == j { T::zero() } else { T::infinity() })
}

/// The first row, if each of its cells starts a path. A top border of zeros would not do: negative costs would then
/// add up along that row.
fn free_start<T: Real>(rule: &impl Recurrence<Edge = T>, grid: &Rect) -> Result<Vec<T>> {
    let nothing = Around { north_west: T::zero(), north: T::zero(), west: T::zero() };
    try_collect(grid.columns.clone().map(|j| rule.cell(0, j, nothing).south))
}

/// The first place that holds the least value, and that value.
pub(super) fn argmin<'a, T: Real>(values: impl IntoIterator<Item = &'a T>) -> (usize, T) {
    (values.into_iter().enumerate())
        .fold((0, T::infinity()), |best, (place, &value)| if value < best.1 { (place, value) } else { best })
}

impl<T: Real, R: Recurrence<Edge = T>> Tracer<R> for Vec<(usize, usize)> {
    fn visit(&mut self, _: &R, i: usize, j: usize, table: &dyn TraceTable<T>) -> Option<Step> {
        self.push((i, j));
        let Around { north_west, north, west } = table.around(i, j);
        Some(if north_west <= west && north_west <= north {
            Step::NorthWest
        } else if west <= north {
            Step::West
        } else {
            Step::North
        })
    }
}
