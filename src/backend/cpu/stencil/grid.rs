//! A stencil's grid in tiles. Each tile's halo is brought up to date before it is walked.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::ArrayViewMut2;
use parking_lot::RwLock;
use rayon::prelude::*;

use super::layout::{TileLayout, Tiles};
use super::rules::CpuStencil;
use super::tile::StencilTile;
use super::walker::StencilWalker;
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::chain::{Aborted, Chain, Link};
use crate::backend::cpu::schedule::sync::run_workers;
use crate::error::Result;
use crate::grid::stencil::{Field, Heading, Stencil, Sweeper, Visit, visits};
use crate::grid::{Monitor, try_collect};

/// The strips between the first of these and the last should fit in the last-level cache.
const SWEEPS_IN_FLIGHT: u64 = 8;
/// Fewer cells than this do not pay for waking a thread.
const CELLS_PER_WORKER: usize = 1 << 15;

pub(crate) struct TiledGrid<'a, R: Stencil> {
    walker: Box<dyn StencilWalker<R::Cell>>,
    layout: TileLayout,
    cells: Tiles<R::Cell>,
    coefficients: Tiles<R::Cell>,
    /// For each tile, the last sweep that changed it. The chain orders every access.
    stamps: Vec<AtomicU32>,
    monitor: &'a Monitor,
}

impl<'a, R: CpuStencil> TiledGrid<'a, R> {
    pub fn load(cpu: &Cpu, rule: R, field: Field<'_, R::Cell>, monitor: &'a Monitor) -> Result<Self> {
        let Field { height, width, .. } = field;
        let walker = rule.walker(cpu);
        let layout = TileLayout::new(height, width, walker.shape(width));
        Ok(Self {
            walker,
            layout,
            cells: layout.load(field.start.rows(), monitor)?,
            coefficients: layout.load(field.coefficients.rows(), monitor)?,
            stamps: try_collect((0..layout.strips * layout.tiles).map(|_| AtomicU32::new(0)))?,
            monitor,
        })
    }

    fn share(&mut self) -> Result<SharedGrid<'_, R>> {
        Ok(SharedGrid {
            walker: &*self.walker,
            layout: self.layout,
            tiles: try_collect(self.cells.cells_mut().chunks_mut(self.layout.tile.len()).map(RwLock::new))?,
            coefficients: self.coefficients.cells(),
            stamps: &self.stamps,
        })
    }
}

pub(crate) fn stencil_workers(cells: usize) -> usize {
    (cells / CELLS_PER_WORKER).clamp(1, rayon::current_num_threads())
}

impl<R: CpuStencil> Sweeper<R> for TiledGrid<'_, R> {
    fn sweep(&mut self, sweeps: Range<u64>) -> Result<()> {
        let (TileLayout { height, width, strips, tiles, .. }, monitor) = (self.layout, self.monitor);
        let (grid, mut failure) = (self.share()?, OnceLock::new());
        for first in sweeps.clone().step_by(SWEEPS_IN_FLIGHT as usize) {
            let visits = visits(first..sweeps.end.min(first + SWEEPS_IN_FLIGHT), strips, R::TURNS);
            let chain = Chain::with_a_counter_each(visits.len(), tiles);
            run_workers(stencil_workers(height * width).min(visits.len()), &|| {
                chain.work(|link| {
                    let cells = grid.visit(visits[link.strip], link)?;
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

    fn last_change(&mut self) -> Result<u64> {
        Ok(self.stamps.iter().map(|stamp| stamp.load(Relaxed)).max().unwrap_or(0).into())
    }

    fn residual(&mut self) -> Result<f64> {
        let (monitor, grid) = (self.monitor, self.share()?);
        let TileLayout { strips, tiles, tile, .. } = grid.layout;
        monitor.slabs((strips * tiles, tile.len())).try_fold(0.0, |largest, indices| {
            let indices = indices?.into_par_iter().with_min_len(CELLS_PER_WORKER.div_ceil(tile.len()));
            Ok(indices
                .map(|index| grid.residual((index / tiles, index % tiles)))
                .reduce(|| largest, f64::max))
        })
    }

    fn read(&mut self, first_row: usize, mut slab: ArrayViewMut2<'_, R::Cell>) -> Result<()> {
        let (layout, cells, width) = (self.layout, &self.cells, slab.ncols());
        let rows = slab.as_slice_mut().expect("a slab is stored row by row").par_chunks_mut(width);
        (rows.enumerate().with_min_len(CELLS_PER_WORKER.div_ceil(width)))
            .for_each(|(i, row)| layout.read(cells, first_row + i, row));
        Ok(())
    }
}

/// What the workers share.
struct SharedGrid<'a, R: Stencil> {
    walker: &'a dyn StencilWalker<R::Cell>,
    layout: TileLayout,
    /// The chain keeps a tile's writer apart from its readers, so nobody ever waits for these locks.
    tiles: Vec<RwLock<&'a mut [R::Cell]>>,
    coefficients: &'a [R::Cell],
    stamps: &'a [AtomicU32],
}

impl<R: Stencil> SharedGrid<'_, R> {
    /// Returns the number of cells in the strip.
    fn visit(&self, visit: Visit, link: &Link<'_>) -> Result<u64, Aborted> {
        let (Visit { sweep, strip, heading, .. }, TileLayout { tiles, width, .. }) = (visit, self.layout);
        for step in 0..tiles {
            link.await_ticket(visit.above, step)?;
            link.await_ticket(visit.earlier, (step + if R::TURNS { tiles } else { 1 }).min(tiles - 1))?;
            let at = (strip, heading.column(step, tiles));
            let index = strip * tiles + at.1;
            let is_recent = |index: usize| self.stamps[index].load(Relaxed) + R::MEMORY >= sweep;
            if !R::TURNS
                || is_recent(index)
                || self.neighbours(at, heading).any(|(_, index)| is_recent(index))
            {
                let mut cells = self.tiles[index].write();
                if self.walker.walk(self.with_fresh_halo(&mut cells, at, heading)) {
                    self.stamps[index].store(sweep, Relaxed);
                }
            }
            link.publish(step);
        }
        Ok((self.layout.extent((strip, 0)).0 * width) as u64)
    }

    /// The tiles that a walk reads: which way each lies, and its index.
    fn neighbours(
        &self,
        at: (usize, usize),
        heading: Heading,
    ) -> impl Iterator<Item = ((isize, isize), usize)> {
        let (down, right) = (heading.row_step as isize, heading.column_step as isize);
        let ways = [(-1, 0), (1, 0), (0, -1), (0, 1), (down, right), (-down, -right)];
        let ways = ways.into_iter().take(if R::DIAGONAL { 6 } else { 4 });
        ways.filter_map(move |way| Some((way, self.layout.beside(at, way)?)))
    }

    /// The tile `at` a strip and a place, which holds `cells`, ready to be walked.
    fn with_fresh_halo<'t>(
        &'t self,
        cells: &'t mut [R::Cell],
        at: (usize, usize),
        heading: Heading,
    ) -> StencilTile<'t, R::Cell> {
        let TileLayout { tile: shape, tiles, .. } = self.layout;
        for (way, index) in self.neighbours(at, heading) {
            shape.refresh(cells, way, &self.tiles[index].read());
        }
        let coefficients = &self.coefficients[(at.0 * tiles + at.1) * shape.len()..][..shape.len()];
        StencilTile { shape, cells, coefficients, extent: self.layout.extent(at), heading }
    }

    /// Other threads may be reading the tile, so this works on a copy.
    fn residual(&self, at: (usize, usize)) -> f64 {
        let cells = &mut self.tiles[at.0 * self.layout.tiles + at.1].read().to_vec();
        self.walker.residual(self.with_fresh_halo(cells, at, Heading::of(1, R::TURNS)))
    }
}
