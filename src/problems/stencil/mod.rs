//! Problems that sweep a grid in place, again and again.

mod eikonal;
mod reconstruct;
mod sor;

use ndarray::{Array2, ArrayViewMut1, aview_mut1, s};

pub(crate) use self::eikonal::Arrive;
pub use self::eikonal::Eikonal;
pub use self::reconstruct::{Connectivity, Reconstruct};
pub(crate) use self::reconstruct::{Keyed, Spread};
pub(crate) use self::sor::Relax;
pub use self::sor::{Relaxed, Sor};
use crate::backend::StencilRule;
use crate::grid::stencil::{Field, Stencil, Sweeper};
use crate::grid::{TableSink, try_array};
use crate::solver::Call;
use crate::{Error, Result, Solver};

/// Sweeps in a row that must change nothing. Two of them look along both diagonals.
const QUIET_SWEEPS: u64 = 2;
/// Sweeps between two looks at whether that has happened.
const ROUND: u64 = 4;
/// A guess, for choosing a back end and for the first reports of progress.
const USUAL_SWEEPS: u64 = 32;
const BAND_BYTES: usize = 8 << 20;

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
fn settle<R: StencilRule, T>(
    call: &Call<'_>,
    rule: R,
    field: Field<'_, R::Cell>,
    limit: u64,
    mut sink: Option<TableSink<'_, R::Cell>>,
) -> Result<Settled<T>> {
    let (sweeps, converged) = call.on_grid(rule, field, USUAL_SWEEPS.min(limit), &mut |grid| {
        let (mut done, mut needed) = (0, QUIET_SWEEPS);
        while done < needed.min(limit) {
            call.monitor().expect(field.cells().saturating_mul(USUAL_SWEEPS.max(done + done / 2).min(limit)));
            let next = limit.min(done + ROUND);
            grid.sweep(done + 1..next + 1)?;
            (done, needed) = (next, grid.last_change()? + QUIET_SWEEPS);
        }
        call.monitor().conclude()?;
        sink.as_mut().map(|sink| hand_over(call, grid, field, 1, sink)).transpose()?;
        Ok((needed.min(limit), needed <= limit))
    })?;
    call.recount(field.cells() * sweeps);
    Ok(Settled { table: None, sweeps, converged })
}

/// Passes the grid to `sink` band by band, less a `margin` of 0 or 1 for its ring.
fn hand_over<R: Stencil>(
    call: &Call<'_>,
    grid: &mut dyn Sweeper<R>,
    field: Field<'_, R::Cell>,
    margin: usize,
    sink: TableSink<'_, R::Cell>,
) -> Result<()> {
    let (rows, columns) = (margin..field.height + 2 - margin, field.width + 2);
    let band_rows = (BAND_BYTES / size_of::<R::Cell>() / columns).clamp(1, rows.len());
    let mut buffer = try_array((band_rows, columns))?;
    for first_row in rows.clone().step_by(band_rows) {
        let mut band = buffer.slice_mut(s![..band_rows.min(rows.end - first_row), ..]);
        grid.read(first_row, band.view_mut())?;
        call.monitor().advance(0)?;
        call.deliver(|| sink(band.slice(s![.., margin..columns - margin])))?;
    }
    Ok(())
}

/// Every sweep goes over all of the cells and their coefficients, so no budget can make them take turns.
fn note_size<Cell>(solver: &Solver, cells: usize) {
    solver.note_need("a stencil's grid", cells.saturating_mul(2 * size_of::<Cell>()));
}

/// The rows of a grid whose ring is all `wall`. `inside` is given those of the interior, counted from 0.
fn walled<T: Copy + Sync>(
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

/// Bounds that keep a spacing's square, and its inverse, finite in `f64`.
fn refuse_spacing(spacing: f64) -> Result<()> {
    match spacing {
        1e-150..=1e150 => Ok(()),
        _ => Err(Error::invalid(format!(
            "a spacing must be positive, from 1e-150 to 1e150, and {spacing:?} is not"
        ))),
    }
}

/// The nearest `T`, which may be infinite.
fn nearest<T: crate::Real>(value: f64) -> T {
    T::from(value).expect("floats convert to each other")
}
