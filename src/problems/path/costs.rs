//! The steps from cost matrices to their routes, on the host's arrays and on a GPU's.

use ndarray::{ArrayView2, Ix3};

use crate::backend::gpu::{FoundPath, PathList, cheapest_paths};
use crate::error::{Error, Result};
use crate::grid::{Allowed, Band, Input, Rect};
use crate::problems::input::validate_values;
use crate::problems::number::Real;
use crate::problems::route::{Request, Route, beyond_precision};
use crate::problems::table::TableOutput;
use crate::rules::formula::rule::{FormulaRule, with_slots};
use crate::rules::formula::tree::Variable;
use crate::rules::formula::values::Values;
use crate::rules::min_plus::MinPlus;
use crate::rules::steps::Steps;
use crate::runtime::{Held, SolveContext};

pub(super) const INPUT: &str = "the cost matrix";

/// No sum of costs within this size overflows. The 2 leaves room for rounding.
fn safe_size<T: Real>(grid: &Rect) -> T {
    T::max_value() / T::from(2 * (grid.height() + grid.width())).expect("floats hold any count")
}

/// A sum that reached -inf would make NaN at a forbidden cell.
fn allowed<T: Real>(grid: &Rect) -> Allowed {
    Allowed { least: -safe_size::<T>(grid).into(), ..Allowed::NUMBERS }
}

/// Evaluates `$body` with `$rule` as the recurrence over a matrix of costs. That is on the host, unless the steps are a
/// typed rule.
macro_rules! with_rule {
    ($request:expr, $cost:expr, $rule:ident => $body:expr) => {{
        let band = $request.band(&$cost.grid())?;
        match &$request.code(Variable::Grid(0)) {
            None => {
                let $rule = &MinPlus { cost: $cost.host(), band };
                $body
            }
            Some(code) => with_slots!(code.states(), [1, 2], SLOTS => {
                let $rule = &FormulaRule::<_, SLOTS> { code, values: &Values { grids: vec![$cost], ..Values::default() }, band };
                $body
            }),
        }
    }};
}

/// Whether [`solve_on_gpu`] serves the call.
pub(super) fn suits_one_launch(context: &SolveContext<'_>, request: Request) -> bool {
    context.is_resident() && request.steps == Steps::Symmetric1
}

/// A traceback runs on the host, and reads the costs there.
pub(super) fn solve_alone<T: Real>(
    context: &SolveContext<'_>,
    request: Request,
    cost: Input<'_, T>,
    output: TableOutput<'_, '_, T>,
) -> Result<Route<T>> {
    let grid = cost.grid();
    validate_values(context, INPUT, cost, allowed::<T>(&grid))?;
    let held = if request.is_traced() { Held::Host(context.to_host(cost)?) } else { cost.into() };
    let route = with_rule!(request, held.view(), rule => request.solve(context, rule, &grid, false, output)?);
    if route.value.is_infinite() {
        validate_no_path(context, request, context.to_host(held.view())?.view())?;
    }
    Ok(route)
}

/// Tells a matrix that has no path from one whose paths all overflow.
fn validate_no_path<T: Real>(
    context: &SolveContext<'_>,
    request: Request,
    cost: ArrayView2<'_, T>,
) -> Result<()> {
    let grid = Rect::whole(cost.nrows(), cost.ncols());
    let safe = safe_size(&grid);
    if cost.iter().any(|&cost| cost.is_finite() && cost > safe) {
        let open = cost.mapv(|cost| if cost.is_finite() { T::zero() } else { cost });
        if with_rule!(request, Input::from(open.view()), rule => request.value(context, rule, &grid)?)
            .is_finite()
        {
            return Err(beyond_precision::<T>("the cost of the cheapest path overflows", "down"));
        }
    }
    Ok(())
}

/// Solves a part of each matrix in one launch. `blame` adds to an error the index of the matrix at fault.
pub(super) fn solve_on_gpu<T: Real>(
    context: &SolveContext<'_>,
    request: Request,
    costs: Input<'_, T, Ix3>,
    grids: &[(Rect, Option<Band>)],
    output: &mut TableOutput<'_, '_, T>,
    blame: impl Fn(usize, Error) -> Error,
) -> Result<Vec<Route<T>>> {
    let costs = context.to_gpu(costs)?;
    let strictest = allowed::<T>(&costs.view().item(0).grid());
    let list = PathList {
        costs: costs.gpu(),
        grids,
        has_free_ends: request.subsequence,
        traces: request.is_traced(),
        least: strictest.least,
    };
    let found = output.fill_on_gpu(|table| {
        let tables = table.map(|table| table.stacked(grids.len()));
        context.on_gpu(|queue| cheapest_paths(queue, &list, tables.as_ref(), context.monitor()))
    })?;

    // The launch has checked only the cells in the bands, and only tells which matrices need a closer look.
    let has_bands = grids.iter().any(|(_, band)| band.is_some());
    let is_doubtful = has_bands && context.summarise(list.costs, strictest)?.first_refused.is_some();
    let has_no_path = found.iter().any(|path| path.value.is_infinite());
    let safe = -strictest.least;
    let may_overflow = has_no_path && context.summarise(list.costs, Allowed::NUMBERS)?.span.1 > safe;
    let route = |FoundPath { value, mut cells, is_refused }: FoundPath<T>, cost: Input<'_, T>| {
        if is_refused || is_doubtful {
            validate_values(context, INPUT, cost, allowed::<T>(&cost.grid()))?;
        }
        if value.is_infinite() && may_overflow {
            validate_no_path(context, request, context.to_host(cost)?.view())?;
        }
        if !request.is_traced() {
            cells = vec![(0, 0), (cost.nrows() - 1, cost.ncols() - 1)];
        }
        Ok(request.route(value, cells, None))
    };
    (found.into_iter().zip(grids).enumerate())
        .map(|(k, (found, (grid, _)))| {
            route(found, costs.view().item(k).part(grid)).map_err(|error| blame(k, error))
        })
        .collect()
}
