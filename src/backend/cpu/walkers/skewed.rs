//! Turns a matrix's rows into the anti-diagonals of the [diagonal walker](super::diagonal), and back.
//!
//! In a block of as many steps as there are lanes, a row passes one vector's worth of neighbouring cells, which
//! start one column earlier than those of the row above. Those runs are loaded whole and transposed in registers.
//! Reading the matrix in place, all rows at once, lets memory and arithmetic overlap.

use fearless_simd::{Simd, SimdBase};
use ndarray::{ArrayView2, s};

use super::inputs::CellInputs;
use crate::backend::cpu::level::Lane;
use crate::grid::Rect;

pub(crate) const MOST_LANES: usize = 16;
/// How far ahead in each row to ask for memory.
const PREFETCH_BYTES: usize = 512;

/// The vectors of one block, step by step.
pub(crate) struct Block<S: Simd, T: Lane, const DEPTH: usize>([[T::Vector<S>; DEPTH]; MOST_LANES]);

impl<S: Simd, T: Lane, const DEPTH: usize> Block<S, T, DEPTH> {
    const LANES: usize = T::Vector::<S>::LEN;

    #[inline(always)]
    pub fn new(filler: T::Vector<S>) -> Self {
        Self([[filler; DEPTH]; MOST_LANES])
    }

    #[inline(always)]
    pub fn set(&mut self, step: usize, vectors: [T::Vector<S>; DEPTH]) {
        self.0[step % Self::LANES] = vectors;
    }

    #[inline(always)]
    pub fn get(&self, step: usize, r: usize) -> T::Vector<S> {
        self.0[step % Self::LANES][r]
    }

    /// Takes the block's cells from the `run` that each row of the strip has in it.
    #[inline(always)]
    pub fn load(&mut self, run: impl Fn(usize) -> T::Vector<S>) {
        for r in 0..DEPTH {
            let mut square = [self.0[0][0]; MOST_LANES];
            for (lane, vector) in square[..Self::LANES].iter_mut().enumerate() {
                *vector = run(lane * DEPTH + r);
            }
            for (step, &vector) in self.0.iter_mut().zip(&transpose(square)[..Self::LANES]) {
                step[r] = vector;
            }
        }
    }

    /// Writes those of the block's cells that lie in a tile, given as its `rows`.
    #[inline(always)]
    pub fn store(&self, first_step: usize, rows: &mut [&mut [T]]) {
        for r in 0..DEPTH {
            let mut square = [self.0[0][0]; MOST_LANES];
            for (vector, step) in square[..Self::LANES].iter_mut().zip(&self.0) {
                *vector = step[r];
            }
            for (lane, &run) in transpose(square)[..Self::LANES].iter().enumerate() {
                let i = lane * DEPTH + r;
                let (Some(row), start) = (rows.get_mut(i), first_step.wrapping_sub(i)) else { break };
                match row.get_mut(start..start.wrapping_add(Self::LANES)) {
                    Some(cells) => run.store_slice(cells),
                    None => scatter(run.to_array().as_ref(), row, start),
                }
            }
        }
    }
}

/// Transposes the first `V::LEN` vectors. Each round moves one bit of the row's index into the lane's.
#[inline(always)]
fn transpose<S: Simd, V: SimdBase<S>>(mut square: [V; MOST_LANES]) -> [V; MOST_LANES] {
    for _ in 0..V::LEN.ilog2() {
        let before = square;
        for k in 0..V::LEN / 2 {
            (square[2 * k], square[2 * k + 1]) = before[k].interleave(before[k + V::LEN / 2]);
        }
    }
    square
}

/// Writes a run that overhangs its row. A `start` before the row has wrapped around.
#[cold]
fn scatter<T: Copy>(run: &[T], row: &mut [T], start: usize) {
    for (k, &cell) in run.iter().enumerate() {
        if let Some(place) = row.get_mut(start.wrapping_add(k)) {
            *place = cell;
        }
    }
}

/// The processor's own prefetcher loses track of this many rows.
#[inline(always)]
pub(crate) fn prefetch(_address: *const i8) {
    // SAFETY: every x86-64 has SSE, and a prefetch of any address is only a hint.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address);
    }
}

/// Gives each cell its element of a matrix, of any layout.
pub(crate) struct MatrixCells<'a, S: Simd, T: Lane, const DEPTH: usize> {
    simd: S,
    matrix: ArrayView2<'a, T>,
    /// The tile's rows of the matrix, at their full width.
    strip: ArrayView2<'a, T>,
    /// The same as slices, or empty where a row is not one.
    rows: [[&'a [T]; DEPTH]; MOST_LANES],
    first_column: usize,
    block: Block<S, T, DEPTH>,
}

impl<'a, S: Simd, T: Lane, const DEPTH: usize> MatrixCells<'a, S, T, DEPTH> {
    const LANES: usize = T::Vector::<S>::LEN;

    pub fn new(simd: S, matrix: ArrayView2<'a, T>) -> Self {
        let block = Block::new(T::Vector::splat(simd, T::zeroed()));
        Self { simd, matrix, strip: matrix, rows: [[&[]; DEPTH]; MOST_LANES], first_column: 0, block }
    }
}

/// Reads a run that overhangs its row, or whose cells are not neighbours in memory.
#[inline(never)]
fn gather<T: Lane>(strip: &ArrayView2<'_, T>, i: usize, start: usize, lanes: usize) -> [T; MOST_LANES] {
    let mut run = [T::zeroed(); MOST_LANES];
    for (k, cell) in run[..lanes].iter_mut().enumerate() {
        *cell = strip.get((i, start.wrapping_add(k))).copied().unwrap_or(*cell);
    }
    run
}

impl<S: Simd, T: Lane, const DEPTH: usize> CellInputs<S, T> for MatrixCells<'_, S, T, DEPTH> {
    fn begin(&mut self, tile: &Rect) {
        self.strip = self.matrix.slice_move(s![tile.rows.clone(), ..]);
        self.first_column = tile.columns.start;
        for (slice, row) in self.rows.as_flattened_mut().iter_mut().zip(self.strip.into_outer_iter()) {
            *slice = row.to_slice().unwrap_or_default();
        }
    }

    #[inline(always)]
    fn fetch(&mut self, first_step: usize) {
        let Self { simd, ref strip, ref rows, first_column, ref mut block, .. } = *self;
        block.load(
            #[inline(always)]
            |i| {
                let start = (first_column + first_step).wrapping_sub(i);
                match rows.as_flattened()[i].get(start..start.wrapping_add(Self::LANES)) {
                    Some(cells) => {
                        prefetch(cells.as_ptr().cast::<i8>().wrapping_add(PREFETCH_BYTES));
                        T::Vector::from_slice(simd, cells)
                    }
                    None => T::Vector::from_slice(simd, &gather(strip, i, start, Self::LANES)[..Self::LANES]),
                }
            },
        );
    }

    #[inline(always)]
    fn input(&self, step: usize, r: usize) -> T::Vector<S> {
        self.block.get(step, r)
    }
}
