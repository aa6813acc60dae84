//! Over-relaxation as the textbook has it: one thread, every cell, row by row.

use ndarray::{Array3, ArrayViewMut2, s};

use crate::error::Result;
use crate::grid::stencil::{Field, Layer, Neighbours, Ringed, Sweeper};
use crate::grid::{GridSource, Monitor, Slab, try_zeros, write_slab};
use crate::rules::float::Float;
use crate::rules::sor::SorRule;

pub(crate) struct PlainGrid<'a, T> {
    rule: SorRule<T>,
    shape: Ringed,
    cells: Array3<T>,
    loads: Array3<T>,
    monitor: &'a Monitor,
}

impl<'a, T: Float> PlainGrid<'a, T> {
    pub fn load(rule: SorRule<T>, field: Field<'_, T>, monitor: &'a Monitor) -> Result<Self> {
        let Field { shape, start, loads } = field;
        let load = |source: GridSource<'_, T>| -> Result<_> {
            let whole = Slab::whole(shape.0);
            let mut cells = try_zeros(whole.cells())?;
            write_slab(source.host(), whole, &mut cells, monitor)?;
            Ok(Array3::from_shape_vec(shape.0, cells).expect("the shape gave the length"))
        };
        Ok(Self { rule, shape, cells: load(start)?, loads: load(loads)?, monitor })
    }

    /// The plane and the row of each row of the interior.
    fn rows(&self) -> impl Iterator<Item = (usize, usize)> + use<T> {
        let ([planes, rows, _], first) = (self.shape.interior(), self.shape.first_plane());
        ndarray::indices((planes, rows)).into_iter().map(move |(k, i)| (k + first, i + 1))
    }

    /// A cell's neighbours and its load, within its plane.
    #[inline]
    fn around(&self, [k, i, j]: [usize; 3]) -> (Neighbours<T>, T) {
        let (u, mut load) = (&self.cells, self.loads[[k, i, j]]);
        if self.shape.is_volume() {
            load = self.rule.load_in_plane([k - 1, k, k + 1].map(|plane| u[[plane, i, j]]), load);
        }
        let (north, south, west, east) =
            (u[[k, i - 1, j]], u[[k, i + 1, j]], u[[k, i, j - 1]], u[[k, i, j + 1]]);
        (Neighbours { north, west, centre: u[[k, i, j]], east, south }, load)
    }
}

impl<T: Float> Sweeper<T> for PlainGrid<'_, T> {
    fn sweep(&mut self, count: u64) -> Result<()> {
        let [.., width] = self.shape.interior();
        for _ in 0..count {
            for (k, i) in self.rows() {
                for j in 1..=width {
                    let (around, load) = self.around([k, i, j]);
                    self.cells[[k, i, j]] = match self.rule.is_general {
                        true => self.rule.update::<true, _, _>(around, load),
                        false => self.rule.update::<false, _, _>(around, load),
                    };
                }
                self.monitor.advance(width as u64)?;
            }
        }
        Ok(())
    }

    fn residual(&mut self) -> Result<f64> {
        let [.., width] = self.shape.interior();
        let cells =
            self.rows().flat_map(|(k, i)| (1..=width).map(move |j| [k, i, j])).map(|at| self.around(at));
        Ok(cells.map(|(around, load)| self.rule.residual(around, load).into()).fold(0.0, f64::max))
    }

    fn read(&mut self, layer: Layer, [plane, row]: [usize; 2], mut rows: ArrayViewMut2<'_, T>) -> Result<()> {
        let from = [&self.cells, &self.loads][layer as usize];
        let wanted = s![plane, row..row + rows.nrows(), ..];
        rows.assign(&from.slice(wanted));
        Ok(())
    }
}
