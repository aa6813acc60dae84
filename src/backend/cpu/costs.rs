//! The costs of matching samples, in vectors. Like a small matrix product, a few rows meet a few vectors of columns in
//! registers, while each cost is still summed from the first channel to the last.

use fearless_simd::{Simd, SimdBase, SimdFloat};

use super::level::FloatLane;
use crate::grid::Rect;
use crate::rules::cost::{Cost, Costs, metres_of};
use crate::rules::float::Float;

/// With two vectors, these rows give the eight sums that keep two pipes of four stages busy.
pub(super) const ROWS: usize = 4;
const VECTORS: usize = 2;

/// `x` and `y` have an item for each channel.
#[inline(always)]
pub(super) fn costs_of<S: Simd, T: Float, V: SimdFloat<S, Element = T>, const N: usize>(
    simd: S,
    cost: Cost,
    x: &[[T; ROWS]],
    y: &[[V; N]],
) -> [[V; ROWS]; N] {
    let zero = V::splat(simd, T::zero());
    let mut sums = [[zero; ROWS]; N];
    // Macros rather than closures, which the compiler may leave outside the vector level.
    macro_rules! add_channels {
        (|$sum:ident, $x:ident, $y:ident| $value:expr) => {
            for (x, y) in x.iter().zip(y) {
                for r in 0..ROWS {
                    for v in 0..N {
                        let ($sum, $x, $y) = (sums[v][r], V::splat(simd, x[r]), y[v]);
                        sums[v][r] = $value;
                    }
                }
            }
        };
    }
    macro_rules! update {
        (|$sum:ident| $value:expr) => {
            for sum in sums.as_flattened_mut() {
                let $sum = *sum;
                *sum = $value;
            }
        };
    }
    // Each cost has its own loop: after a shared one, the compiler takes square roots that are not wanted.
    match cost {
        Cost::Squared => add_channels!(|sum, x, y| sum + (x - y) * (x - y)),
        Cost::Manhattan => add_channels!(|sum, x, y| sum + (x - y).abs()),
        Cost::Euclidean => {
            add_channels!(|sum, x, y| sum + (x - y) * (x - y));
            update!(|sum| sum.sqrt());
        }
        Cost::Cosine => {
            add_channels!(|sum, x, y| x.mul_add_precise(y, sum));
            update!(|sum| (V::splat(simd, T::one()) - sum).max(zero));
        }
        Cost::Haversine => {
            add_channels!(|sum, x, y| sum + (x - y) * (x - y));
            update!(|sum| {
                let mut metres = sum;
                for lane in 0..V::LEN {
                    metres[lane] = metres_of(sum[lane]);
                }
                metres
            });
        }
    }
    sums
}

/// Appends each channel's samples in [`ROWS`] rows from `first`. Past the series' end they repeat its last.
#[inline(always)]
pub(super) fn gather_rows<T: Float>(costs: &Costs<'_, T>, first: usize, to: &mut Vec<[T; ROWS]>) {
    let (samples, length) = (by_channel(costs, 0), costs.x.nrows());
    let rows: [usize; ROWS] = std::array::from_fn(|r| (first + r).min(length - 1));
    to.extend(samples.chunks_exact(length).map(|channel| rows.map(|row| channel[row])));
}

/// All the samples of `x`, or for `axis` 1 of `y`.
#[inline(always)]
pub(super) fn by_channel<'a, T>(costs: &Costs<'a, T>, axis: usize) -> &'a [T] {
    [&costs.x, &costs.y][axis].host().reversed_axes().to_slice().expect("samples lie channel by channel")
}

/// Works out the costs in one rectangle after another.
pub(super) struct CostBlock<'a, S: Simd, T: FloatLane> {
    simd: S,
    costs: Costs<'a, T>,
    x: Vec<[T; ROWS]>,
    y: Vec<[T::Floats<S>; VECTORS]>,
    /// Row by row, with a `margin` of any numbers on both sides.
    pub cells: Vec<T>,
    pub pitch: usize,
    margin: usize,
}

impl<'a, S: Simd, T: Float + FloatLane> CostBlock<'a, S, T> {
    const LANES: usize = T::Floats::<S>::LEN;

    pub fn new(simd: S, costs: Costs<'a, T>, margin: usize) -> Self {
        Self { simd, costs, x: Vec::new(), y: Vec::new(), cells: Vec::new(), pitch: 0, margin }
    }

    /// Leaves room for `height` rows, if `rect` has fewer.
    pub fn fill(&mut self, rect: &Rect, height: usize) {
        // An odd number of cache lines keeps the rows from competing for one set.
        let line = 64 / size_of::<T>();
        self.pitch = ((2 * self.margin + rect.width() + VECTORS * Self::LANES).div_ceil(line) | 1) * line;
        let length = height.next_multiple_of(ROWS) * self.pitch;
        self.cells.resize(self.cells.len().max(length), T::zero());
        self.x.clear();
        rect.rows.clone().step_by(ROWS).for_each(|first| gather_rows(&self.costs, first, &mut self.x));
        self.y.resize(self.costs.y.ncols(), [T::Floats::splat(self.simd, T::zero()); VECTORS]);
        self.simd.vectorize(
            #[inline(always)]
            || self.fill_in_vectors(rect),
        );
    }

    #[inline(always)]
    fn fill_in_vectors(&mut self, rect: &Rect) {
        let Self { simd, costs, ref x, ref mut y, ref mut cells, pitch, margin } = *self;
        let (samples, length, run) = (by_channel(&costs, 1), costs.y.nrows(), VECTORS * Self::LANES);
        for first in (0..rect.width()).step_by(run) {
            for (channel, vectors) in y.iter_mut().enumerate() {
                // What follows a channel's last sample will do for the columns that are not there.
                let (ahead, mut spare) = (&samples[channel * length + rect.columns.start + first..], None);
                let ahead = ahead.get(..run).unwrap_or_else(|| spare.insert(padded(ahead, run)));
                for (v, vector) in vectors.iter_mut().enumerate() {
                    *vector = T::Floats::from_slice(simd, &ahead[v * Self::LANES..][..Self::LANES]);
                }
            }
            for (x, rows) in x.chunks_exact(y.len()).zip(cells.chunks_exact_mut(ROWS * pitch)) {
                let found = costs_of(simd, costs.cost, x, y);
                for r in 0..ROWS {
                    let row = &mut rows[r * pitch + margin + first..][..run];
                    for v in 0..VECTORS {
                        found[v][r].store_slice(&mut row[v * Self::LANES..][..Self::LANES]);
                    }
                }
            }
        }
    }
}

#[cold]
fn padded<T: Float>(samples: &[T], length: usize) -> Vec<T> {
    samples.iter().copied().chain(std::iter::repeat(T::zero())).take(length).collect()
}
