//! A tile's ground and tilt.

use std::array::from_fn;

use crate::backend::cpu::level::Lane;
use crate::rules::align::{Gap, Scores};

/// Converts between scores and one tile's lanes. A ground may wrap around; its distance to a score never does.
#[derive(Clone, Copy)]
pub(super) struct Frame<const PIECES: usize> {
    pub pieces: [Gap; PIECES],
    pub ground: i32,
}

/// H, and each piece's gap as the next cell sees it, be it extended or newly opened.
pub(super) type Edge<L, const PIECES: usize> = (L, [L; PIECES]);

impl<const PIECES: usize> Frame<PIECES> {
    #[inline(always)]
    pub fn tilt(self) -> i32 {
        self.pieces[PIECES - 1].extend
    }

    #[inline(always)]
    pub fn decay(self, piece: usize) -> i32 {
        self.pieces[piece].extend - self.tilt()
    }

    /// The score that is 0 in a lane, `distance` rows and columns from the corner.
    #[inline(always)]
    pub fn zero_at(self, distance: usize) -> i32 {
        self.ground.wrapping_sub(self.tilt() * distance as i32)
    }

    #[inline(always)]
    pub fn enter<L: Lane>(self, Scores { best, gaps }: Scores<PIECES>, distance: usize) -> Edge<L, PIECES> {
        let zero = self.zero_at(distance);
        let gap = |piece: usize| gaps[piece].max(best - self.pieces[piece].open) - self.decay(piece);
        (L::of(best.wrapping_sub(zero)), from_fn(|piece| L::of(gap(piece).wrapping_sub(zero))))
    }

    #[inline(always)]
    pub fn leave<L: Lane + Into<i32>>(
        self,
        (best, gaps): Edge<L, PIECES>,
        distance: usize,
    ) -> Scores<PIECES> {
        let zero = self.zero_at(distance);
        let gaps = from_fn(|piece| zero.wrapping_add(gaps[piece].into() + self.decay(piece)));
        Scores { best: zero.wrapping_add(best.into()), gaps }
    }

    /// The highest E that the first row passes east of a tile, if it opens from an F of the `top` border. By the
    /// deletion's piece, and then by the insertion's.
    #[inline(always)]
    pub fn deletions_from_above<L: Lane + Into<i32>>(self, top: &[Edge<L, PIECES>]) -> [[L; PIECES]; PIECES] {
        let highest = |east: usize, south: usize| {
            let extend = |deletion: i32, (_, gaps): &Edge<L, PIECES>| {
                deletion.max(gaps[south].into()) - self.decay(east)
            };
            L::of(top.iter().fold(i32::MIN, extend) - self.pieces[east].open)
        };
        from_fn(|east| from_fn(|south| highest(east, south)))
    }
}
