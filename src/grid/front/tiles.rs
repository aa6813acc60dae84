//! How a grid is cut into tiles. All back ends cut alike, since the tiles decide the rounds.

use std::array::from_fn;

use crate::grid::{Slab, index_of, moved, place_of};

const TILE_CELLS: usize = 1024;
/// A front that zigzags has a tile swept again for each turn, so a long one would cost the square of its length.
const LONGEST_SIDE: usize = 32;
/// In a single row, nothing can turn.
const LONGEST_ROW: usize = 256;

/// The axes of `shape`, with those of one cell first. Moving them there changes no cell's number.
pub(crate) fn flat_axes_first(shape: [usize; 3]) -> [usize; 3] {
    let mut axes = [0, 1, 2];
    axes.sort_by_key(|&axis| shape[axis] > 1);
    axes
}

pub(crate) struct Tiles {
    /// The grid's, as the caller has it.
    pub given: [usize; 3],
    /// The same with its flat axes first, so that a single column is a row. All else here goes by these axes.
    pub shape: [usize; 3],
    /// A whole tile's.
    pub tile: [usize; 3],
    pub counts: [usize; 3],
    /// The ways to a cell's neighbours, and so to a tile's, in ascending order.
    pub sides: Vec<[isize; 3]>,
    pub through_corners: bool,
}

impl Tiles {
    /// Tiles are as near to cubes as the grid allows.
    pub fn new(given: [usize; 3], through_corners: bool) -> Self {
        let shape = flat_axes_first(given).map(|axis| given[axis]);
        let (is_volume, mut tile) = (shape[0] > 1, [1; 3]);
        let longest = if shape[1] > 1 { LONGEST_SIDE } else { LONGEST_ROW };
        for _ in 0..TILE_CELLS.ilog2() {
            let can_grow = |&axis: &usize| tile[axis] < shape[axis].min(longest);
            let Some(shortest) = (0..3).rev().filter(can_grow).min_by_key(|&axis| tile[axis]) else { break };
            tile[shortest] *= 2;
        }
        let ways = (0..27).map(|code| place_of(code, [3; 3]).map(|step| step as isize - 1));
        let sides = ways.filter(|way| {
            let axes = way.iter().filter(|&&step| step != 0).count();
            (is_volume || way[0] == 0) && (axes == 1 || through_corners && axes > 1)
        });
        let counts = from_fn(|axis| shape[axis].div_ceil(tile[axis]));
        Self { given, shape, tile, counts, sides: sides.collect(), through_corners }
    }

    pub fn is_volume(&self) -> bool {
        self.shape[0] > 1
    }

    pub fn cells(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn count(&self) -> usize {
        self.counts.iter().product()
    }

    /// A whole tile's shape with its **halo**, the cells around it.
    pub fn with_halo(&self) -> [usize; 3] {
        let [planes, rows, columns] = self.tile.map(|side| side + 2);
        [if self.is_volume() { planes } else { 1 }, rows, columns]
    }

    pub fn slab(&self, tile: usize) -> Slab {
        let place = place_of(tile, self.counts);
        let first: [usize; 3] = from_fn(|axis| place[axis] * self.tile[axis]);
        Slab { first, shape: from_fn(|axis| self.tile[axis].min(self.shape[axis] - first[axis])) }
    }

    /// The tile on each side.
    pub fn around(&self, tile: usize) -> impl Iterator<Item = Option<usize>> {
        let place = place_of(tile, self.counts);
        (self.sides.iter()).map(move |&way| Some(index_of(moved(place, way, self.counts)?, self.counts)))
    }

    /// The tiles of a cell and of its neighbours.
    pub fn near(&self, cell: usize) -> impl Iterator<Item = usize> {
        let place = place_of(cell, self.shape);
        let places = self.sides.iter().filter_map(move |&way| moved(place, way, self.shape)).chain([place]);
        places.map(|place| index_of(from_fn(|axis| place[axis] / self.tile[axis]), self.counts))
    }

    pub fn opposite(&self, side: usize) -> usize {
        self.sides.len() - 1 - side
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_take_the_shape_of_a_thin_grid() {
        let tile = |shape| Tiles::new(shape, false).tile;
        assert_eq!(
            [[1, 999, 999], [999, 1, 999], [999; 3], [1, 999, 7], [1, 999, 1], [2, 999, 2], [1; 3]].map(tile),
            [[1, 32, 32], [1, 32, 32], [8, 8, 16], [1, 32, 8], [1, 1, 256], [2, 32, 2], [1; 3]]
        );
    }
}
