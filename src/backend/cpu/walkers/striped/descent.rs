//! One pass down a striped column, and the scan that carries its gaps from lane to lane.

use fearless_simd::{Bytes, ExtractToken, Simd, SimdBase};

use super::frame::Frame;
use crate::backend::cpu::level::Lane;

/// The rows in one turn of the loop.
const UNROLLED: usize = 4;

/// One row of every lane, in the column last computed.
#[derive(Clone, Copy)]
pub(super) struct Row<V, const PIECES: usize> {
    pub best: V,
    /// Each piece's E, as the next column sees it.
    pub deletions: [V; PIECES],
}

/// The registers of one pass down a column.
pub(super) struct Descent<S: Simd, L: Lane, const PIECES: usize> {
    pub gaps: Gaps<S, L, PIECES>,
    /// The last piece's F that the lanes above pass to each lane, in the column to the west.
    pub carry: L::Vector<S>,
    pub north_west: L::Vector<S>,
    /// Each piece's F that the lane's own rows pass on.
    pub insertions: [L::Vector<S>; PIECES],
    pub peak: L::Vector<S>,
}

impl<S: Simd, L: Lane, const PIECES: usize> Descent<S, L, PIECES> {
    /// A row's true H once the carry is known, from what the descent left there and the `insertions` that it passed on.
    #[inline(always)]
    pub fn completed(&self, best: L::Vector<S>, insertions: [L::Vector<S>; PIECES]) -> L::Vector<S> {
        (if PIECES > 1 { best.max(insertions[PIECES - 1]) } else { best }).max(self.carry)
    }

    #[inline(always)]
    pub fn descend<const FLOOR: bool, const PEAK: bool>(
        &mut self,
        rows: &mut [Row<L::Vector<S>, PIECES>],
        pairs: &[L::Vector<S>],
        grounds: &[L::Vector<S>],
    ) {
        let (whole, rest) = rows.as_chunks_mut::<UNROLLED>();
        let done = whole.len() * UNROLLED;
        for ((rows, pairs), grounds) in
            whole.iter_mut().zip(pairs.as_chunks::<UNROLLED>().0).zip(grounds.as_chunks::<UNROLLED>().0)
        {
            self.take::<FLOOR, PEAK>(rows, pairs, grounds);
        }
        self.take::<FLOOR, PEAK>(rest, &pairs[done..], &grounds[done..]);
    }

    #[inline(always)]
    fn take<const FLOOR: bool, const PEAK: bool>(
        &mut self,
        rows: &mut [Row<L::Vector<S>, PIECES>],
        pairs: &[L::Vector<S>],
        grounds: &[L::Vector<S>],
    ) {
        for ((row, &pair), &ground) in rows.iter_mut().zip(pairs).zip(grounds) {
            let (west, mut deletions) = (row.best.max(self.carry), row.deletions);
            let mut best = self.north_west + pair;
            for &deletion in &deletions {
                best = best.max(deletion);
            }
            if FLOOR {
                best = best.max(ground);
            }
            if PEAK {
                self.peak = self.peak.max(best - ground);
            }
            // F gains nothing by opening from any F, so a row waits for the last only to extend it.
            let before_insertions = best;
            for (piece, deletion) in deletions.iter_mut().enumerate() {
                let opened = before_insertions - self.gaps.opens[piece];
                let insertion = self.insertions[piece].max(opened);
                if piece == 0 {
                    best = best.max(insertion);
                }
                self.insertions[piece] = self.gaps.decayed(piece, insertion);
                *deletion = self.gaps.decayed(piece, (*deletion).max(opened));
            }
            *row = Row { best, deletions };
            self.north_west = west;
        }
    }
}

/// The gap costs in lanes.
#[derive(Clone, Copy)]
pub(super) struct Gaps<S: Simd, L: Lane, const PIECES: usize> {
    simd: S,
    opens: [L::Vector<S>; PIECES],
    /// The short piece's, in one step.
    decay: i32,
    /// Its decay from the first lane to each.
    lane_decays: L::Vector<S>,
    /// The steps after which even a new long gap has overtaken it.
    reach: usize,
    depth: usize,
}

impl<S: Simd, L: Lane, const PIECES: usize> Gaps<S, L, PIECES> {
    #[inline(always)]
    pub fn new(simd: S, frame: Frame<PIECES>, depth: usize) -> Self {
        let (zero, decay) = (L::Vector::splat(simd, L::zeroed()), frame.decay(0));
        let (mut opens, mut lane_decays) = ([zero; PIECES], zero);
        for (open, piece) in opens.iter_mut().zip(frame.pieces) {
            *open = L::Vector::splat(simd, L::of(piece.open));
        }
        for (lane, lane_decay) in lane_decays.as_mut_slice().iter_mut().enumerate() {
            *lane_decay = L::of(decay * (lane * depth) as i32);
        }
        let reach = frame.pieces[PIECES - 1].open.checked_div(decay).unwrap_or(0) as usize;
        Self { simd, opens, decay, lane_decays, reach, depth }
    }

    #[inline(always)]
    pub fn decays(piece: usize) -> bool {
        piece + 1 < PIECES
    }

    /// A piece's E or F, one step on.
    #[inline(always)]
    fn decayed(&self, piece: usize, gap: L::Vector<S>) -> L::Vector<S> {
        self.decayed_by(piece, gap, 1)
    }

    #[inline(always)]
    pub fn decayed_by(&self, piece: usize, gap: L::Vector<S>, steps: usize) -> L::Vector<S> {
        if Self::decays(piece) {
            gap - L::Vector::splat(self.simd, L::of(self.decay * steps as i32))
        } else {
            gap
        }
    }

    /// Each lane's carry, from the F that each lane's `own` rows pass on, and the F that comes `from_above` them all.
    #[inline(always)]
    pub fn scan(&self, piece: usize, own: L::Vector<S>, from_above: L) -> L::Vector<S> {
        let from_neighbour = own.shift_elements_right::<1>(from_above);
        if !Self::decays(piece) {
            running_max::<S, L>(from_neighbour)
        } else if self.reach > self.depth {
            running_max::<S, L>(from_neighbour + self.lane_decays) - self.lane_decays
        } else {
            from_neighbour
        }
    }

    /// Raises H to a `carry` that decays.
    #[inline(always)]
    pub fn apply(&self, piece: usize, mut carry: L::Vector<S>, column: &mut [Row<L::Vector<S>, PIECES>]) {
        for row in column.iter_mut().take(self.reach) {
            row.best = row.best.max(carry);
            carry = self.decayed(piece, carry);
        }
    }

    /// Makes E exact at the end of a tile. An insertion and then a deletion lead to a row for the same cost as that
    /// deletion in a row above, and then the insertion. Or else the insertion came into the tile `from_above`.
    #[inline(always)]
    pub fn open_deletions_from_insertions(
        &self,
        column: &mut [Row<L::Vector<S>, PIECES>],
        from_above: [[L; PIECES]; PIECES],
    ) {
        for (east, from_above) in from_above.into_iter().enumerate() {
            for (south, from_above) in from_above.into_iter().enumerate() {
                let mut own = L::Vector::splat(self.simd, L::LOWEST);
                for row in &*column {
                    own = self.decayed(south, own.max(row.deletions[east] - self.opens[south]));
                }
                let mut offered = self.scan(south, own, from_above);
                for row in &mut *column {
                    row.deletions[east] = row.deletions[east].max(offered);
                    offered = self.decayed(south, offered.max(row.deletions[east] - self.opens[south]));
                }
            }
        }
    }
}

/// Each lane's maximum with all the lanes before it. Shuffles are quickest within a block of 16 bytes.
#[cfg_attr(not(unoptimised), inline(always))]
fn running_max<S: Simd, L: Lane>(mut lanes: L::Vector<S>) -> L::Vector<S> {
    const BLOCK_BYTES: usize = 16;
    let simd = lanes.token();
    let nothing = L::Vector::splat(simd, L::LOWEST).to_bytes();
    macro_rules! within_blocks {
        ($($bytes:literal)*) => {$(
            if const { $bytes >= size_of::<L>() } {
                let moved = nothing.slide_within_blocks::<{ BLOCK_BYTES - $bytes }>(lanes.to_bytes());
                lanes = lanes.max(L::Vector::from_bytes(moved));
            }
        )*};
    }
    within_blocks!(2 4 8);
    let last_lane = <L::Vector<S> as SimdBase<S>>::ByteVector::from_fn(simd, |byte| {
        (BLOCK_BYTES - size_of::<L>() + byte % size_of::<L>()) as u8
    });
    macro_rules! across_blocks {
        ($($lanes:literal)*) => {$(
            if const { $lanes * size_of::<L>() >= BLOCK_BYTES && $lanes < L::Vector::<S>::LEN } {
                let ends = lanes.swizzle_dyn_within_blocks(last_lane);
                lanes = lanes.max(ends.shift_elements_right::<$lanes>(L::LOWEST));
            }
        )*};
    }
    across_blocks!(4 8 16);
    lanes
}
