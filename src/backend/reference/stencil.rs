//! Sweeps as the textbook has them: one thread, every cell, row by row.

use std::ops::Range;

use ndarray::{Array2, ArrayViewMut2, s};

use crate::error::Result;
use crate::grid::stencil::{Field, Heading, Neighbours, Residual, RowSource, Stencil, Sweeper};
use crate::grid::{Monitor, try_array};

pub(crate) struct PlainGrid<'a, R: Stencil> {
    rule: R,
    cells: Array2<R::Cell>,
    coefficients: Array2<R::Cell>,
    last_change: u64,
    monitor: &'a Monitor,
}

impl<'a, R: Stencil> PlainGrid<'a, R> {
    pub fn load(rule: R, field: Field<'_, R::Cell>, monitor: &'a Monitor) -> Result<Self> {
        let load = |rows: RowSource<'_, R::Cell>| -> Result<_> {
            let mut array = try_array((field.height + 2, field.width + 2))?;
            for slab in monitor.slabs(array.dim()) {
                slab?.for_each(|i| {
                    rows(i, array.row_mut(i).into_slice().expect("a new array is stored row by row"))
                });
            }
            Ok(array)
        };
        Ok(Self {
            rule,
            cells: load(field.start.rows())?,
            coefficients: load(field.coefficients.rows())?,
            last_change: 0,
            monitor,
        })
    }

    fn interior(&self) -> (usize, usize) {
        (self.cells.nrows() - 2, self.cells.ncols() - 2)
    }

    #[inline]
    fn around(&self, i: usize, j: usize, heading: Heading) -> Neighbours<R::Cell> {
        let cell = |south: isize, east: isize| {
            let i = i.wrapping_add_signed(south * heading.row_step as isize);
            self.cells[[i, j.wrapping_add_signed(east * heading.column_step as isize)]]
        };
        Neighbours {
            north_west: cell(-1, -1),
            north: cell(-1, 0),
            west: cell(0, -1),
            centre: cell(0, 0),
            east: cell(0, 1),
            south: cell(1, 0),
            south_east: cell(1, 1),
        }
    }
}

impl<R: Stencil> Sweeper<R> for PlainGrid<'_, R> {
    fn sweep(&mut self, sweeps: Range<u64>) -> Result<()> {
        let (height, width) = self.interior();
        for sweep in sweeps {
            let heading = Heading::of(sweep, R::TURNS);
            for i in (0..height).map(|place| 1 + heading.row(place, height)) {
                for j in (0..width).map(|place| 1 + heading.column(place, width)) {
                    let cell = self.rule.update(self.around(i, j, heading), self.coefficients[[i, j]]);
                    if std::mem::replace(&mut self.cells[[i, j]], cell) != cell {
                        self.last_change = sweep;
                    }
                }
                self.monitor.advance(width as u64)?;
            }
        }
        Ok(())
    }

    fn last_change(&mut self) -> Result<u64> {
        Ok(self.last_change)
    }

    fn residual(&mut self) -> Result<f64>
    where
        R: Residual,
    {
        let ((height, width), heading) = (self.interior(), Heading::of(1, R::TURNS));
        let residual = |i, j| R::residual(self.around(i, j, heading), self.coefficients[[i, j]]);
        Ok((1..=height).flat_map(|i| (1..=width).map(move |j| residual(i, j))).fold(0.0, f64::max))
    }

    fn read(&mut self, first_row: usize, mut slab: ArrayViewMut2<'_, R::Cell>) -> Result<()> {
        let rows = first_row..first_row + slab.nrows();
        slab.assign(&self.cells.slice(s![rows, ..]));
        Ok(())
    }
}
