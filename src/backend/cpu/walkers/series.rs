//! Gives the [diagonal walker](super::diagonal) the distances between the samples of two series.
//!
//! A strip's samples of `x` stay in their lanes. Those of `y` pass through: what vector 0 sees at one step, vector 1
//! sees at the next, and `DEPTH` steps later vector 0 sees it again, one lane on. So a step costs one shift.

use fearless_simd::{Simd, SimdBase};
use ndarray::{ArrayView1, ArrayView2, Axis};

use super::inputs::CellInputs;
use super::skewed::Block;
use crate::backend::cpu::level::{FloatLane, Lane};
use crate::grid::Rect;

/// Holds a block of 16 steps, and the `DEPTH` before it.
const RING: usize = 32;

/// One channel. As an input, it gives the squared difference.
pub(crate) struct Channel<'a, S: Simd, T: Lane, const DEPTH: usize> {
    x: ArrayView1<'a, T>,
    y: ArrayView1<'a, T>,
    /// `y` from the tile's first column on.
    ahead: ArrayView1<'a, T>,
    rows: [T::Vector<S>; DEPTH],
    /// What vector 0 sees at each recent step. The ring is stored twice, so that looking back never wraps.
    columns: [T::Vector<S>; 2 * RING],
}

impl<'a, S: Simd, T: Lane, const DEPTH: usize> Channel<'a, S, T, DEPTH> {
    pub fn new(simd: S, x: ArrayView2<'a, T>, y: ArrayView2<'a, T>, channel: usize) -> Self {
        const { assert!(T::Vector::<S>::LEN + DEPTH <= RING) };
        let (x, y) = (x.index_axis_move(Axis(1), channel), y.index_axis_move(Axis(1), channel));
        let zeros = T::Vector::splat(simd, T::zeroed());
        Self { x, y, ahead: y, rows: [zeros; DEPTH], columns: [zeros; 2 * RING] }
    }
}

impl<S: Simd, T: Lane, const DEPTH: usize> CellInputs<S, T> for Channel<'_, S, T, DEPTH> {
    fn begin(&mut self, tile: &Rect) {
        self.ahead = self.y.split_at(Axis(0), tile.columns.start).1;
        for (i, row) in tile.rows.clone().enumerate() {
            self.rows[i % DEPTH][i / DEPTH] = self.x[row];
        }
    }

    #[inline(always)]
    fn fetch(&mut self, first_step: usize) {
        for step in first_step..first_step + T::Vector::<S>::LEN {
            let sample = self.ahead.get(step).copied().unwrap_or(T::zeroed());
            let shifted = self.columns[step % RING + RING - DEPTH].shift_elements_right::<1>(sample);
            (self.columns[step % RING], self.columns[step % RING + RING]) = (shifted, shifted);
        }
    }

    #[inline(always)]
    fn input(&self, step: usize, r: usize) -> T::Vector<S> {
        let difference = self.rows[r] - self.columns[step % RING + RING - r];
        difference * difference
    }
}

/// Any number of channels. As an input, it gives the squared distance or its root.
pub(crate) struct Channels<'a, S: Simd, T: Lane, const DEPTH: usize> {
    channels: Vec<Channel<'a, S, T, DEPTH>>,
    root: bool,
    zeros: T::Vector<S>,
    block: Block<S, T, DEPTH>,
}

impl<'a, S: Simd, T: Lane, const DEPTH: usize> Channels<'a, S, T, DEPTH> {
    pub fn new(simd: S, x: ArrayView2<'a, T>, y: ArrayView2<'a, T>, root: bool) -> Self {
        let channels = (0..x.ncols()).map(|channel| Channel::new(simd, x, y, channel)).collect();
        let zeros = T::Vector::splat(simd, T::zeroed());
        Self { channels, root, zeros, block: Block::new(zeros) }
    }
}

impl<S: Simd, T: FloatLane, const DEPTH: usize> CellInputs<S, T> for Channels<'_, S, T, DEPTH> {
    fn begin(&mut self, tile: &Rect) {
        self.channels.iter_mut().for_each(|channel| channel.begin(tile));
    }

    #[inline(always)]
    fn fetch(&mut self, first_step: usize) {
        for channel in &mut self.channels {
            channel.fetch(first_step);
        }
        for step in first_step..first_step + T::Vector::<S>::LEN {
            let mut sums = [self.zeros; DEPTH];
            for channel in &self.channels {
                for (r, sum) in sums.iter_mut().enumerate() {
                    *sum += channel.input(step, r);
                }
            }
            if self.root {
                for sum in &mut sums {
                    *sum = T::root::<S>(*sum);
                }
            }
            self.block.set(step, sums);
        }
    }

    #[inline(always)]
    fn input(&self, step: usize, r: usize) -> T::Vector<S> {
        self.block.get(step, r)
    }
}
