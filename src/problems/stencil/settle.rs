//! What travel times and reconstruction share: running a stack's rounds, and handing its tables over.

use ndarray::{Array, Array2, ArrayView2, Dimension, Ix2};

use crate::error::Result;
use crate::grid::front::{Front, Round, Spread, Spreader, Tiles};
use crate::grid::{TableSink, try_zeros};
use crate::runtime::SolveContext;

/// A guess, for the first reports of progress.
const USUAL_SWEEPS: u64 = 2;
const SLAB_BYTES: usize = 8 << 20;

/// The answer to an [`Eikonal`](crate::Eikonal) or a [`Reconstruct`](crate::Reconstruct).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settled<T, D: Dimension = Ix2> {
    /// The table, in the input's shape, if it was asked for.
    pub table: Option<Array<T, D>>,
    /// The work, in passes over the grid: the visits to tiles over the number of tiles, rounded up. Of several solves, it
    /// is the longest one's.
    pub sweeps: u64,
    /// False only if a limit on the sweeps stopped the run first.
    pub converged: bool,
    /// The time at each [receiver](crate::Eikonal::receivers), with a row for each table.
    pub times: Array2<T>,
    /// If they were asked for, the ray to each of those, row by row. It has a position in each row, from the source to the
    /// receiver, and none if that is not reached.
    pub rays: Vec<Array2<f64>>,
}

/// How some solves went.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    sweeps: u64,
    converged: bool,
    /// In all visits.
    cells: u64,
}

impl Effort {
    pub const NONE: Self = Self { sweeps: 0, converged: true, cells: 0 };

    /// That of solves which ran side by side, each of which went on from this one.
    pub fn joined(self, others: impl IntoIterator<Item = Self>) -> Self {
        others.into_iter().fold(self, |all, one| Self {
            sweeps: all.sweeps.max(one.sweeps),
            converged: all.converged && one.converged,
            cells: all.cells + (one.cells - self.cells),
        })
    }

    /// Ends a call.
    pub fn into_answer<T: Clone, D: Dimension>(
        self,
        context: &SolveContext<'_>,
        table: Option<Array<T, D>>,
    ) -> Result<Settled<T, D>> {
        context.monitor().conclude()?;
        context.recount(self.cells);
        let times = Array2::from_shape_vec((1, 0), Vec::new()).expect("no cells");
        Ok(Settled { table, sweeps: self.sweeps, converged: self.converged, times, rays: Vec::new() })
    }
}

/// Runs rounds until the `fronts`, one for each grid, have settled or had their `limit` of sweeps. Adds that to the
/// `effort` so far. So many solves of a grid are `planned` in all.
pub(super) fn settle<R: Spread>(
    context: &SolveContext<'_>,
    (stack, tiles): (&mut dyn Spreader<R>, &Tiles),
    mut fronts: Vec<Front<'_>>,
    (limit, planned): (u64, usize),
    mut effort: Effort,
) -> Result<Effort> {
    let (count, mut round) = (tiles.count() as u64, Round::default());
    let usual = (tiles.cells() as u64).saturating_mul(planned as u64 * USUAL_SWEEPS);
    loop {
        round.clear();
        fronts.iter_mut().for_each(|front| front.advance(&mut round, limit.saturating_mul(count)));
        if round.visits.is_empty() {
            break;
        }
        effort.cells += round.cells;
        context.monitor().expect(usual.max(effort.cells + effort.cells / 4));
        let urgencies = stack.visit(&round)?;
        for (&visit, urgencies) in round.visits.iter().zip(urgencies.chunks(tiles.sides.len())) {
            fronts[visit.grid].learn(visit, urgencies);
        }
    }
    for front in fronts {
        effort.sweeps = effort.sweeps.max(front.visits.div_ceil(count));
        effort.converged &= front.has_settled();
    }
    Ok(effort)
}

/// Passes a stack to `sink`, slab by slab. The rows of all its planes and grids follow each other.
pub(super) fn hand_over<R: Spread>(
    context: &SolveContext<'_>,
    stack: &mut dyn Spreader<R>,
    (rows, columns): (usize, usize),
    sink: TableSink<'_, R::Cell>,
) -> Result<()> {
    if let Some(cells) = stack.on_gpu() {
        return context.deliver(|| sink(cells.into()));
    }
    let slab_rows = (SLAB_BYTES / size_of::<R::Cell>() / columns).clamp(1, rows);
    let mut buffer = try_zeros(slab_rows * columns)?;
    for first in (0..rows).step_by(slab_rows) {
        let shape = (slab_rows.min(rows - first), columns);
        stack.read(first * columns, &mut buffer[..shape.0 * columns])?;
        context.monitor().advance(0)?;
        context.deliver(|| sink(ArrayView2::from_shape(shape, &buffer).expect("the slab fits").into()))?;
    }
    Ok(())
}
