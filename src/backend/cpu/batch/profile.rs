//! Pair scores for lanes that share their query. In each column, every letter of the query is looked up once
//! against the lanes' target letters, and the rows then only load it.

use fearless_simd::{Select, Simd, SimdBase, SimdInt};

use super::walker::{BLOCK, LaneScores, Narrow};
use crate::rules::align::Scoring;

/// The entries that one byte shuffle chooses from.
const PAGE: usize = 16;

/// A scoring's table as bytes: for each query code, pages of target codes, each repeated across a vector.
pub(super) struct Pages<S: Simd> {
    pages: Vec<S::u8s>,
    per_code: usize,
}

impl<S: Simd> Pages<S> {
    /// `None` if a score does not fit in a byte. If `swapped`, the scoring's queries are the targets here.
    pub fn new(simd: S, scoring: &Scoring, swapped: bool) -> Option<Self> {
        let (codes, per_code) = (scoring.codes(), scoring.codes().div_ceil(PAGE));
        let page = |index: usize| {
            S::u8s::from_fn(simd, |lane| {
                let (row, column) =
                    (index / per_code, (index % per_code * PAGE + lane % PAGE).min(codes - 1));
                let (query, target) = if swapped { (column, row) } else { (row, column) };
                scoring.pair(query as u8, target as u8) as u8
            })
        };
        let fits = scoring.table().iter().all(|&pair| i8::try_from(pair).is_ok());
        fits.then(|| Self { pages: (0..codes * per_code).map(page).collect(), per_code })
    }
}

pub(super) struct Profile<'a, S: Simd, V> {
    simd: S,
    pages: &'a Pages<S>,
    query: &'a [u8],
    /// The codes that occur in the query.
    present: Vec<u8>,
    /// The targets' codes by column, in every byte of their lane.
    columns: Vec<V>,
    /// The pages that those codes reach into.
    used_pages: usize,
    /// By query code.
    pairs: Vec<[V; BLOCK]>,
}

impl<'a, S: Simd, L: Narrow, V: SimdInt<S, Element = L, ByteVector = S::u8s>> Profile<'a, S, V> {
    pub fn new(simd: S, pages: &'a Pages<S>) -> Self {
        let pairs = vec![[V::splat(simd, L::of(0)); BLOCK]; pages.pages.len() / pages.per_code];
        Self { simd, pages, query: &[], present: Vec::new(), columns: Vec::new(), used_pages: 0, pairs }
    }

    /// The longest comes first.
    pub fn set_targets<'t>(&mut self, targets: impl Iterator<Item = &'t [u8]>) {
        self.columns.clear();
        let mut highest = 0;
        for (lane, target) in targets.enumerate() {
            self.columns.resize(target.len().max(self.columns.len()), V::splat(self.simd, L::of(0)));
            for (column, &code) in self.columns.iter_mut().zip(target) {
                column[lane] = L::of(i32::from(code) * 0x0101);
            }
            highest = target.iter().copied().fold(highest, u8::max);
        }
        self.used_pages = usize::from(highest) / PAGE + 1;
    }

    pub fn set_query(&mut self, query: &'a [u8]) {
        let mut occurs = [false; 256];
        query.iter().for_each(|&code| occurs[usize::from(code)] = true);
        self.present.clear();
        self.present.extend((0..self.pairs.len()).filter(|&code| occurs[code]).map(|code| code as u8));
        self.query = query;
    }
}

impl<S: Simd, L: Narrow, V: SimdInt<S, Element = L, ByteVector = S::u8s>> LaneScores<V>
    for Profile<'_, S, V>
{
    type Row = u8;

    #[inline(always)]
    fn rows(&self) -> &[u8] {
        self.query
    }

    #[inline(always)]
    fn turn_to<const N: usize>(&mut self, first: usize) {
        let mut codes = [self.columns[first].to_bytes(); N];
        for (codes, column) in codes.iter_mut().zip(&self.columns[first..first + N]) {
            *codes = column.to_bytes();
        }
        for &code in &self.present {
            let pages = &self.pages.pages[usize::from(code) * self.pages.per_code..][..self.used_pages];
            let mut bytes = codes;
            for k in 0..N {
                bytes[k] = pages[0].swizzle_dyn_within_blocks(codes[k] & (PAGE as u8 - 1));
            }
            for (number, page) in pages.iter().enumerate().skip(1) {
                for k in 0..N {
                    let found = page.swizzle_dyn_within_blocks(codes[k] & (PAGE as u8 - 1));
                    bytes[k] = codes[k].simd_ge((number * PAGE) as u8).select(found, bytes[k]);
                }
            }
            for (pair, bytes) in self.pairs[usize::from(code)].iter_mut().zip(bytes) {
                // Every byte of a wider lane holds the score, and the shift leaves one with its sign.
                *pair = if size_of::<L>() == 1 { V::from_bytes(bytes) } else { V::from_bytes(bytes) >> 8 };
            }
        }
    }

    #[inline(always)]
    fn pairs(&self, &code: &u8) -> [V; BLOCK] {
        self.pairs[usize::from(code)]
    }
}
