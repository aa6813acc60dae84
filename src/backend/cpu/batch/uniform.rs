//! Pair scores for lanes with a query each. There is no gather to look them up with, so this serves the scorings
//! that one test of two letters' bits settles.
//!
//! | Alphabet | Bits of a row, and of a column | Some in common | None in common |
//! | --- | --- | --- | --- |
//! | DNA | its bases, in both | a match | a mismatch, or the score of `N` |
//! | others | its code and the code's inverse, in opposite orders | a mismatch | a match |

use fearless_simd::{Select, Simd, SimdBase};

use super::walker::{BLOCK, LaneScores};
use crate::rules::align::{Affine, Alphabet, Scoring};

/// A scoring in which a pair scores `overlapping` if it has a bit in common, or else the higher `disjoint`.
pub(super) struct Uniform {
    overlapping: i16,
    /// By code: as a row, and as a column.
    letters: Vec<[Letter<i16>; 2]>,
    /// What lies below a lane's last row, where no score may be positive.
    blank: Letter<i16>,
}

#[derive(Clone, Copy)]
pub(super) struct Letter<V> {
    bits: V,
    disjoint: V,
}

impl Uniform {
    /// `None` if the scoring is of another kind.
    pub fn of(scoring: &Scoring) -> Option<Self> {
        let codes = (0..scoring.codes()).map(|code| code as u8);
        // A score that does not fit fails the comparison below.
        let worst = |code| codes.clone().map(|other| scoring.pair(code, other) as i16).fold(0, i16::min);
        let matched = scoring.pair(0, 0) as i16;
        let uniform = if scoring.alphabet() == Alphabet::Dna {
            // Under unit costs a letter that stands for no base still equals itself.
            let bits = |code: u8| match scoring.bases(code) {
                [0, 0] if scoring.pair(code, code) == i32::from(matched) => [0x10 << (code % 2); 2],
                bases => bases.map(i16::from),
            };
            let letter = |code| bits(code).map(|bits| Letter { bits, disjoint: worst(code) });
            let blank = Letter { bits: 0, disjoint: 0 };
            Self { overlapping: matched, letters: codes.clone().map(letter).collect(), blank }
        } else {
            let letter = |code: u8| {
                [[code, !code], [!code, code]]
                    .map(|bytes| Letter { bits: i16::from_le_bytes(bytes), disjoint: matched })
            };
            let blank = Letter { bits: !0, disjoint: 0 };
            Self { overlapping: worst(0), letters: codes.clone().map(letter).collect(), blank }
        };
        let agrees = |query, target| scoring.pair(query, target) == i32::from(uniform.pair(query, target));
        let all_agree = codes.clone().all(|query| codes.clone().all(|target| agrees(query, target)));
        all_agree.then_some(uniform)
    }

    fn pair(&self, query: u8, target: u8) -> i16 {
        let (row, column) = (self.letters[usize::from(query)][0], self.letters[usize::from(target)][1]);
        if row.bits & column.bits == 0 { row.disjoint.max(column.disjoint) } else { self.overlapping }
    }
}

/// The letters of a group's pairs, by row and by column.
pub(super) struct Letters<'a, S: Simd> {
    uniform: &'a Uniform,
    overlapping: S::i16s,
    blank: Letter<S::i16s>,
    rows: Vec<Letter<S::i16s>>,
    columns: Vec<Letter<S::i16s>>,
    block: [Letter<S::i16s>; BLOCK],
}

impl<'a, S: Simd> Letters<'a, S> {
    pub fn new(simd: S, uniform: &'a Uniform) -> Self {
        let splat = |value| S::i16s::splat(simd, value);
        let blank = Letter { bits: splat(uniform.blank.bits), disjoint: splat(uniform.blank.disjoint) };
        let overlapping = splat(uniform.overlapping);
        Self { uniform, overlapping, blank, rows: Vec::new(), columns: Vec::new(), block: [blank; BLOCK] }
    }

    /// No pair has more than these rows and columns.
    pub fn set_pairs<'p>(
        &mut self,
        pairs: impl Iterator<Item = Affine<'p>>,
        (rows, columns): (usize, usize),
    ) {
        self.rows.clear();
        self.rows.resize(rows, self.blank);
        self.columns.resize(columns, self.blank);
        for (lane, Affine { query, target, .. }) in pairs.enumerate() {
            for (side, (vectors, codes)) in
                [(&mut self.rows, query), (&mut self.columns, target)].into_iter().enumerate()
            {
                for (vector, &code) in vectors.iter_mut().zip(codes) {
                    let Letter { bits, disjoint } = self.uniform.letters[usize::from(code)][side];
                    (vector.bits[lane], vector.disjoint[lane]) = (bits, disjoint);
                }
            }
        }
    }
}

impl<S: Simd> LaneScores<S::i16s> for Letters<'_, S> {
    type Row = Letter<S::i16s>;

    #[inline(always)]
    fn rows(&self) -> &[Self::Row] {
        &self.rows
    }

    #[inline(always)]
    fn turn_to<const N: usize>(&mut self, first: usize) {
        self.block[..N].copy_from_slice(&self.columns[first..first + N]);
    }

    #[inline(always)]
    fn pairs(&self, row: &Self::Row) -> [S::i16s; BLOCK] {
        let mut pairs = [self.overlapping; BLOCK];
        for (pair, column) in pairs.iter_mut().zip(&self.block) {
            // With AVX-512 the `&` and the comparison can be one `vptestnmw`.
            let is_disjoint = (row.bits & column.bits).simd_eq(0);
            *pair = is_disjoint.select(row.disjoint.max(column.disjoint), self.overlapping);
        }
        pairs
    }
}
