//! Stencils on the chain. Each tile has memory of its own, with a **halo**: a copy of the cells around it, which
//! is brought up to date before the tile is walked.

mod rules;
mod walker;

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{OnceLock, PoisonError, RwLock};

use ndarray::ArrayViewMut2;
use rayon::prelude::*;

pub(crate) use self::rules::{CpuStencil, StencilReal};
use self::walker::{Tile, TileShape, Walker};
use super::Cpu;
use super::chain::{Aborted, Chain, Link};
use super::sync::run_workers;
use crate::grid::stencil::{Field, Heading, Neighbours, Residual, Rows, Stencil, Sweeper, Visit, visits};
use crate::grid::{Monitor, try_collect, try_zeros};
use crate::{Error, Result};

/// The strips between the first of these and the last should fit in the last-level cache.
const SWEEPS_IN_FLIGHT: u64 = 8;
/// Fewer cells than this do not pay for waking a thread.
const CELLS_PER_WORKER: usize = 1 << 15;

/// How a grid is cut.
#[derive(Clone, Copy)]
struct Layout {
    height: usize,
    width: usize,
    tile: TileShape,
    strips: usize,
    /// In a strip.
    tiles: usize,
}

impl Layout {
    /// The rows and columns of a tile that lie in the interior.
    fn extent(&self, index: usize) -> (usize, usize) {
        let TileShape { rows, columns } = self.tile;
        (
            rows.min(self.height - index / self.tiles * rows),
            columns.min(self.width - index % self.tiles * columns),
        )
    }

    /// The tile so many strips down and places right, if there is one.
    fn beside(&self, (strip, place): (usize, usize), (down, right): (isize, isize)) -> Option<usize> {
        let (strip, place) = (strip.wrapping_add_signed(down), place.wrapping_add_signed(right));
        (strip < self.strips && place < self.tiles).then(|| strip * self.tiles + place)
    }

    fn load<T: bytemuck::Pod + Send>(&self, rows: Rows<'_, T>) -> Result<Vec<T>> {
        let (tile, pitch) = (self.tile, self.tile.pitch());
        let mut cells = try_zeros((self.strips * self.tiles).saturating_mul(tile.len()))?;
        cells.par_chunks_mut(self.tiles * tile.len()).enumerate().try_for_each(|(strip, cells)| {
            let mut row = try_zeros(self.tiles * tile.columns + 2)?;
            for (i, source) in (strip * tile.rows..self.height + 2).take(tile.rows + 2).enumerate() {
                rows(source, &mut row[..self.width + 2]);
                for (cells, part) in
                    cells.chunks_mut(tile.len()).zip(row.windows(pitch).step_by(tile.columns))
                {
                    cells[i * pitch..][..pitch].copy_from_slice(part);
                }
            }
            Ok::<_, Error>(())
        })?;
        Ok(cells)
    }
}

pub(crate) struct TiledGrid<'a, R: Stencil> {
    walker: Box<dyn Walker<R::Cell>>,
    layout: Layout,
    cells: Vec<R::Cell>,
    coefficients: Vec<R::Cell>,
    /// For each tile, the last sweep that changed it. The chain orders every access.
    stamps: Vec<AtomicU32>,
    monitor: &'a Monitor,
}

impl<'a, R: CpuStencil> TiledGrid<'a, R> {
    pub fn load(cpu: &Cpu, rule: R, field: Field<'_, R::Cell>, monitor: &'a Monitor) -> Result<Self> {
        let Field { height, width, .. } = field;
        let walker = rule.walker(cpu);
        let tile = walker.shape(width);
        let (strips, tiles) = (height.div_ceil(tile.rows), width.div_ceil(tile.columns));
        let layout = Layout { height, width, tile, strips, tiles };
        Ok(Self {
            walker,
            layout,
            cells: layout.load(field.start)?,
            coefficients: layout.load(field.coefficients)?,
            stamps: try_collect((0..strips * tiles).map(|_| AtomicU32::new(0)))?,
            monitor,
        })
    }
}

impl<R: Stencil> TiledGrid<'_, R> {
    fn share(&mut self) -> Result<SharedGrid<'_, R>> {
        Ok(SharedGrid {
            walker: &*self.walker,
            layout: self.layout,
            tiles: try_collect(self.cells.chunks_mut(self.layout.tile.len()).map(RwLock::new))?,
            coefficients: &self.coefficients,
            stamps: &self.stamps,
        })
    }
}

impl Cpu {
    /// A rough time for `sweeps` over a grid of `cells`, for choosing a back end.
    pub fn seconds_for_sweeps(&self, cells: u64, sweeps: u64) -> f64 {
        const CELLS_PER_SECOND: f64 = 2e9;
        cells as f64 * sweeps as f64 / CELLS_PER_SECOND / workers(cells as usize) as f64
    }
}

fn workers(cells: usize) -> usize {
    (cells / CELLS_PER_WORKER).clamp(1, rayon::current_num_threads())
}

impl<R: Stencil> Sweeper<R> for TiledGrid<'_, R> {
    fn sweep(&mut self, sweeps: Range<u64>) -> Result<()> {
        let (Layout { height, width, strips, tiles, .. }, monitor) = (self.layout, self.monitor);
        let (grid, mut failure) = (self.share()?, OnceLock::new());
        for first in sweeps.clone().step_by(SWEEPS_IN_FLIGHT as usize) {
            let visits = visits::<R>(first..sweeps.end.min(first + SWEEPS_IN_FLIGHT), strips);
            let chain = Chain::with_a_counter_each(visits.len(), tiles);
            run_workers(workers(height * width).min(visits.len()), &|| {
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

    fn residual(&mut self) -> Result<f64>
    where
        R: Residual,
    {
        let grid = self.share()?;
        let Layout { strips, tiles, tile, .. } = grid.layout;
        let copy = || vec![bytemuck::Zeroable::zeroed(); tile.len()];
        let of_tile = |cells: &mut Vec<R::Cell>, index: usize| {
            cells.copy_from_slice(&grid.tiles[index].read().unwrap_or_else(PoisonError::into_inner));
            grid.refresh_halo(cells, (index / tiles, index % tiles), Heading::of::<R>(1));
            let ((rows, columns), pitch) = (grid.layout.extent(index), tile.pitch());
            let mut largest = vec![0.0; columns];
            for i in 1..=rows {
                let row = |i: usize| &cells[i * pitch..][..columns + 2];
                let (near, coefficients) =
                    ([row(i - 1), row(i), row(i + 1)], &grid.coefficients(index)[i * pitch + 1..]);
                for (j, (largest, &coefficient)) in largest.iter_mut().zip(coefficients).enumerate() {
                    let around =
                        Neighbours::gather(|south, east| near[(1 + south) as usize][j + (1 + east) as usize]);
                    *largest = R::residual(around, coefficient).max(*largest);
                }
            }
            largest.into_iter().fold(0.0, f64::max)
        };
        let tiles_per_task = CELLS_PER_WORKER.div_ceil(tile.len());
        let residuals =
            (0..strips * tiles).into_par_iter().with_min_len(tiles_per_task).map_init(copy, of_tile);
        Ok(residuals.reduce(|| 0.0, f64::max))
    }

    fn read(&mut self, first_row: usize, mut band: ArrayViewMut2<'_, R::Cell>) -> Result<()> {
        let Layout { strips, tiles, tile, .. } = self.layout;
        for (i, row) in (first_row..).zip(band.rows_mut()) {
            let row = row.into_slice().expect("a band is stored row by row");
            let strip = (i.saturating_sub(1) / tile.rows).min(strips - 1);
            let cells = &self.cells[strip * tiles * tile.len() + (i - strip * tile.rows) * tile.pitch()..];
            row[0] = cells[0];
            // A tile's right halo may be stale, but the next tile writes over it, and the last one's is the ring.
            for (place, cells) in cells.chunks(tile.len()).take(tiles).enumerate() {
                let part = &mut row[1 + place * tile.columns..];
                let count = part.len().min(tile.columns + 1);
                part[..count].copy_from_slice(&cells[1..=count]);
            }
        }
        Ok(())
    }
}

/// What the workers share.
struct SharedGrid<'a, R: Stencil> {
    walker: &'a dyn Walker<R::Cell>,
    layout: Layout,
    /// The chain keeps a tile's writer apart from its readers, so nobody ever waits for these locks.
    tiles: Vec<RwLock<&'a mut [R::Cell]>>,
    coefficients: &'a [R::Cell],
    stamps: &'a [AtomicU32],
}

impl<R: Stencil> SharedGrid<'_, R> {
    /// Returns the number of cells in the strip.
    fn visit(&self, visit: Visit, link: &Link<'_>) -> Result<u64, Aborted> {
        let (Visit { sweep, heading, .. }, Layout { tiles, tile, width, .. }) = (visit, self.layout);
        let strip = visit.strip;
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
                let mut cells = self.tiles[index].write().unwrap_or_else(PoisonError::into_inner);
                self.refresh_halo(&mut cells, at, heading);
                let (coefficients, extent) = (self.coefficients(index), self.layout.extent(index));
                if self.walker.walk(Tile { shape: tile, cells: &mut cells, coefficients, extent, heading }) {
                    self.stamps[index].store(sweep, Relaxed);
                }
            }
            link.publish(step);
        }
        Ok((self.layout.extent(strip * tiles).0 * width) as u64)
    }

    fn coefficients(&self, index: usize) -> &[R::Cell] {
        let len = self.layout.tile.len();
        &self.coefficients[index * len..][..len]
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

    fn refresh_halo(&self, cells: &mut [R::Cell], at: (usize, usize), heading: Heading) {
        let (TileShape { rows, columns }, pitch) = (self.layout.tile, self.layout.tile.pitch());
        // Along one axis: where the halo's part starts, where its source does, and its length.
        let part = |way: isize, size: usize| match way {
            -1 => (0, size, 1),
            0 => (1, 1, size),
            _ => (size + 1, 1, 1),
        };
        for ((down, right), index) in self.neighbours(at, heading) {
            let source = self.tiles[index].read().unwrap_or_else(PoisonError::into_inner);
            let ((to_i, from_i, height), (to_j, from_j, width)) = (part(down, rows), part(right, columns));
            let (to, from) = (&mut cells[to_i * pitch + to_j..], &source[from_i * pitch + from_j..]);
            match width {
                1 => (0..height).for_each(|i| to[i * pitch] = from[i * pitch]),
                _ => to[..width].copy_from_slice(&from[..width]),
            }
        }
    }
}
