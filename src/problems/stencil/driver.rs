//! What the stencils share: loading a grid, sweeping it to a fixed point, and handing it over.

use bytemuck::Pod;
use ndarray::{Array2, ArrayViewMut1, aview_mut1, s};

use crate::error::{Error, Result};
use crate::grid::stencil::{Field, Stencil, Sweeper};
use crate::grid::{Element, GpuViewMut, Rect, TableSink, try_array};
use crate::runtime::{SolveContext, StencilRule};

/// Sweeps in a row that must change nothing. Two of them look along both diagonals.
const QUIET_SWEEPS: u64 = 2;
/// Sweeps between two looks at whether that has happened.
const ROUND: u64 = 4;
/// A guess, for choosing a back end and for the first reports of progress.
const USUAL_SWEEPS: u64 = 32;
const SLAB_BYTES: usize = 8 << 20;

/// The answer to an [`Eikonal`] or a [`Reconstruct`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settled<T> {
    /// The table, in the input's shape, if it was asked for.
    pub table: Option<Array2<T>>,
    /// The passes over the grid, each from one corner. If it has converged, the last two changed nothing.
    pub sweeps: u64,
    /// False only if a limit on the sweeps stopped the run first.
    pub converged: bool,
}

/// Sweeps from the four corners in turn until nothing changes, or `limit` times, and passes the interior to `sink`.
pub(super) fn settle<R: StencilRule, T>(
    context: &SolveContext<'_>,
    rule: R,
    field: Field<'_, R::Cell>,
    limit: u64,
    mut sink: Option<TableSink<'_, R::Cell>>,
) -> Result<Settled<T>> {
    let (sweeps, converged) = context.with_stencil(rule, field, USUAL_SWEEPS.min(limit), &mut |grid| {
        let (mut done, mut needed) = (0, QUIET_SWEEPS);
        while done < needed.min(limit) {
            context
                .monitor()
                .expect(field.cells().saturating_mul(USUAL_SWEEPS.max(done + done / 2).min(limit)));
            let next = limit.min(done + ROUND);
            grid.sweep(done + 1..next + 1)?;
            (done, needed) = (next, grid.last_change()? + QUIET_SWEEPS);
        }
        context.monitor().conclude()?;
        sink.as_mut().map(|sink| hand_over(context, grid, field, 1, sink)).transpose()?;
        Ok((needed.min(limit), needed <= limit))
    })?;
    context.recount(field.cells() * sweeps);
    Ok(Settled { table: None, sweeps, converged })
}

/// Passes the grid to `sink` slab by slab, less a `margin` of 0 or 1 for its ring.
pub(super) fn hand_over<R: Stencil>(
    context: &SolveContext<'_>,
    grid: &mut dyn Sweeper<R>,
    field: Field<'_, R::Cell>,
    margin: usize,
    sink: TableSink<'_, R::Cell>,
) -> Result<()> {
    let (rows, columns) = (margin..field.height + 2 - margin, field.width + 2);
    if let Some(cells) = grid.on_gpu() {
        return context
            .deliver(|| sink(cells.part(&Rect { rows, columns: margin..columns - margin }).into()));
    }
    let slab_rows = (SLAB_BYTES / size_of::<R::Cell>() / columns).clamp(1, rows.len());
    let mut buffer = try_array((slab_rows, columns))?;
    for first_row in rows.clone().step_by(slab_rows) {
        let mut slab = buffer.slice_mut(s![..slab_rows.min(rows.end - first_row), ..]);
        grid.read(first_row, slab.view_mut())?;
        context.monitor().advance(0)?;
        context.deliver(|| sink(slab.slice(s![.., margin..columns - margin]).into()))?;
    }
    Ok(())
}

/// The rows of a grid whose ring is all `wall`. `inside` is given those of the interior, counted from 0.
pub(super) fn walled<T: Copy + Sync>(
    height: usize,
    wall: T,
    inside: impl Fn(usize, ArrayViewMut1<'_, T>) + Sync,
) -> impl Fn(usize, &mut [T]) + Sync {
    move |i, row| match row {
        [first, cells @ .., last] if (1..=height).contains(&i) => {
            (*first, *last) = (wall, wall);
            inside(i - 1, aview_mut1(cells));
        }
        _ => row.fill(wall),
    }
}

/// The same on a GPU: fills a whole grid with `wall`, and gives its interior.
pub(super) fn walled_on_gpu<'a, T: Element + Pod>(
    context: &SolveContext<'_>,
    grid: &'a GpuViewMut<'_, T>,
    wall: T,
) -> Result<GpuViewMut<'a, T>> {
    context.fill(grid, wall)?;
    let shape = grid.view().raw_dim();
    Ok(grid.part(&Rect { rows: 1..shape[0] - 1, columns: 1..shape[1] - 1 }))
}

/// Bounds that keep a spacing's square, and its inverse, finite in `f64`.
pub(super) fn validate_spacing(spacing: f64) -> Result<()> {
    match spacing {
        1e-150..=1e150 => Ok(()),
        _ => Err(Error::invalid(format!(
            "a spacing must be positive, from 1e-150 to 1e150, and {spacing:?} is not"
        ))),
    }
}
