//! A recurrence written in Rust, over the user's own type of cell.

use std::fmt;

use ndarray::Array2;

use super::formula::Filled;
use super::solver::{Problem, Solve, Solver};
use super::table::Receiver;
use crate::error::{Error, Result};
use crate::grid::{Around, ComputedBorders, Input, Rect, TableSink, try_reserve};

/// A table whose cells come from a closure. They may be of any type: tuples, enums or big integers.
///
/// It runs on the CPU's chain of threads, one cell at a time on each. [`Backend::Gpu`](crate::Backend::Gpu) refuses
/// it, since only a [`Formula`](crate::Formula) can be compiled for a GPU. A panic in a closure stops the threads and reaches the caller.
/// The closures must not wait on rayon, whose threads may all be waiting for them.
///
/// ```
/// use wavetile::{Around, Backend, Custom, Solver};
///
/// // The ways from the first cell to each other one, moving south or east: too many for a float to count.
/// let border = |i, j| u128::from((i, j) == (-1, 0));
/// let ways = Custom::new((61, 61), border, |_, _, around: Around<&u128>| around.north + around.west);
/// assert_eq!(Solver::new(Backend::Auto)?.solve(&ways)?.value, 96614908840363322603893139521372656);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Custom<B, F> {
    shape: (usize, usize),
    border: B,
    cell: F,
    table: bool,
}

impl<B, F> Custom<B, F> {
    /// `shape` is rows by columns. `border(i, j)` gives the cells at `i = -1` or `j = -1`, and `cell(i, j, around)` all
    /// the others, once each. Asks for the last cell alone, which takes memory linear in the sides.
    pub fn new<C>(shape: (usize, usize), border: B, cell: F) -> Self
    where
        B: Fn(isize, isize) -> C,
        F: Fn(usize, usize, Around<&C>) -> C,
    {
        Self { shape, border, cell, table: false }
    }

    /// Asks for the whole table too.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }
}

impl<B, F> fmt::Debug for Custom<B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Custom")
            .field("shape", &self.shape)
            .field("table", &self.table)
            .finish_non_exhaustive()
    }
}

impl<C, B, F> Problem for Custom<B, F>
where
    C: Clone + Send + Sync,
    B: Fn(isize, isize) -> C + Sync,
    F: Fn(usize, usize, Around<&C>) -> C + Sync,
{
    type Cell = C;
    type Solution = Filled<C>;
}

impl<C, B, F> Solve<C, Filled<C>> for Custom<B, F>
where
    C: Clone + Send + Sync,
    B: Fn(isize, isize) -> C + Sync,
    F: Fn(usize, usize, Around<&C>) -> C + Sync,
{
    fn solve_with(&self, solver: &Solver, mut receiver: Receiver<'_, C>) -> Result<Filled<C>> {
        let (height, width) = self.shape;
        if height == 0 || width == 0 {
            return Err(Error::invalid(format!(
                "the table is empty: it has {height} rows and {width} columns"
            )));
        }
        let rect = Rect::whole(height, width);
        solver.run_on([receiver.stream()], rect.cells(), |context| {
            let mut whole = self.table.then(|| try_reserve(height.saturating_mul(width))).transpose()?;
            let wanted = self.table || receiver.is_somebody();
            let mut receive = |rows: Input<'_, C>| {
                let rows = rows.host();
                whole.iter_mut().for_each(|whole: &mut Vec<C>| whole.extend(rows.iter().cloned()));
                match &mut receiver {
                    Receiver::Closure(receive) => context.deliver(|| receive(rows)),
                    _ => Ok(()),
                }
            };
            let sink = wanted.then_some(&mut receive as TableSink<'_, C>);
            let value = context.fill_by_closure(&self.cell, &rect, &ComputedBorders(&self.border), sink)?;
            let table =
                whole.map(|cells| Array2::from_shape_vec(self.shape, cells).expect("every row arrived"));
            Ok(Filled { value, table, best: None, path: None })
        })
    }
}
