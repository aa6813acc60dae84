//! Pair scores for lanes with a query each. There is no gather to look them up with, so this serves the scorings
//! that a comparison settles: a match, a mismatch, and wildcards such as `N`, which match nothing.

use fearless_simd::{Select, Simd, SimdBase};

use super::walker::{BLOCK, Feed};
use crate::Scoring;
use crate::problems::align::rule::Affine;

/// What a row holds in place of a wildcard's code, or below a lane's last row. No column holds it.
const NO_CODE: i16 = -1;

/// A scoring in which a pair that is no match scores the higher of its two letters' misses.
pub(super) struct Uniform {
    matched: i16,
    /// By code, as rows hold them.
    letters: [Letter<i16>; 256],
}

#[derive(Clone, Copy)]
pub(super) struct Letter<V> {
    code: V,
    /// Never positive.
    miss: V,
}

impl Uniform {
    /// `None` if the scoring is of another kind.
    pub fn of(scoring: &Scoring) -> Option<Self> {
        let codes = (0..scoring.codes()).map(|code| code as u8);
        let matched = i16::try_from(scoring.pair(0, 0)).ok()?;
        let mut letters = [Letter { code: NO_CODE, miss: 0 }; 256];
        for code in codes.clone() {
            let miss = codes.clone().map(|other| scoring.pair(code, other)).min()?;
            letters[usize::from(code)] = Letter {
                code: if scoring.pair(code, code) == matched.into() { code.into() } else { NO_CODE },
                miss: i16::try_from(miss).ok().filter(|&miss| miss <= 0)?,
            };
        }
        let agrees = |query: u8, target: u8| {
            let [row, column] = [query, target].map(|code| letters[usize::from(code)]);
            let pair = if row.code == target.into() { matched } else { row.miss.max(column.miss) };
            scoring.pair(query, target) == pair.into()
        };
        let all_agree = codes.clone().all(|query| codes.clone().all(|target| agrees(query, target)));
        all_agree.then_some(Self { matched, letters })
    }
}

/// The letters of a group's pairs, by row and by column.
pub(super) struct Letters<'a, S: Simd> {
    uniform: &'a Uniform,
    matched: S::i16s,
    blank: Letter<S::i16s>,
    rows: Vec<Letter<S::i16s>>,
    columns: Vec<Letter<S::i16s>>,
    block: [Letter<S::i16s>; BLOCK],
}

impl<'a, S: Simd> Letters<'a, S> {
    pub fn new(simd: S, uniform: &'a Uniform) -> Self {
        let blank = Letter { code: S::i16s::splat(simd, NO_CODE), miss: S::i16s::splat(simd, 0) };
        let matched = S::i16s::splat(simd, uniform.matched);
        Self { uniform, matched, blank, rows: Vec::new(), columns: Vec::new(), block: [blank; BLOCK] }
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
        let letters = &self.uniform.letters;
        for (lane, Affine { query, target, .. }) in pairs.enumerate() {
            for (row, &code) in self.rows.iter_mut().zip(query) {
                let Letter { code, miss } = letters[usize::from(code)];
                (row.code[lane], row.miss[lane]) = (code, miss);
            }
            for (column, &code) in self.columns.iter_mut().zip(target) {
                (column.code[lane], column.miss[lane]) = (code.into(), letters[usize::from(code)].miss);
            }
        }
    }
}

impl<S: Simd> Feed<S::i16s> for Letters<'_, S> {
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
        let mut pairs = [self.matched; BLOCK];
        for (pair, column) in pairs.iter_mut().zip(&self.block) {
            *pair = row.code.simd_eq(column.code).select(self.matched, row.miss.max(column.miss));
        }
        pairs
    }
}
