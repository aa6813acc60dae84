//! A stack in the host's memory, row by row, and its rounds on the chain.

use std::sync::OnceLock;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::patch::{Coefficients, Patch, SharedCells};
use super::settler::{CpuSpread, Settler};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::chain::{Aborted, Chain};
use crate::backend::cpu::schedule::sync::run_workers;
use crate::backend::cpu::walkers::skewed::MOST_LANES;
use crate::error::Result;
use crate::grid::front::{CALM, Layer, Round, Spread, Spreader, Stack, Tiles, Urgency, Visit};
use crate::grid::{GridSource, Monitor, Slab, index_of, try_huge_zeros, write_slab};

/// Fewer do not pay for waking a thread.
const VISITS_PER_WORKER: usize = 4;
/// What a thread takes at a time in a pass over all cells.
const PIECE_CELLS: usize = 1 << 16;

struct Worker<R: Spread> {
    settler: Box<dyn Settler<R>>,
    patch: Patch<R::Cell>,
}

pub(crate) struct HostStack<'a, R: Spread> {
    rule: R,
    cpu: &'a Cpu,
    tiles: &'a Tiles,
    cells: Vec<R::Cell>,
    coefficients: Vec<R::Cell>,
    guide: Vec<R::Cell>,
    /// Kept from one round to the next.
    idle: Mutex<Vec<Worker<R>>>,
    monitor: &'a Monitor,
}

impl<'a, R: CpuSpread> HostStack<'a, R> {
    pub fn new(cpu: &'a Cpu, rule: R, stack: Stack<'a>, monitor: &'a Monitor) -> Result<Self> {
        Ok(Self {
            rule,
            cpu,
            tiles: stack.tiles,
            cells: try_huge_zeros(stack.cells())?,
            coefficients: try_huge_zeros(stack.cells().saturating_add(MOST_LANES))?,
            guide: try_huge_zeros(stack.guide_cells())?,
            idle: Mutex::default(),
            monitor,
        })
    }
}

impl<R: CpuSpread> Spreader<R> for HostStack<'_, R> {
    fn load(&mut self, layer: Layer, grid: usize, source: GridSource<'_, R::Cell>) -> Result<()> {
        let room = &mut [&mut self.cells, &mut self.coefficients, &mut self.guide][layer as usize]
            [grid * self.tiles.cells()..];
        write_slab(source.host(), Slab::whole(self.tiles.given), room, self.monitor)
    }

    fn plant(&mut self, seeds: &[(usize, R::Cell)]) -> Result<()> {
        self.cells.par_chunks_mut(PIECE_CELLS).try_for_each(|piece| {
            piece.fill(R::WALL);
            self.monitor.advance(0)
        })?;
        seeds
            .iter()
            .for_each(|&(index, value)| (self.cells[index], self.coefficients[index]) = (value, R::WALL));
        Ok(())
    }

    fn visit(&mut self, round: &Round) -> Result<Vec<Urgency>> {
        let Self { rule, cpu, tiles, ref coefficients, ref idle, monitor, .. } = *self;
        let (cells, sides) = (SharedCells::new(&mut self.cells), tiles.sides.len());
        let mut urgencies = vec![CALM; round.waits.len()];
        let answers = Vec::from_iter(urgencies.chunks_mut(sides).map(Mutex::new));
        let (chain, failure) = (Chain::with_a_counter_each(round.visits.len(), 1), OnceLock::new());
        run_workers((round.visits.len() / VISITS_PER_WORKER).clamp(1, rayon::current_num_threads()), &|| {
            let rested = idle.lock().pop();
            let mut worker = rested
                .unwrap_or_else(|| Worker { settler: rule.settler(cpu, tiles), patch: Patch::new(tiles) });
            let Worker { settler, patch } = &mut worker;
            chain.work(|link| {
                let Visit { grid, tile, stirred } = round.visits[link.strip];
                for ticket in round.waits[link.strip * sides..][..sides].iter().flatten() {
                    link.await_ticket(Some(*ticket as usize), 0)?;
                }
                let slab = tiles.slab(tile);
                let first = grid * tiles.cells() + index_of(slab.first, tiles.shape);
                // SAFETY: a round visits a tile once. Its neighbours' visits have ended, or wait for this one.
                unsafe {
                    patch.load(tiles, (first, slab), &cells, R::WALL);
                    settler.settle(
                        patch,
                        Coefficients { values: &coefficients[first..], shape: tiles.shape },
                        stirred,
                    );
                    patch.store::<R>(
                        tiles,
                        (first, tile),
                        (&cells, coefficients),
                        &mut answers[link.strip].lock(),
                    );
                }
                link.publish(0);
                monitor.advance(slab.cells() as u64).map_err(|error| {
                    failure.get_or_init(|| error);
                    Aborted
                })
            });
            idle.lock().push(worker);
        });
        failure.into_inner().map_or(Ok(urgencies), Err)
    }

    fn correct(&mut self, grid: usize, correction: R::Correction) -> Result<()> {
        let Self { rule, cpu, tiles, monitor, .. } = *self;
        let own = grid * tiles.cells()..(grid + 1) * tiles.cells();
        let read = [&self.cells[own.clone()], &self.guide[own.clone()]];
        self.coefficients[own].par_chunks_mut(PIECE_CELLS).enumerate().try_for_each_init(
            || rule.settler(cpu, tiles),
            |settler, (piece, coefficients)| {
                settler.correct(correction, read, piece * PIECE_CELLS, coefficients);
                monitor.advance(0)
            },
        )
    }

    fn on_host(&self) -> Option<&[R::Cell]> {
        Some(&self.cells)
    }

    fn read(&mut self, first: usize, cells: &mut [R::Cell]) -> Result<()> {
        let pieces = cells.par_chunks_mut(PIECE_CELLS).zip(self.cells[first..].par_chunks(PIECE_CELLS));
        pieces.for_each(|(to, from)| to.copy_from_slice(&from[..to.len()]));
        Ok(())
    }
}
