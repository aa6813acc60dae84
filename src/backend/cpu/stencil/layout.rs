//! How a grid is cut into tiles, and how its rows get in and out of them.

use bytemuck::Pod;
use ndarray::ArrayViewMut3;
use rayon::prelude::*;

use super::tile::{Line, TileShape, copy};
use crate::error::{Error, Result};
use crate::grid::stencil::Ringed;
use crate::grid::{Monitor, Slab, SlabSource, try_huge_zeros, try_zeros};

const CACHE_LINE: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct TileLayout {
    pub shape: Ringed,
    pub tile: TileShape,
    /// In a plane.
    pub strips: usize,
    /// In a strip.
    pub tiles: usize,
}

/// Every tile of a grid, plane by plane and strip by strip, from the start of a cache line.
pub(super) struct Tiles<T> {
    memory: Vec<T>,
    used: std::ops::Range<usize>,
}

impl<T> Tiles<T> {
    pub fn cells(&self) -> &[T] {
        &self.memory[self.used.clone()]
    }

    pub fn cells_mut(&mut self) -> &mut [T] {
        &mut self.memory[self.used.clone()]
    }
}

impl TileLayout {
    pub fn new(shape: Ringed, tile: TileShape) -> Self {
        let [_, height, width] = shape.interior();
        Self { shape, tile, strips: height.div_ceil(tile.rows), tiles: width.div_ceil(tile.columns) }
    }

    /// In all tiles. The planes of a volume's ring have theirs too.
    pub fn cells(&self) -> usize {
        (self.shape.0[0] * self.strips * self.tiles).saturating_mul(self.tile.len())
    }

    /// The rows and columns of a tile that lie in the interior.
    pub fn extent(&self, (strip, place): (usize, usize)) -> (usize, usize) {
        let (TileShape { rows, columns, .. }, [_, height, width]) = (self.tile, self.shape.interior());
        (rows.min(height - strip * rows), columns.min(width - place * columns))
    }

    /// `plane` counts in the interior.
    pub fn index(&self, [plane, strip, place]: [usize; 3]) -> usize {
        ((self.shape.first_plane() + plane) * self.strips + strip) * self.tiles + place
    }

    /// The index of the tile so many strips down and places right, if there is one.
    pub fn beside(&self, [plane, strip, place]: [usize; 3], (down, right): (isize, isize)) -> Option<usize> {
        let (strip, place) = (strip.wrapping_add_signed(down), place.wrapping_add_signed(right));
        (strip < self.strips && place < self.tiles).then(|| self.index([plane, strip, place]))
    }

    pub fn load<T: Pod + Send>(&self, source: SlabSource<'_, T>, monitor: &Monitor) -> Result<Tiles<T>> {
        let (tile, Ringed([_, rows, columns])) = (self.tile, self.shape);
        let memory = try_huge_zeros::<T>(self.cells().saturating_add(CACHE_LINE))?;
        let start = memory.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        let mut tiles = Tiles { memory, used: start..start + self.cells() };
        let strips = tiles.cells_mut().par_chunks_mut(self.tiles * tile.len()).enumerate();
        strips.try_for_each(|(index, cells)| {
            monitor.advance(0)?;
            let (plane, strip) = (index / self.strips, index % self.strips);
            let mut row = try_zeros(self.tiles * tile.columns + 2)?;
            for (i, source_row) in (strip * tile.rows..rows).take(tile.rows + 2).enumerate() {
                let slab = Slab { first: [plane, source_row, 0], shape: [1, 1, columns] };
                source(
                    slab,
                    ArrayViewMut3::from_shape(slab.shape, &mut row).expect("the row is long enough"),
                );
                for (place, cells) in cells.chunks_mut(tile.len()).enumerate() {
                    let part = (&row[..], Line::WHOLE_SLICE.skip(place * tile.columns));
                    copy(part, (cells, tile.row(i)), tile.pitch());
                    if i == 1 || i == tile.rows {
                        copy(part, (cells, tile.edge(i)), tile.pitch());
                    }
                }
            }
            Ok::<_, Error>(())
        })?;
        Ok(tiles)
    }

    /// Writes out row `i` of a `plane`, both counted from the ring.
    pub fn read<T: Copy>(&self, tiles: &Tiles<T>, [plane, i]: [usize; 2], row: &mut [T]) {
        let (tile, strip) = (self.tile, (i.saturating_sub(1) / self.tile.rows).min(self.strips - 1));
        let cells = &tiles.cells()[(plane * self.strips + strip) * self.tiles * tile.len()..];
        let line = tile.row(i - strip * tile.rows);
        row[0] = cells[line.start];
        // A tile's right halo may be stale, but the next tile writes over it, and the last one's is the ring.
        for (place, cells) in cells.chunks(tile.len()).take(self.tiles).enumerate() {
            let target = Line::WHOLE_SLICE.skip(1 + place * tile.columns);
            copy((cells, line.skip(1)), (row, target), self.extent((strip, place)).1 + 1);
        }
    }
}
