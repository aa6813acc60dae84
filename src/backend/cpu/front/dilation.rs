//! Settles a tile of a dilation row by row, down and up in turn, skipping the rows beside which nothing has changed.
//!
//! Vectors take in a row's neighbours. What that has raised is then carried along the row, to both sides.

use std::convert::Infallible;
use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdMask};

use super::patch::{Coefficients, Patch, PatchLayout};
use super::settler::{CpuSpread, Settler};
use crate::backend::cpu::level::{Lane, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::grid::front::Tiles;
use crate::grid::index_of;
use crate::rules::dilation::{DilationRule, Key};

macro_rules! keys {
    ($($key:ty),*) => {$(
        impl CpuSpread for DilationRule<$key> {
            #[inline(never)]
            fn settler(self, cpu: &Cpu, tiles: &Tiles) -> Box<dyn Settler<Self>> {
                with_simd!(cpu.token, simd => Box::new(Rows::new(simd, tiles)))
            }
        }
    )*};
}
keys!(i32, i64);

struct Rows<S> {
    simd: S,
    /// From a cell to each neighbour.
    offsets: Vec<isize>,
    /// From a row to each that reads it.
    row_offsets: Vec<isize>,
    /// At the index of each row's first cell.
    is_stale: Vec<bool>,
}

impl<S: Simd> Rows<S> {
    fn new(simd: S, tiles: &Tiles) -> Self {
        let layout = PatchLayout::new(tiles);
        let offsets = tiles.sides.iter().map(|&way| layout.offset(way)).collect();
        let row_offsets =
            tiles.sides.iter().filter(|way| way[2] == 0).map(|&way| layout.offset(way)).collect();
        Self { simd, offsets, row_offsets, is_stale: vec![false; layout.length] }
    }

    /// Says whether a cell has changed.
    #[inline(always)]
    fn sweep<K: Key + Lane>(
        &mut self,
        patch: &mut Patch<K>,
        masks: Coefficients<'_, K>,
        [back, up]: [bool; 2],
    ) -> bool {
        let ([planes, rows, columns], mut has_changed) = (patch.extent, false);
        for plane in (0..planes).map(|step| if back { planes - 1 - step } else { step }) {
            for row in (0..rows).map(|step| if up { rows - 1 - step } else { step }) {
                let start = patch.layout.index([plane, row, 0]);
                if !std::mem::take(&mut self.is_stale[start]) {
                    continue;
                }
                let masks = &masks.values[index_of([plane, row, 0], masks.shape)..];
                let Some(raised) = self.take_in(patch, start..start + columns, masks) else { continue };
                let (cells, first, end) =
                    (&mut patch.cells[start..start + columns], raised.start - start, raised.end - start);
                let right = carry(cells[first..].iter_mut().zip(&masks[first..]), raised.len());
                let left = carry(cells[..end].iter_mut().zip(&masks[..end]).rev(), raised.len());
                patch.mark([plane, row, end - left], [plane, row, first + right - 1]);
                self.row_offsets
                    .iter()
                    .for_each(|&offset| self.is_stale[start.wrapping_add_signed(offset)] = true);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Raises each cell of a `row` to its highest neighbour. Gives the span of those that rose.
    #[inline(always)]
    fn take_in<K: Key + Lane>(
        &self,
        patch: &mut Patch<K>,
        row: Range<usize>,
        masks: &[K],
    ) -> Option<Range<usize>> {
        let (lanes, mut raised) = (K::Vector::<S>::LEN, None::<Range<usize>>);
        for at in row.clone().step_by(lanes) {
            let own = self.vector(&patch.cells, at);
            let mut highest = own;
            for &offset in &self.offsets {
                highest = highest.max(self.vector(&patch.cells, at.wrapping_add_signed(offset)));
            }
            let (levels, count) = (highest.min(self.vector(masks, at - row.start)), lanes.min(row.end - at));
            let risen = levels.simd_gt(own).to_bitmask() & ((1 << count) - 1);
            if risen != 0 {
                if count == lanes {
                    levels.store_slice(&mut patch.cells[at..at + lanes]);
                } else {
                    patch.cells[at..at + count].copy_from_slice(&levels.as_slice()[..count]);
                }
                let first = raised.map_or(at + risen.trailing_zeros() as usize, |raised| raised.start);
                raised = Some(first..at + risen.ilog2() as usize + 1);
            }
        }
        raised
    }

    #[inline(always)]
    fn vector<K: Lane>(&self, cells: &[K], at: usize) -> K::Vector<S> {
        SimdBase::from_slice(self.simd, &cells[at..at + K::Vector::<S>::LEN])
    }
}

/// Carries levels along `cells`, which come with their masks: over the first `count`, and on as long as that raises one.
/// Gives the number that it has passed.
#[inline(always)]
fn carry<'a, K: Key>(mut cells: impl Iterator<Item = (&'a mut K, &'a K)>, count: usize) -> usize {
    let (mut level, mut passed) = (K::LOWEST, count);
    for (cell, &mask) in cells.by_ref().take(count) {
        level = level.min(mask).max(*cell);
        *cell = level;
    }
    for (cell, &mask) in cells {
        level = level.min(mask);
        if level <= *cell {
            break;
        }
        (*cell, passed) = (level, passed + 1);
    }
    passed
}

impl<S: Simd, K: Key + Lane> Settler<DilationRule<K>> for Rows<S> {
    fn settle(&mut self, patch: &mut Patch<K>, masks: Coefficients<'_, K>, _: u32) {
        masks.prefetch(patch.extent);
        self.is_stale.fill(true);
        // From each corner of the planes and the rows in turn.
        let mut corners = [[false, false], [true, true], [true, false], [false, true]].into_iter().cycle();
        self.simd.vectorize(
            #[inline(always)]
            || while self.sweep(patch, masks, corners.next().expect("a cycle has no end")) {},
        );
    }

    fn correct(&self, never: Infallible, _: [&[K]; 2], _: usize, _: &mut [K]) {
        match never {}
    }
}
