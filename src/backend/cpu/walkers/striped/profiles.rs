//! A strip's pair scores against each target letter, tilted and laid out as the [striped walker](super)
//! wants them.

use fearless_simd::{Simd, SimdBase};

use crate::backend::cpu::level::Lane;
use crate::rules::align::{Gap, Scoring};

/// A letter's profile is made when the letter first appears, so the rare ones of a large alphabet cost nothing.
pub(super) struct Profiles<S: Simd, L: Lane> {
    /// The strip's codes in striped order, with one past the last code in the rows that are not there.
    query: Vec<u16>,
    /// Where each code's profile starts in `pairs`.
    starts: [Option<u32>; 256],
    pairs: Vec<L::Vector<S>>,
}

impl<S: Simd, L: Lane> Profiles<S, L> {
    const LANES: usize = L::Vector::<S>::LEN;

    pub fn new() -> Self {
        Self { query: Vec::new(), starts: [None; 256], pairs: Vec::new() }
    }

    pub fn begin(&mut self, query: &[u8], scoring: &Scoring) {
        let depth = query.len().div_ceil(Self::LANES);
        self.starts[..scoring.codes()].fill(None);
        self.pairs.clear();
        self.query.clear();
        self.query.resize(depth * Self::LANES, scoring.codes() as u16);
        for (lane, codes) in query.chunks(depth).enumerate() {
            for (row, &code) in self.query.chunks_exact_mut(Self::LANES).zip(codes) {
                row[lane] = code.into();
            }
        }
    }

    pub fn prepare(&mut self, simd: S, letters: &[u8], scoring: &Scoring) {
        for &letter in letters {
            if self.starts[usize::from(letter)].is_none() {
                self.add(simd, letter, scoring);
            }
        }
    }

    #[cold]
    fn add(&mut self, simd: S, letter: u8, scoring: &Scoring) {
        let Gap { open, extend } = scoring.gaps().lower_bound();
        // Two gaps lead round any pair, so no pair need score less than they do.
        let detour = -2 * open;
        let mut by_code = [L::of(detour); 257];
        for (code, pair) in by_code[..scoring.codes()].iter_mut().enumerate() {
            *pair = L::of(detour.max(scoring.pair(code as u8, letter) + 2 * extend));
        }
        let start = self.pairs.len();
        self.starts[usize::from(letter)] = Some(start as u32);
        self.pairs.resize(start + self.query.len() / Self::LANES, L::Vector::splat(simd, L::zeroed()));
        for (pairs, codes) in self.pairs[start..].iter_mut().zip(self.query.chunks_exact(Self::LANES)) {
            pairs
                .as_mut_slice()
                .iter_mut()
                .zip(codes)
                .for_each(|(pair, &code)| *pair = by_code[usize::from(code)]);
        }
    }

    #[inline(always)]
    pub fn of(&self, letter: u8, depth: usize) -> &[L::Vector<S>] {
        &self.pairs[self.starts[usize::from(letter)].expect("the tile's letters were prepared") as usize..]
            [..depth]
    }
}
