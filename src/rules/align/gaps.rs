//! What gaps cost: the least of one or two affine *pieces*.
//!
//! Either way a longer gap costs no less, and one gap no more than two that share its letters. The proofs about
//! bands and ranges rest on that.

use std::fmt;

/// A gap of `k` letters costs `open + k * extend`, as in BLAST and minimap2. Neither may be negative.
///
/// parasail and Biopython count the first letter in the opening, so 11 and 1 here are their 12 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    /// Paid once for each gap.
    pub open: i32,
    /// Paid for each of its letters.
    pub extend: i32,
}

impl Gap {
    /// Of a gap of so many `letters`, at least one.
    #[inline]
    pub(crate) fn cost(self, letters: usize) -> i64 {
        i64::from(self.open) + letters as i64 * i64::from(self.extend)
    }

    pub(crate) fn is_negative(self) -> bool {
        self.open < 0 || self.extend < 0
    }
}

/// A scoring's pieces. The long one costs more for a first letter, and less for each further one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct GapCosts {
    pub short: Gap,
    pub long: Option<Gap>,
}

impl GapCosts {
    pub fn one_piece(gap: Gap) -> Self {
        Self { short: gap, long: None }
    }

    /// Drops a piece that is never the cheaper, unless it is negative and so has yet to be refused.
    pub fn two_piece(mut pieces: [Gap; 2]) -> Self {
        pieces.sort_by_key(|piece| (piece.cost(1), piece.extend));
        let [short, long] = pieces;
        Self { short, long: (long.extend < short.extend || long.is_negative()).then_some(long) }
    }

    /// The short piece first.
    pub fn pieces(self) -> impl Iterator<Item = Gap> {
        std::iter::once(self.short).chain(self.long)
    }

    /// The same for code that [`with_pieces`] has chosen.
    #[inline]
    pub fn to_array<const PIECES: usize>(self) -> [Gap; PIECES] {
        assert_eq!(PIECES, self.pieces().count());
        std::array::from_fn(|piece| self.long.filter(|_| piece > 0).unwrap_or(self.short))
    }

    /// The piece that a gap of so many `letters` pays.
    #[inline]
    pub fn piece_for(self, letters: usize) -> Gap {
        self.long.filter(|long| long.cost(letters) < self.short.cost(letters)).unwrap_or(self.short)
    }

    /// Of a gap of so many `letters`, or of none.
    #[inline]
    pub fn cost(self, letters: usize) -> i64 {
        if letters == 0 { 0 } else { self.piece_for(letters).cost(letters) }
    }

    /// The dearest single piece that overcharges no gap. It has the cheapest extension.
    #[inline]
    pub fn lower_bound(self) -> Gap {
        let extend = self.long.unwrap_or(self.short).extend;
        Gap { open: self.short.open + (self.short.extend - extend), extend }
    }

    /// The dearest opening with the dearest extension, which bound every step of either piece.
    #[inline]
    pub fn upper_bound(self) -> Gap {
        Gap { open: self.long.unwrap_or(self.short).open, extend: self.short.extend }
    }
}

/// Such as `open 11, extend 1`, or `open 4,24, extend 2,1`.
impl fmt::Display for GapCosts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Gap { open, extend } = self.short;
        match self.long {
            None => write!(f, "open {open}, extend {extend}"),
            Some(long) => write!(f, "open {open},{}, extend {extend},{}", long.open, long.extend),
        }
    }
}

/// Evaluates `$body` with the constant `$pieces` set to a scoring's number of pieces. So one piece pays nothing for
/// the second.
macro_rules! with_pieces {
    ($scoring:expr, $pieces:ident => $body:expr) => {
        if $scoring.long_gap_costs().is_none() {
            const $pieces: usize = 1;
            $body
        } else {
            const $pieces: usize = 2;
            $body
        }
    };
}
pub(crate) use with_pieces;
