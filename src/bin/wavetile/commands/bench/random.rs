//! Seeded inputs for the tests, the benches and the samples: the same on every platform.

#![allow(dead_code, reason = "each target that includes this file uses a part of it")]

use ndarray::Array2;

pub const BASES: &[u8] = b"ACGT";
pub const AMINO_ACIDS: &[u8] = b"ACDEFGHIKLMNPQRSTVWY";

/// SplitMix64. It is spelt out so that no dependency's update can change the committed samples.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    /// Both ends are included.
    pub fn between(&mut self, low: i32, high: i32) -> i32 {
        low + self.below((high - low) as usize + 1) as i32
    }

    /// From 0 up to 1.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn letters(&mut self, alphabet: &[u8], length: usize) -> Vec<u8> {
        (0..length).map(|_| self.pick(alphabet)).collect()
    }

    /// A copy with an edit at about `rate` of its letters: substitutions, and some short gaps.
    pub fn mutated(&mut self, original: &[u8], alphabet: &[u8], rate: f64) -> Vec<u8> {
        let mut copy = Vec::with_capacity(original.len());
        let mut at = 0;
        while at < original.len() {
            let gap = 1 + self.below(4);
            match self.chance(rate).then(|| self.below(10)) {
                Some(0) => copy.extend(self.letters(alphabet, gap)),
                Some(1) => at += gap,
                edit => {
                    copy.push(if edit.is_some() { self.pick(alphabet) } else { original[at] });
                    at += 1;
                }
            }
        }
        copy
    }

    /// A copy of DNA with an edit at `rate` of its letters: 80% substitutions, and 20% gaps of one letter.
    pub fn apart(&mut self, original: &[u8], rate: f64) -> Vec<u8> {
        let mut copy = Vec::with_capacity(original.len());
        for &base in original {
            match self.chance(rate).then(|| self.below(10)) {
                None => copy.push(base),
                Some(0) => copy.extend([base, self.pick(BASES)]),
                Some(1) => {}
                Some(_) => {
                    copy.extend(std::iter::repeat_with(|| self.pick(BASES)).find(|&other| other != base))
                }
            }
        }
        copy
    }

    /// Sequences of exactly these lengths, the shorter a mutated copy of some stretch of the longer.
    pub fn related(&mut self, alphabet: &[u8], (rows, columns): (usize, usize), rate: f64) -> [Vec<u8>; 2] {
        let (short, long) = (rows.min(columns), rows.max(columns));
        let original = self.letters(alphabet, long);
        let start = self.below(long - short + 1);
        let mut copy = self.mutated(&original[start..start + short], alphabet, rate);
        copy.resize_with(short, || self.pick(alphabet));
        if rows <= columns { [copy, original] } else { [original, copy] }
    }

    /// Costs from 0 up to 1.
    pub fn costs(&mut self, shape: (usize, usize)) -> Array2<f64> {
        Array2::from_shape_simple_fn(shape, || self.unit())
    }
}
