//! Turns a matrix's rows into the anti-diagonals of the [diagonal walker](super::diagonal), and back.
//!
//! A tile is staged with each row starting one place later than the row above, so that a step is a column of the
//! stage. Square blocks of it are then transposed in registers. Staging also makes every layout alike, and keeps
//! the rows of a matrix whose width is a power of two from competing for one cache set.

use fearless_simd::{Simd, SimdBase};
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder, s};

use super::diagonal::Feed;
use super::level::Lane;
use crate::grid::Rect;

const MOST_LANES: usize = 16;

pub(super) struct Skewed<S: Simd, T: Lane, const DEPTH: usize> {
    simd: S,
    /// Cell `(i, j)` is at `i * pitch + i + j`.
    stage: Vec<T>,
    pitch: usize,
    /// One block, step by step.
    block: [[T::Vector<S>; DEPTH]; MOST_LANES],
}

impl<S: Simd, T: Lane, const DEPTH: usize> Skewed<S, T, DEPTH> {
    const LANES: usize = T::Vector::<S>::LEN;
    const HEIGHT: usize = Self::LANES * DEPTH;

    pub fn new(simd: S) -> Self {
        let block = [[T::Vector::splat(simd, T::zeroed()); DEPTH]; MOST_LANES];
        Self { simd, stage: Vec::new(), pitch: 0, block }
    }

    pub fn make_room(&mut self, width: usize) {
        self.pitch = self.pitch.max((width + Self::HEIGHT).next_multiple_of(Self::LANES));
        self.stage.resize(Self::HEIGHT * self.pitch, T::zeroed());
    }

    /// The staged cells, without their skew.
    pub fn tile(&mut self, tile: &Rect) -> ArrayViewMut2<'_, T> {
        let shape = (tile.height(), tile.width()).strides((self.pitch + 1, 1));
        ArrayViewMut2::from_shape(shape, &mut self.stage).expect("room was made")
    }

    #[inline(always)]
    pub fn step_mut(&mut self, step: usize) -> &mut [T::Vector<S>; DEPTH] {
        &mut self.block[step % Self::LANES]
    }

    #[inline(always)]
    fn load_block(&mut self, first_step: usize) {
        for r in 0..DEPTH {
            let mut square = [self.block[0][0]; MOST_LANES];
            for (lane, row) in square[..Self::LANES].iter_mut().enumerate() {
                let start = (lane * DEPTH + r) * self.pitch + first_step;
                *row = T::Vector::from_slice(self.simd, &self.stage[start..start + Self::LANES]);
            }
            for (step, &vector) in self.block.iter_mut().zip(&transpose(square)[..Self::LANES]) {
                step[r] = vector;
            }
        }
    }

    #[inline(always)]
    pub fn store_block(&mut self, first_step: usize) {
        for r in 0..DEPTH {
            let mut square = [self.block[0][0]; MOST_LANES];
            for (vector, step) in square[..Self::LANES].iter_mut().zip(&self.block) {
                *vector = step[r];
            }
            for (lane, row) in transpose(square)[..Self::LANES].iter().enumerate() {
                let start = (lane * DEPTH + r) * self.pitch + first_step;
                row.store_slice(&mut self.stage[start..start + Self::LANES]);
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

/// Gives each cell its element of a matrix.
pub(super) struct MatrixFeed<'a, S: Simd, T: Lane, const DEPTH: usize> {
    matrix: ArrayView2<'a, T>,
    skewed: Skewed<S, T, DEPTH>,
}

impl<'a, S: Simd, T: Lane, const DEPTH: usize> MatrixFeed<'a, S, T, DEPTH> {
    pub fn new(simd: S, matrix: ArrayView2<'a, T>) -> Self {
        Self { matrix, skewed: Skewed::new(simd) }
    }
}

impl<S: Simd, T: Lane, const DEPTH: usize> Feed<S, T> for MatrixFeed<'_, S, T, DEPTH> {
    fn begin(&mut self, tile: &Rect) {
        self.skewed.make_room(tile.width());
        self.skewed.tile(tile).assign(&self.matrix.slice(s![tile.rows.clone(), tile.columns.clone()]));
    }

    #[inline(always)]
    fn fetch(&mut self, first_step: usize) {
        self.skewed.load_block(first_step);
    }

    #[inline(always)]
    fn input(&self, step: usize, r: usize) -> T::Vector<S> {
        self.skewed.block[step % T::Vector::<S>::LEN][r]
    }
}
