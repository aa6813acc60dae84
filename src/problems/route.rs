//! What the cheapest path, time warping and the Fréchet distance share: borders, the answer and its path.

use ndarray::{Array2, Axis, aview1};
use serde::{Deserialize, Serialize};

use super::number::Real;
use super::table::{Receiver, TableOutput};
use crate::backend::gpu::Transform;
use crate::error::{Error, Result};
use crate::grid::{
    Around, Band, ComputedBorders, Encodable, Input, Rect, Recurrence, SaveMode, TableSink, Tabulated,
    Window, try_array, try_collect,
};
use crate::grid::{Step, TraceTable, Tracer};
use crate::rules::dtw::DtwRule;
use crate::rules::formula::names::{Meaning, Names};
use crate::rules::formula::parse::parse_rule;
use crate::rules::formula::program::Guarantees;
use crate::rules::formula::rule::{Code, FormulaRule};
use crate::rules::formula::trace::PathTracer;
use crate::rules::formula::tree::Variable;
use crate::rules::min_plus::MinPlus;
use crate::rules::steps::Steps;
use crate::runtime::{Rule, SolveContext};

/// The answer to a [`CheapestPath`](crate::CheapestPath), a [`Dtw`](crate::Dtw) or a [`Frechet`](crate::Frechet).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Route<T> {
    /// The path's cost, or infinity if there is no path.
    pub value: T,
    /// The value for each cost that it counts, under the [`Steps`] that count as many on every path: over the rows and
    /// the matched columns for the symmetric ones, and over the rows for the others. `Symmetric1` has none.
    pub normalized: Option<T>,
    /// The column of the path's first cell, from 0, if there is a path. Only a subsequence starts after column 0.
    pub start: Option<usize>,
    /// The column of the path's last cell, which is part of it, if there is a path.
    pub end: Option<usize>,
    /// The cheapest cost of reaching each cell, if it was asked for. It is infinite outside a window.
    pub table: Option<Array2<T>>,
    /// The path's cells as `(row, column)` from 0, first to last, if it was asked for and there is one.
    pub path: Option<Vec<(usize, usize)>>,
    /// What [`Dtw::top`](crate::Dtw::top) asked for, best first. The other fields are those of the first.
    pub matches: Vec<Match<T>>,
}

/// A stretch of the second series that matches the first. Its fields are as in a [`Route`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Match<T> {
    /// The path's cost.
    pub value: T,
    /// The value for each cost that it counts.
    pub normalized: Option<T>,
    /// Its first column, from 0.
    pub start: usize,
    /// Its last column.
    pub end: usize,
    /// The path's cells, if they were asked for.
    pub path: Option<Vec<(usize, usize)>>,
}

/// A rule whose cells are the costs of paths.
pub(super) trait Routed: Rule + Tabulated {
    type Tracer: Tracer<Self> + Default + Encodable;

    /// A border cell beside which a path may start.
    fn open(&self) -> Self::Edge {
        bytemuck::Zeroable::zeroed()
    }

    /// Whether costs may be negative and would add up along the first row, if its top border were all open.
    const HAS_GAINS: bool = false;

    /// From first to last.
    fn cells(tracer: Self::Tracer) -> Vec<(usize, usize)>;
}

impl<T: Real> Routed for DtwRule<'_, T> {
    type Tracer = ToTheLeast;

    fn cells(tracer: ToTheLeast) -> Vec<(usize, usize)> {
        tracer.0.into_iter().rev().collect()
    }
}

impl<T: Real> Routed for MinPlus<'_, T> {
    type Tracer = ToTheLeast;
    const HAS_GAINS: bool = true;

    fn cells(tracer: ToTheLeast) -> Vec<(usize, usize)> {
        DtwRule::<T>::cells(tracer)
    }
}

/// A step pattern knows its own first cells.
impl<T: Real, const SLOTS: usize> Routed for FormulaRule<'_, T, SLOTS>
where
    Self: Rule<Edge = [T; SLOTS]>,
{
    type Tracer = PathTracer;

    fn open(&self) -> Self::Edge {
        self.wall()
    }

    fn cells(tracer: PathTracer) -> Vec<(usize, usize)> {
        tracer.cells.into_iter().rev().collect()
    }
}

/// Which paths are allowed, and what the caller wants beside the value.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Request {
    pub steps: Steps,
    pub window: Option<Window>,
    pub subsequence: bool,
    pub table: bool,
    pub path: bool,
}

impl Request {
    pub fn band(&self, grid: &Rect) -> Result<Option<Band>> {
        if self.subsequence && self.window.is_some() {
            return Err(Error::invalid(
                "a window ties the path to the diagonal and a subsequence frees its ends: choose one",
            ));
        }
        Window::band(self.window, grid)
    }

    /// Only the path tells where a subsequence starts.
    pub fn is_traced(&self) -> bool {
        self.path || self.subsequence
    }

    /// The step pattern as a typed rule over this `cost`, unless it has kernels of its own.
    pub fn code(&self, cost: Variable) -> Option<Code> {
        let mut names = Names { bound: vec![("d", Meaning::Variable(cost))], ..Names::default() };
        let statements = parse_rule(&self.steps.rule(self.subsequence)?, &mut names, f64::MAX)
            .expect("our own text")
            .statements;
        let wall = vec![f64::INFINITY; statements.states.len()];
        Some(Code::new(
            statements,
            Some(wall),
            0,
            Guarantees { has_unsigned_zeros: cost.is_grid(), ..Guarantees::default() },
        ))
    }

    /// Solves `rule` on `grid`. If it `takes_root`, the caller sees the roots of the value and the table.
    pub fn solve<T: Real, R: Routed<Entry = T>>(
        &self,
        context: &SolveContext<'_>,
        rule: &R,
        grid: &Rect,
        takes_root: bool,
        mut output: TableOutput<'_, '_, T>,
    ) -> Result<Route<T>> {
        let (height, width) = (grid.height(), grid.width());
        let (open, wall, is_free) = (rule.open(), rule.wall(), self.subsequence);
        let save = if self.is_traced() { SaveMode::ForTraceback } else { SaveMode::Outer };
        let skips_first_row = is_free && R::HAS_GAINS;
        let swept = if skips_first_row {
            let nothing = Around { north_west: open, north: open, west: open };
            let first_row = try_collect((0..width).map(|j| rule.cell(0, j, nothing).south))?;
            let entries = try_collect(first_row.iter().copied().map(R::entry))?;
            context.deliver(|| output.push(aview1(&entries).insert_axis(Axis(0)).into()))?;
            context.monitor().advance(width as u64)?;
            if height == 1 {
                let (end, value) = argmin(entries);
                return Ok(self.route(value, vec![(0, end)], output.into_table()));
            }
            let borders = ComputedBorders(move |_, j| usize::try_from(j).map_or(wall, |j| first_row[j]));
            output
                .fill(|sink| context.tabulate(rule, &grid.part(1..height, 0..width), borders, save, sink))?
        } else {
            let borders = ComputedBorders(move |i, j| if i == j || is_free && i < 0 { open } else { wall });
            output.fill(|sink| match sink {
                Some(sink) if takes_root => {
                    let mut rooted = |rows: Input<'_, T>| pass_roots(context, rows, sink);
                    context.tabulate(rule, grid, borders, save, Some(&mut rooted))
                }
                sink => context.tabulate(rule, grid, borders, save, sink),
            })?
        };
        let (end, value) = match is_free {
            true => argmin(swept.saved.bottom()?.1.into_iter().map(R::entry)),
            false => (width - 1, R::entry(swept.saved.last()?)),
        };
        let mut cells = vec![(0, 0), (height - 1, end)];
        if self.is_traced() && value.is_finite() {
            let mut tracer = R::Tracer::default();
            let (_, columns_left) = swept.trace_resumably((height, end + 1), &mut tracer)?;
            cells = R::cells(tracer);
            cells.splice(..0, skips_first_row.then(|| (0, columns_left - 1)));
        }
        Ok(self.route(if takes_root { value.sqrt() } else { value }, cells, output.into_table()))
    }

    /// The cost of the cheapest allowed path, and no more.
    pub fn value<T: Real>(
        &self,
        context: &SolveContext<'_>,
        rule: &impl Routed<Entry = T>,
        grid: &Rect,
    ) -> Result<T> {
        let no_table = TableOutput::new(context, (grid.height(), grid.width()), false, Receiver::Nobody)?;
        Ok(Self { path: false, ..*self }.solve(context, rule, grid, false, no_table)?.value)
    }

    /// `cells` holds the ends of the path, and all of it if it was asked for.
    pub fn matched<T: Real>(&self, value: T, cells: Vec<(usize, usize)>) -> Match<T> {
        let (start, (last_row, end)) = (cells[0].1, cells[cells.len() - 1]);
        let counted = self.steps.normalizer(last_row + 1, end + 1 - start);
        let normalized = counted.map(|count| value / T::from(count).expect("floats hold any count"));
        Match { value, normalized, start, end, path: self.path.then_some(cells) }
    }

    /// The same, but an infinite `value` has no path, whatever the `cells`.
    pub fn route<T: Real>(&self, value: T, cells: Vec<(usize, usize)>, table: Option<Array2<T>>) -> Route<T> {
        self.route_of(value.is_finite().then(|| self.matched(value, cells)), table)
    }

    pub fn route_of<T: Real>(&self, best: Option<Match<T>>, table: Option<Array2<T>>) -> Route<T> {
        let (value, matches) = (T::infinity(), Vec::new());
        match best {
            Some(Match { value, normalized, start, end, path }) => {
                Route { value, normalized, start: Some(start), end: Some(end), table, path, matches }
            }
            None => {
                let normalized = self.steps.normalizer(1, 1).map(|_| value);
                Route { value, normalized, start: None, end: None, table, path: None, matches }
            }
        }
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

/// The first place that holds the least value, and that value.
pub(super) fn argmin<T: Real>(values: impl IntoIterator<Item = T>) -> (usize, T) {
    (values.into_iter().enumerate())
        .fold((0, T::infinity()), |best, (place, value)| if value < best.1 { (place, value) } else { best })
}

/// Goes back to the least neighbour, and keeps the cells.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ToTheLeast(Vec<(usize, usize)>);

impl<T: Real, R: Recurrence<Edge = T>> Tracer<R> for ToTheLeast {
    fn visit(&mut self, _: &R, i: usize, j: usize, table: &dyn TraceTable<T>) -> Option<Step> {
        self.0.push((i, j));
        let around = table.around(i, j);
        Step::ALL.into_iter().reduce(|best, step| if around.at(step) < around.at(best) { step } else { best })
    }
}
