//! A grid in tiles. Each tile's halo is brought up to date before it is walked.

use std::sync::OnceLock;

use ndarray::ArrayViewMut2;
use parking_lot::RwLock;
use rayon::prelude::*;

use super::layout::{TileLayout, Tiles};
use super::tile::StencilTile;
use super::walker::SorWalker;
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::rules::floats::CpuFloat;
use crate::backend::cpu::schedule::chain::{Aborted, Chain, Link};
use crate::backend::cpu::schedule::sync::run_workers;
use crate::error::Result;
use crate::grid::stencil::{Field, Layer, Ringed, Sweeper, Visit, visits};
use crate::grid::{Monitor, place_of, try_collect};
use crate::rules::sor::SorRule;

/// The strips between the first of these and the last should fit in the last-level cache.
const SWEEPS_IN_FLIGHT: u64 = 8;
/// Fewer cells than this do not pay for waking a thread.
const CELLS_PER_WORKER: usize = 1 << 15;

pub(crate) struct TiledGrid<'a, T> {
    walker: Box<dyn SorWalker<T>>,
    layout: TileLayout,
    cells: Tiles<T>,
    loads: Tiles<T>,
    monitor: &'a Monitor,
}

impl<'a, T: CpuFloat> TiledGrid<'a, T> {
    pub fn load(cpu: &Cpu, rule: SorRule<T>, field: Field<'_, T>, monitor: &'a Monitor) -> Result<Self> {
        let walker = T::sor_walker(rule, cpu);
        let layout = TileLayout::new(field.shape, walker.shape(field.shape.interior()[2]));
        let (cells, loads) =
            (layout.load(field.start.host(), monitor)?, layout.load(field.loads.host(), monitor)?);
        Ok(Self { walker, layout, cells, loads, monitor })
    }

    /// What [`Self::load`] will take.
    pub fn bytes(cpu: &Cpu, rule: SorRule<T>, shape: Ringed) -> usize {
        let tile = T::sor_walker(rule, cpu).shape(shape.interior()[2]);
        TileLayout::new(shape, tile).cells().saturating_mul(2 * size_of::<T>())
    }

    fn share(&mut self) -> Result<SharedGrid<'_, T>> {
        Ok(SharedGrid {
            walker: &*self.walker,
            layout: self.layout,
            tiles: try_collect(self.cells.cells_mut().chunks_mut(self.layout.tile.len()).map(RwLock::new))?,
            loads: self.loads.cells(),
        })
    }
}

pub(crate) fn stencil_workers(cells: usize) -> usize {
    (cells / CELLS_PER_WORKER).clamp(1, rayon::current_num_threads())
}

impl<T: CpuFloat> Sweeper<T> for TiledGrid<'_, T> {
    fn sweep(&mut self, count: u64) -> Result<()> {
        let (TileLayout { shape, strips, tiles, .. }, monitor) = (self.layout, self.monitor);
        let (grid, mut failure) = (self.share()?, OnceLock::new());
        for done in (0..count).step_by(SWEEPS_IN_FLIGHT as usize) {
            let visits = visits(SWEEPS_IN_FLIGHT.min(count - done) as usize, shape.interior()[0], strips);
            let chain = Chain::with_a_counter_each(visits.len(), tiles);
            run_workers(stencil_workers(shape.cells() as usize).min(visits.len()), &|| {
                let mut sums = Vec::new();
                chain.work(|link| {
                    let cells = grid.visit(visits[link.strip], link, &mut sums)?;
                    monitor.advance(cells).map_err(|error| {
                        failure.get_or_init(|| error);
                        Aborted
                    })
                });
            });
            failure.take().map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    fn residual(&mut self) -> Result<f64> {
        let (monitor, grid) = (self.monitor, self.share()?);
        let TileLayout { shape, strips, tiles, tile } = grid.layout;
        let counts = [shape.interior()[0], strips, tiles];
        monitor.slabs((counts.iter().product(), tile.len())).try_fold(0.0, |largest, indices| {
            let indices = indices?.into_par_iter().with_min_len(CELLS_PER_WORKER.div_ceil(tile.len()));
            Ok(indices.map(|index| grid.residual(place_of(index, counts))).reduce(|| largest, f64::max))
        })
    }

    fn read(
        &mut self,
        layer: Layer,
        [plane, first]: [usize; 2],
        mut rows: ArrayViewMut2<'_, T>,
    ) -> Result<()> {
        let (layout, tiles, width) = (self.layout, [&self.cells, &self.loads][layer as usize], rows.ncols());
        let rows = rows.as_slice_mut().expect("rows follow each other").par_chunks_mut(width);
        (rows.enumerate().with_min_len(CELLS_PER_WORKER.div_ceil(width)))
            .for_each(|(i, row)| layout.read(tiles, [plane, first + i], row));
        Ok(())
    }
}

/// What the workers share. A tile is named by its plane in the interior, its strip and its place in that.
struct SharedGrid<'a, T> {
    walker: &'a dyn SorWalker<T>,
    layout: TileLayout,
    /// The chain keeps a tile's writer apart from its readers, so nobody ever waits for these locks.
    tiles: Vec<RwLock<&'a mut [T]>>,
    loads: &'a [T],
}

impl<T: CpuFloat> SharedGrid<'_, T> {
    /// Returns the number of cells in the strip.
    fn visit(&self, visit: Visit, link: &Link<'_>, sums: &mut Vec<T>) -> Result<u64, Aborted> {
        let (Visit { plane, strip, .. }, TileLayout { tiles, shape, .. }) = (visit, self.layout);
        for place in 0..tiles {
            link.await_ticket(visit.above, place)?;
            link.await_ticket(visit.before, place)?;
            link.await_ticket(visit.earlier, (place + 1).min(tiles - 1))?;
            let at = [plane, strip, place];
            self.walker.walk(self.ready(&mut self.tiles[self.layout.index(at)].write(), at, sums));
            link.publish(place);
        }
        Ok((self.layout.extent((strip, 0)).0 * shape.interior()[2]) as u64)
    }

    /// The tile that holds `cells`, with a fresh halo. In a volume its loads are written to `sums`.
    fn ready<'t>(&'t self, cells: &'t mut [T], at: [usize; 3], sums: &'t mut Vec<T>) -> StencilTile<'t, T> {
        let (TileLayout { tile: shape, strips, tiles, .. }, index) = (self.layout, self.layout.index(at));
        for way in [(-1, 0), (1, 0), (0, -1), (0, 1)] {
            if let Some(neighbour) = self.layout.beside(at, way) {
                shape.refresh(cells, way, &self.tiles[neighbour].read());
            }
        }
        let mut loads = &self.loads[index * shape.len()..][..shape.len()];
        if self.layout.shape.is_volume() {
            let [before, after] =
                [index - strips * tiles, index + strips * tiles].map(|tile| self.tiles[tile].read());
            sums.resize(shape.len(), T::zero());
            self.walker.load_in_plane([&before, cells, &after], loads, sums);
            loads = sums;
        }
        StencilTile { shape, cells, loads, extent: self.layout.extent((at[1], at[2])) }
    }

    /// Other threads may be reading the tile, so this works on a copy.
    fn residual(&self, at: [usize; 3]) -> f64 {
        let cells = &mut self.tiles[self.layout.index(at)].read().to_vec();
        self.walker.residual(self.ready(cells, at, &mut Vec::new()))
    }
}
