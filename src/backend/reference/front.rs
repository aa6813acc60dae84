//! A front on one thread: one visit after another, each sweeping every cell of its tile until nothing changes.

use std::array::from_fn;

use crate::error::Result;
use crate::grid::front::{CALM, Layer, Round, Spread, Spreader, Stack, Tiles, Urgency, Visit};
use crate::grid::{GridSource, Monitor, Slab, index_of, moved, place_of, try_zeros, write_slab};

pub(crate) struct PlainStack<'a, R: Spread> {
    rule: R,
    tiles: &'a Tiles,
    cells: Vec<R::Cell>,
    coefficients: Vec<R::Cell>,
    guide: Vec<R::Cell>,
    monitor: &'a Monitor,
}

impl<'a, R: Spread> PlainStack<'a, R> {
    pub fn new(rule: R, stack: Stack<'a>, monitor: &'a Monitor) -> Result<Self> {
        let (cells, coefficients) = (try_zeros(stack.cells())?, try_zeros(stack.cells())?);
        Ok(Self {
            rule,
            tiles: stack.tiles,
            cells,
            coefficients,
            guide: try_zeros(stack.guide_cells())?,
            monitor,
        })
    }

    fn index(&self, grid: usize, place: [usize; 3]) -> usize {
        grid * self.tiles.cells() + index_of(place, self.tiles.shape)
    }

    fn around(&self, layer: Layer, grid: usize, place: [usize; 3]) -> impl Fn([isize; 3]) -> R::Cell {
        let values = [&self.cells, &self.coefficients, &self.guide][layer as usize];
        move |way| {
            moved(place, way, self.tiles.shape).map_or(R::WALL, |other| values[self.index(grid, other)])
        }
    }

    /// Says whether a cell has changed. The bits of `corner` are the axes along which the sweep goes backwards.
    fn sweep(&mut self, grid: usize, tile: Slab, corner: usize) -> bool {
        let mut has_changed = false;
        for place in places(tile, corner) {
            let index = self.index(grid, place);
            let cell = self.rule.update(self.around(Layer::Cells, grid, place), self.coefficients[index]);
            has_changed |= std::mem::replace(&mut self.cells[index], cell) != cell;
        }
        has_changed
    }

    fn settle(&mut self, Visit { grid, tile, .. }: Visit, urgencies: &mut [Urgency]) {
        let (tiles, tile) = (self.tiles, self.tiles.slab(tile));
        let before = Vec::from_iter(places(tile, 0).map(|place| self.cells[self.index(grid, place)]));
        let mut corner = 0;
        while self.sweep(grid, tile, corner) {
            corner += 1;
        }
        for (place, old) in places(tile, 0).zip(before) {
            let new = self.cells[self.index(grid, place)];
            let neighbours = tiles.sides.iter().filter_map(|&way| moved(place, way, tiles.shape));
            for neighbour in neighbours.filter(|_| new != old) {
                let way = from_fn(|axis| {
                    (neighbour[axis] / tiles.tile[axis]).cmp(&(place[axis] / tiles.tile[axis])) as isize
                });
                if let Some(side) = tiles.sides.iter().position(|&side| side == way) {
                    let at = self.index(grid, neighbour);
                    urgencies[side] =
                        urgencies[side].max(R::stir(old, new, self.cells[at], self.coefficients[at]));
                }
            }
        }
    }
}

fn places(tile: Slab, corner: usize) -> impl Iterator<Item = [usize; 3]> {
    ndarray::indices(tile.shape).into_iter().map(<[usize; 3]>::from).map(move |steps| {
        let is_backwards = |axis: usize| corner >> (2 - axis) & 1 == 1;
        from_fn(|axis| {
            tile.first[axis]
                + if is_backwards(axis) { tile.shape[axis] - 1 - steps[axis] } else { steps[axis] }
        })
    })
}

impl<R: Spread> Spreader<R> for PlainStack<'_, R> {
    fn load(&mut self, layer: Layer, grid: usize, source: GridSource<'_, R::Cell>) -> Result<()> {
        let room = &mut [&mut self.cells, &mut self.coefficients, &mut self.guide][layer as usize]
            [grid * self.tiles.cells()..];
        write_slab(source.host(), Slab::whole(self.tiles.given), room, self.monitor)
    }

    fn plant(&mut self, seeds: &[(usize, R::Cell)]) -> Result<()> {
        self.cells.fill(R::WALL);
        seeds
            .iter()
            .for_each(|&(index, value)| (self.cells[index], self.coefficients[index]) = (value, R::WALL));
        Ok(())
    }

    fn visit(&mut self, round: &Round) -> Result<Vec<Urgency>> {
        let mut urgencies = vec![CALM; round.waits.len()];
        for (&visit, urgencies) in round.visits.iter().zip(urgencies.chunks_mut(self.tiles.sides.len())) {
            self.settle(visit, urgencies);
            self.monitor.advance(self.tiles.slab(visit.tile).cells() as u64)?;
        }
        Ok(urgencies)
    }

    fn correct(&mut self, grid: usize, correction: R::Correction) -> Result<()> {
        for slab in self.monitor.slabs((self.tiles.cells(), 1)) {
            for place in slab?.map(|index| place_of(index, self.tiles.shape)) {
                let (index, around) =
                    (self.index(grid, place), |layer, way| self.around(layer, grid, place)(way));
                self.coefficients[index] = self.rule.correct(correction, around, self.coefficients[index]);
            }
        }
        Ok(())
    }

    fn on_host(&self) -> Option<&[R::Cell]> {
        Some(&self.cells)
    }

    fn read(&mut self, first: usize, cells: &mut [R::Cell]) -> Result<()> {
        cells.copy_from_slice(&self.cells[first..][..cells.len()]);
        Ok(())
    }
}
