//! How a grid is cut into tiles, and how its rows get in and out of them.

use bytemuck::Pod;
use rayon::prelude::*;

use super::tile::{Line, TileShape, copy};
use crate::error::{Error, Result};
use crate::grid::stencil::RowSource;
use crate::grid::{Monitor, try_zeros};

const CACHE_LINE: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct TileLayout {
    pub height: usize,
    pub width: usize,
    pub tile: TileShape,
    pub strips: usize,
    /// In a strip.
    pub tiles: usize,
}

/// Every tile of a grid, strip by strip, from the start of a cache line.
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
    pub fn new(height: usize, width: usize, tile: TileShape) -> Self {
        Self { height, width, tile, strips: height.div_ceil(tile.rows), tiles: width.div_ceil(tile.columns) }
    }

    /// The rows and columns of a tile that lie in the interior.
    pub fn extent(&self, (strip, place): (usize, usize)) -> (usize, usize) {
        let TileShape { rows, columns, .. } = self.tile;
        (rows.min(self.height - strip * rows), columns.min(self.width - place * columns))
    }

    /// The index of the tile so many strips down and places right, if there is one.
    pub fn beside(&self, (strip, place): (usize, usize), (down, right): (isize, isize)) -> Option<usize> {
        let (strip, place) = (strip.wrapping_add_signed(down), place.wrapping_add_signed(right));
        (strip < self.strips && place < self.tiles).then(|| strip * self.tiles + place)
    }

    pub fn load<T: Pod + Send>(&self, rows: RowSource<'_, T>, monitor: &Monitor) -> Result<Tiles<T>> {
        let (tile, count) = (self.tile, self.strips * self.tiles * self.tile.len());
        let memory = try_zeros::<T>(count + CACHE_LINE)?;
        ask_for_huge_pages(&memory);
        let start = memory.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        let mut tiles = Tiles { memory, used: start..start + count };
        tiles.cells_mut().par_chunks_mut(self.tiles * tile.len()).enumerate().try_for_each(
            |(strip, cells)| {
                monitor.advance(0)?;
                let mut row = try_zeros(self.tiles * tile.columns + 2)?;
                for (i, source) in (strip * tile.rows..self.height + 2).take(tile.rows + 2).enumerate() {
                    rows(source, &mut row[..self.width + 2]);
                    for (place, cells) in cells.chunks_mut(tile.len()).enumerate() {
                        let part = (&row[..], Line::WHOLE_SLICE.skip(place * tile.columns));
                        copy(part, (cells, tile.row(i)), tile.pitch());
                        if i == 1 || i == tile.rows {
                            copy(part, (cells, tile.edge(i)), tile.pitch());
                        }
                    }
                }
                Ok::<_, Error>(())
            },
        )?;
        Ok(tiles)
    }

    /// Writes out row `i`, counted from the ring.
    pub fn read<T: Copy>(&self, tiles: &Tiles<T>, i: usize, row: &mut [T]) {
        let (tile, strip) = (self.tile, (i.saturating_sub(1) / self.tile.rows).min(self.strips - 1));
        let (cells, line) =
            (&tiles.cells()[strip * self.tiles * tile.len()..], tile.row(i - strip * tile.rows));
        row[0] = cells[line.start];
        // A tile's right halo may be stale, but the next tile writes over it, and the last one's is the ring.
        for (place, cells) in cells.chunks(tile.len()).take(self.tiles).enumerate() {
            let target = Line::WHOLE_SLICE.skip(1 + place * tile.columns);
            copy((cells, line.skip(1)), (row, target), self.extent((strip, place)).1 + 1);
        }
    }
}

/// Faulting in small pages would take a sixth of a run.
fn ask_for_huge_pages<T>(_memory: &[T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = _memory.as_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        if let Some(bytes) = size_of_val(_memory).checked_sub(skipped) {
            // SAFETY: the pages are ours, and this advice changes none of their bytes. It may be refused.
            unsafe { libc::madvise(start.add(skipped).cast_mut().cast(), bytes, libc::MADV_HUGEPAGE) };
        }
    }
}
