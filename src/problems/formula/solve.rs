//! Solves a formula for one grid.

use super::compiled::Compiled;
use super::problem::{Binding, Filled, Formula};
use crate::error::{Error, Result};
use crate::grid::traceback::SweptGrid;
use crate::grid::{Allowed, Band, Input, Rect, SaveMode, StoredBorders, TableSink, Window};
use crate::problems::input::first_refused;
use crate::problems::number::Real;
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::formula::rule::{FormulaRule, with_slots};
use crate::rules::formula::trace::{FirstMarked, PathTracer};
use crate::rules::formula::values::Values;
use crate::runtime::{Held, Rule, SolveContext};

impl<T: Real> Problem for Formula<'_, T> {
    type Cell = T;
    type Solution = Filled<T>;
}

impl<T: Real> Solve<T, Filled<T>> for Formula<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Filled<T>> {
        let job = Job::new(self, self.table || receiver.is_somebody())?;
        let streams = self.bindings.iter().map(|(_, binding)| binding.array().stream());
        solver.run_on(streams.chain([receiver.stream()]), job.grid.cells_in(job.band), |context| {
            self.validate_no_nan(context)?;
            let mut output = TableOutput::new(context, self.dim()?, self.table, receiver)?;
            let filled = output.fill(|sink| job.solve(context, self.path || self.best.is_some(), sink))?;
            Ok(Filled { table: output.into_table(), ..filled })
        })
    }
}

impl<T: Real> Formula<'_, T> {
    /// Whether every back end gives the same bits, as they do for a rule without `exp`, `log` and `logaddexp`.
    /// This checks the texts too. An empty series may stand in for one that has yet to be read.
    ///
    /// # Errors
    /// [`Error::Rule`] for a fault in a text, and [`Error::Invalid`] for a name that cannot be bound, or for a path or a
    /// window that the rule cannot have.
    pub fn is_exact(&self) -> Result<bool> {
        Ok(Compiled::new(self, self.window.is_some(), false)?.code.program.is_exact())
    }

    /// The error of a formula that is known to give NaN. With `exp` or `log`, another back end may not.
    pub(in crate::problems) fn first_nan(&self, context: &SolveContext<'_>) -> Error {
        let solved = Job::new(self, false).and_then(|job| job.solve(&context.without_counting(), true, None));
        solved.err().unwrap_or_else(|| Error::invalid("the rule gives NaN"))
    }

    pub(in crate::problems) fn validate_no_nan(&self, context: &SolveContext<'_>) -> Result<()> {
        for (name, binding) in &self.bindings {
            if let Some((row, column)) = first_refused(context, binding.array(), Allowed::NUMBERS)? {
                return Err(Error::invalid(match binding {
                    Binding::Number(_) => format!("`{name}` is NaN"),
                    Binding::Series(_, samples) if samples.ncols() == 1 => {
                        format!("`{name}` holds NaN at element {row} (counted from 0)")
                    }
                    _ => format!("`{name}` holds NaN at row {row}, column {column} (counted from 0)"),
                }));
            }
        }
        Ok(())
    }
}

struct Job<'f, 'a, T> {
    formula: &'f Formula<'a, T>,
    compiled: Compiled<T>,
    grid: Rect,
    band: Option<Band>,
}

impl<'f, 'a, T: Real> Job<'f, 'a, T> {
    fn new(formula: &'f Formula<'a, T>, for_table: bool) -> Result<Self> {
        let (compiled, (height, width)) =
            (Compiled::new(formula, formula.window.is_some(), for_table)?, formula.dim()?);
        let grid = Rect::whole(height, width);
        Ok(Self { formula, compiled, band: Window::band(formula.window, &grid)?, grid })
    }

    /// A traceback runs on the host, and reads the arrays there.
    fn solve(
        &self,
        context: &SolveContext<'_>,
        is_traced: bool,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<Filled<T>> {
        let Self { formula, compiled, grid, band } = self;
        let hold =
            |array| if is_traced { context.to_host(array).map(Held::Host) } else { Ok(Held::from(array)) };
        let held =
            formula.bindings.iter().map(|(_, binding)| hold(binding.array())).collect::<Result<Vec<_>>>()?;
        let arrays = Vec::from_iter(held.iter().map(Held::view));
        let lines =
            compiled.lines(context, &arrays, [&grid.rows, &grid.columns].map(std::slice::from_ref))?;
        let grids = formula
            .bindings
            .iter()
            .zip(&arrays)
            .filter(|((_, binding), _)| matches!(binding, Binding::Grid(_)));
        let values = &Values { grids: grids.map(|(_, &array)| array).collect(), ..compiled.values(&lines) };
        let save = if is_traced { SaveMode::ForTraceback } else { SaveMode::Outer };
        with_slots!(compiled.code.states(), [1, 2, 8], SLOTS => {
            let rule = FormulaRule::<T, SLOTS> { code: &compiled.code, values, band: *band };
            let swept = self.sweep(context, &rule, save, sink)?;
            if swept.saved.last()?[0].is_nan() && !is_traced {
                // Only a traceback can tell where the NaN began.
                return self.solve(&context.without_counting(), true, None);
            }
            self.read(&swept)
        })
    }

    /// The sink never gets a NaN: the first one ends the sweep.
    fn sweep<'r, 'v, const SLOTS: usize>(
        &self,
        context: &'r SolveContext<'_>,
        rule: &'r FormulaRule<'v, T, SLOTS>,
        save: SaveMode,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<SweptGrid<'r, FormulaRule<'v, T, SLOTS>>>
    where
        FormulaRule<'v, T, SLOTS>: Rule<Edge = [T; SLOTS], Entry = T>,
    {
        let corner = self.compiled.border(rule.values, (-1, -1), [T::nan(); SLOTS])?;
        let side = |axis, span| self.compiled.side(rule.values, (axis, std::slice::from_ref(span)), corner);
        let mut borders =
            StoredBorders { corner, top: side(1, &self.grid.columns)?, left: side(0, &self.grid.rows)? };
        if let Some(band) = self.band {
            borders.complete(rule, &self.grid, band);
        }
        let mut delivered = 0;
        let mut guarded = sink.map(|sink| {
            move |slab: Input<'_, T>| {
                // Without a band, a NaN spreads to the end of its row.
                let last_column = slab.t().rows(slab.ncols() - 1..slab.ncols());
                let is_doubtful =
                    self.band.is_some() || first_refused(context, last_column, Allowed::NUMBERS)?.is_some();
                if is_doubtful && let Some((row, column)) = first_refused(context, slab, Allowed::NUMBERS)? {
                    return Err(not_a_number((delivered + row, column)));
                }
                delivered += slab.nrows();
                sink(slab)
            }
        });
        context.tabulate(
            rule,
            &self.grid,
            borders,
            save,
            guarded.as_mut().map(|sink| sink as TableSink<'_, T>),
        )
    }

    fn read<const SLOTS: usize>(
        &self,
        swept: &SweptGrid<'_, FormulaRule<'_, T, SLOTS>>,
    ) -> Result<Filled<T>> {
        let (last, answer, end) =
            (swept.saved.last()?, self.compiled.code.answer, (self.grid.height(), self.grid.width()));
        let first_marked = |is_marked: &dyn Fn(&[T; SLOTS]) -> bool| {
            let mut tracer = FirstMarked { is_marked, cell: (0, 0) };
            swept.trace(end, &mut tracer).map(|_| tracer.cell)
        };
        if last[0].is_nan() {
            return Err(not_a_number(first_marked(&|cell| cell[0].is_nan())?));
        }
        let value = last[answer] + T::zero();
        let best = match self.formula.best {
            // The borders hold that too.
            Some(best) if best.worst() == value.into() => Some((0, 0)),
            Some(_) => Some(first_marked(&|cell| cell[answer] == value)?),
            None => None,
        };
        let mut path = None;
        if self.formula.path && value.is_finite() {
            let mut tracer = PathTracer::default();
            swept.trace(best.map_or(end, |(i, j)| (i + 1, j + 1)), &mut tracer)?;
            path = Some(tracer.cells.into_iter().rev().collect());
        }
        Ok(Filled { value, table: None, best, path })
    }
}

fn not_a_number((row, column): (usize, usize)) -> Error {
    Error::NotANumber { row: row as i64, column: column as i64 }
}
