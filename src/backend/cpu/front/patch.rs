//! A worker's copy of one tile with its halo, in which a neighbour is always the same distance away.

use std::array::from_fn;
use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use crate::backend::cpu::walkers::skewed::{MOST_LANES, prefetch};
use crate::grid::front::{Spread, Tiles, Urgency};
use crate::grid::{Slab, index_of, moved};

const CACHE_LINE: usize = 64;
const UNCHANGED: [Range<usize>; 3] = [const { Range { start: usize::MAX, end: 0 } }; 3];

/// A grid's cells, of which workers write different tiles at once.
pub(super) struct SharedCells<'a, T> {
    first: *mut T,
    length: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it stands for a slice, and its methods leave it to their callers to keep apart.
unsafe impl<T: Send + Sync> Sync for SharedCells<'_, T> {}

impl<'a, T: Copy> SharedCells<'a, T> {
    pub fn new(cells: &'a mut [T]) -> Self {
        Self { first: cells.as_mut_ptr(), length: cells.len(), borrow: PhantomData }
    }

    /// # Safety
    /// No other thread is writing these cells.
    unsafe fn read(&self, start: usize, to: &mut [T]) {
        assert!(start + to.len() <= self.length);
        // SAFETY: they are in the slice, and the caller promises the rest.
        unsafe { self.first.add(start).copy_to_nonoverlapping(to.as_mut_ptr(), to.len()) }
    }

    /// # Safety
    /// The same.
    unsafe fn get(&self, index: usize) -> T {
        assert!(index < self.length);
        // SAFETY: the same.
        unsafe { self.first.add(index).read() }
    }

    /// # Safety
    /// No other thread is using these cells.
    unsafe fn write(&self, start: usize, from: &[T]) {
        assert!(start + from.len() <= self.length);
        // SAFETY: the same.
        unsafe { self.first.add(start).copy_from_nonoverlapping(from.as_ptr(), from.len()) }
    }
}

/// Where a patch has its cells.
#[derive(Clone, Copy)]
pub(crate) struct PatchLayout {
    /// From a cell to the next along each axis.
    pub strides: [usize; 3],
    /// Of the tile's first cell.
    pub origin: usize,
    /// With room for a vector that starts at the last cell.
    pub length: usize,
}

impl PatchLayout {
    pub fn new(tiles: &Tiles) -> Self {
        let shape @ [planes, rows, columns] = tiles.with_halo();
        let origin = index_of([usize::from(tiles.is_volume()), 1, 1], shape);
        Self { strides: [rows * columns, columns, 1], origin, length: planes * rows * columns + MOST_LANES }
    }

    #[inline(always)]
    pub fn offset(&self, way: [isize; 3]) -> isize {
        way[0] * self.strides[0] as isize + way[1] * self.strides[1] as isize + way[2]
    }

    /// `place` counts from the tile's first cell.
    #[inline(always)]
    pub fn index(&self, place: [usize; 3]) -> usize {
        self.origin + place[0] * self.strides[0] + place[1] * self.strides[1] + place[2]
    }
}

/// Calls `visit` with the first cell and the length of each row of a box.
#[inline(always)]
pub(super) fn for_rows(
    [planes, rows, columns]: &[Range<usize>; 3],
    mut visit: impl FnMut([usize; 3], usize),
) {
    for plane in planes.clone().filter(|_| !columns.is_empty()) {
        rows.clone().for_each(|row| visit([plane, row, columns.start], columns.len()));
    }
}

/// The cells of a tile whose neighbour in this `way` lies in the tile on that `side`.
#[inline]
pub(super) fn facing(side: [isize; 3], way: [isize; 3], extent: [usize; 3]) -> [Range<usize>; 3] {
    from_fn(|axis| match (side[axis], way[axis]) {
        (0, step) => usize::from(step < 0)..extent[axis] - usize::from(step > 0),
        (..0, _) => 0..1,
        _ => extent[axis] - 1..extent[axis],
    })
}

/// A tile's coefficients, where they lie in the grid. A front in a corridor reads too few of them to pay for a copy.
#[derive(Clone, Copy)]
pub(crate) struct Coefficients<'a, T> {
    /// From the tile's first on. There is room for a vector after the last.
    pub values: &'a [T],
    /// The grid's.
    pub shape: [usize; 3],
}

impl<T> Coefficients<'_, T> {
    pub fn prefetch(&self, extent: [usize; 3]) {
        prefetch_tile(self.values.as_ptr(), extent, self.shape);
    }
}

/// A tile's rows lie on different pages. Asked for all at once, they come in a fraction of the time.
fn prefetch_tile<T>(first: *const T, extent: [usize; 3], shape: [usize; 3]) {
    for_rows(&extent.map(|length| 0..length), |place, length| {
        for column in (0..=length).step_by(CACHE_LINE / size_of::<T>()) {
            prefetch(first.wrapping_add(index_of(place, shape) + column).cast());
        }
    });
}

pub(crate) struct Patch<T> {
    pub layout: PatchLayout,
    /// The tile's own planes, rows and columns.
    pub extent: [usize; 3],
    pub cells: Vec<T>,
    /// The tile's cells that its settler may have changed, along each axis.
    changed: [Range<usize>; 3],
    /// For each side, the ways in which a cell can have a neighbour there.
    crossings: Vec<Vec<[isize; 3]>>,
}

impl<T: Pod + PartialEq> Patch<T> {
    pub(super) fn new(tiles: &Tiles) -> Self {
        let layout = PatchLayout::new(tiles);
        let crossings = tiles.sides.iter().map(|side| {
            let crosses = |way: &[isize; 3]| (0..3).all(|axis| side[axis] == 0 || side[axis] == way[axis]);
            tiles.sides.iter().copied().filter(crosses).collect()
        });
        let cells = vec![T::zeroed(); layout.length];
        Self { layout, extent: [0; 3], cells, changed: UNCHANGED, crossings: crossings.collect() }
    }

    /// Copies a `tile` whose first cell has the number `first`. The halo's corners are left out unless the rule reads them.
    ///
    /// # Safety
    /// No other thread is writing the tile, or one on any of its sides.
    pub(super) unsafe fn load(
        &mut self,
        tiles: &Tiles,
        (first, tile): (usize, Slab),
        cells: &SharedCells<'_, T>,
        wall: T,
    ) {
        (self.extent, self.changed) = (tile.shape, UNCHANGED);
        prefetch_tile(cells.first.wrapping_add(first), tile.shape, tiles.shape);
        let [planes, rows, columns] = tile.shape.map(|length| length as isize);
        let planes_of_halo = isize::from(tiles.is_volume());
        for plane in -planes_of_halo..planes + planes_of_halo {
            for row in -1..rows + 1 {
                let beyond = isize::from(plane < 0 || plane == planes) + isize::from(row < 0 || row == rows);
                let margin = if tiles.through_corners { 1 } else { 1 - beyond };
                let start = self.layout.origin.wrapping_add_signed(self.layout.offset([plane, row, -1]));
                let own = &mut self.cells[start..][..columns as usize + 2];
                if margin < 0 || moved(tile.first, [plane, row, 0], tiles.shape).is_none() {
                    own.fill(wall);
                    continue;
                }
                (own[0], own[columns as usize + 1]) = (wall, wall);
                let left = margin.min(tile.first[2] as isize);
                let right = margin.min((tiles.shape[2] - tile.first[2]) as isize - columns);
                let from = first.wrapping_add_signed(offset_in(tiles.shape, [plane, row, -left]));
                // SAFETY: these are cells of the tile, or of one on its sides.
                unsafe { cells.read(from, &mut own[(1 - left) as usize..(1 + columns + right) as usize]) };
            }
        }
    }

    /// Notes that the cells from `first` to `last` on each axis may have changed.
    #[inline(always)]
    pub fn mark(&mut self, first: [usize; 3], last: [usize; 3]) {
        for (axis, changed) in self.changed.iter_mut().enumerate() {
            *changed = changed.start.min(first[axis])..changed.end.max(last[axis] + 1);
        }
    }

    /// Writes back what has changed of the `tile` of this number, and raises the urgency of each side by that.
    ///
    /// # Safety
    /// No other thread is using the tile.
    pub(super) unsafe fn store<R: Spread<Cell = T>>(
        &self,
        tiles: &Tiles,
        (first, tile): (usize, usize),
        (cells, coefficients): (&SharedCells<'_, T>, &[T]),
        urgencies: &mut [Urgency],
    ) {
        if self.changed == UNCHANGED {
            return;
        }
        for (side, _) in tiles.around(tile).enumerate().filter(|(_, neighbour)| neighbour.is_some()) {
            for &way in &self.crossings[side] {
                let facing = facing(tiles.sides[side], way, self.extent);
                let both = |axis: usize| {
                    facing[axis].start.max(self.changed[axis].start)
                        ..facing[axis].end.min(self.changed[axis].end)
                };
                let (own_offset, offset) = (self.layout.offset(way), offset_in(tiles.shape, way));
                for_rows(&from_fn(both), |place, length| {
                    for (own, stored) in
                        (self.layout.index(place)..).zip(first + index_of(place, tiles.shape)..).take(length)
                    {
                        // SAFETY: it is a cell of the tile.
                        let (old, new) = (unsafe { cells.get(stored) }, self.cells[own]);
                        if old != new {
                            let neighbour = self.cells[own.wrapping_add_signed(own_offset)];
                            let urgency = R::stir(
                                old,
                                new,
                                neighbour,
                                coefficients[stored.wrapping_add_signed(offset)],
                            );
                            urgencies[side] = urgencies[side].max(urgency);
                        }
                    }
                });
            }
        }
        for_rows(&self.changed, |place, length| {
            let row = &self.cells[self.layout.index(place)..][..length];
            // SAFETY: these are cells of the tile.
            unsafe { cells.write(first + index_of(place, tiles.shape), row) };
        });
    }
}

#[inline(always)]
fn offset_in([_, rows, columns]: [usize; 3], way: [isize; 3]) -> isize {
    (way[0] * rows as isize + way[1]) * columns as isize + way[2]
}
