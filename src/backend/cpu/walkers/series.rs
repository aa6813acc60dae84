//! Gives the [diagonal walker](super::diagonal) the costs of matching the samples of two series.

use fearless_simd::{ExtractToken, Simd, SimdBase, SimdFloat};
use ndarray::{ArrayView1, Axis};

use super::inputs::CellInputs;
use super::skewed::Block;
use crate::backend::cpu::costs::CostBlock;
use crate::backend::cpu::level::{FloatLane, Lane};
use crate::grid::Rect;
use crate::rules::cost::{Cost, Costs};
use crate::rules::float::Float;

/// Holds a block of 16 steps, and the `DEPTH` before it.
const RING: usize = 32;

/// The squared differences of one channel.
///
/// A strip's samples of `x` stay in their lanes. Those of `y` pass through: what vector 0 sees at one step, vector 1
/// sees at the next, and `DEPTH` steps later vector 0 sees it again, one lane on. So a step costs one shift.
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
    pub fn new(simd: S, costs: Costs<'a, T>, channel: usize) -> Self {
        const { assert!(T::Vector::<S>::LEN + DEPTH <= RING) };
        let [x, y] = [costs.x, costs.y].map(|samples| samples.host().index_axis_move(Axis(1), channel));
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
        let (ahead, lanes) = (self.ahead, T::Vector::<S>::LEN);
        // In this form the compiler tests and wraps once for the block, and not at each step.
        let (is_inside, first_slot) = (first_step + lanes <= ahead.len(), first_step % RING / lanes * lanes);
        for (step, slot) in (first_step..first_step + lanes).zip(first_slot..) {
            let sample = if is_inside || step < ahead.len() { ahead[step] } else { T::zeroed() };
            let shifted = self.columns[slot + RING - DEPTH].shift_elements_right::<1>(sample);
            (self.columns[slot], self.columns[slot + RING]) = (shifted, shifted);
        }
    }

    #[inline(always)]
    fn input(&self, step: usize, r: usize) -> T::Vector<S> {
        let difference = self.rows[r] - self.columns[step % RING + RING - r];
        difference * difference
    }
}

/// The squared differences of a few channels, summed. Their root, if the cost is Euclidean.
pub(crate) struct FewChannels<'a, S: Simd, T: Lane, const DEPTH: usize> {
    first: Channel<'a, S, T, DEPTH>,
    others: Vec<Channel<'a, S, T, DEPTH>>,
    takes_root: bool,
    /// By step of the block.
    sums: [[T::Vector<S>; DEPTH]; RING / 2],
}

impl<'a, S: Simd, T: Lane, const DEPTH: usize> FewChannels<'a, S, T, DEPTH> {
    pub fn new(simd: S, costs: Costs<'a, T>) -> Self {
        let first = Channel::new(simd, costs, 0);
        let others = (1..costs.x.ncols()).map(|channel| Channel::new(simd, costs, channel)).collect();
        Self { sums: [first.rows; RING / 2], first, others, takes_root: costs.cost == Cost::Euclidean }
    }
}

impl<S: Simd, T: FloatLane, const DEPTH: usize> CellInputs<S, T> for FewChannels<'_, S, T, DEPTH> {
    fn begin(&mut self, tile: &Rect) {
        self.first.begin(tile);
        self.others.iter_mut().for_each(|channel| channel.begin(tile));
    }

    #[inline(always)]
    fn fetch(&mut self, first_step: usize) {
        let sums = &mut self.sums[..T::Vector::<S>::LEN];
        self.first.fetch(first_step);
        for (sums, step) in sums.iter_mut().zip(first_step..) {
            for (r, sum) in sums.iter_mut().enumerate() {
                *sum = self.first.input(step, r);
            }
        }
        for channel in &mut self.others {
            channel.fetch(first_step);
            for (sums, step) in sums.iter_mut().zip(first_step..) {
                for (r, sum) in sums.iter_mut().enumerate() {
                    *sum += channel.input(step, r);
                }
            }
        }
        if self.takes_root {
            for sum in sums.as_flattened_mut() {
                let floats = T::Floats::from_slice(sum.token(), sum.as_slice());
                floats.sqrt().store_slice(sum.as_mut_slice());
            }
        }
    }

    #[inline(always)]
    fn input(&self, step: usize, r: usize) -> T::Vector<S> {
        self.sums[step % T::Vector::<S>::LEN][r]
    }
}

/// Any cost, over any number of channels. A tile's costs are worked out first, and then read as a matrix is.
pub(crate) struct AnyCost<'a, S: Simd, T: FloatLane, const DEPTH: usize> {
    simd: S,
    costs: CostBlock<'a, S, T>,
    block: Block<S, T, DEPTH>,
}

impl<'a, S: Simd, T: Float + FloatLane, const DEPTH: usize> AnyCost<'a, S, T, DEPTH> {
    /// Of a strip, and so of the columns by which its steps overhang a tile.
    const HEIGHT: usize = T::Vector::<S>::LEN * DEPTH;

    pub fn new(simd: S, costs: Costs<'a, T>) -> Self {
        let block = Block::new(T::Vector::splat(simd, T::zeroed()));
        Self { simd, costs: CostBlock::new(simd, costs, Self::HEIGHT), block }
    }
}

impl<S: Simd, T: Float + FloatLane, const DEPTH: usize> CellInputs<S, T> for AnyCost<'_, S, T, DEPTH> {
    fn begin(&mut self, tile: &Rect) {
        self.costs.fill(tile, Self::HEIGHT);
    }

    #[inline(always)]
    fn fetch(&mut self, first_step: usize) {
        let (simd, cells, pitch) =
            (self.simd, &self.costs.cells[Self::HEIGHT + first_step..], self.costs.pitch);
        self.block.load(
            #[inline(always)]
            |i| T::Vector::from_slice(simd, &cells[i * (pitch - 1)..][..T::Vector::<S>::LEN]),
        );
    }

    #[inline(always)]
    fn input(&self, step: usize, r: usize) -> T::Vector<S> {
        self.block.get(step, r)
    }
}
