//! Which k-mers of a pair's shorter sequence occur in the longer, and where.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::rules::align::{Affine, Alphabet};

/// The letters that one thread scans or counts at a time.
const CHUNK: usize = 1 << 17;
/// One seed in so many occurs by chance, at most.
const SEED_RARITY: usize = 32;

// The test for kinship looks up runs of neighbouring k-mers, at only some places of the longer sequence.
const SAMPLE_RARITY: usize = 512;
const SAMPLE_RUN: usize = 64;
const SAMPLE_STRIDE: usize = 16;

/// A pair by length, whichever is the query.
pub(super) struct Sides<'a> {
    pub rule: Affine<'a>,
    pub shorter: &'a [u8],
    pub longer: &'a [u8],
    /// Whether the shorter is the target.
    pub is_transposed: bool,
}

impl<'a> Sides<'a> {
    pub fn of(&rule: &Affine<'a>) -> Self {
        let is_transposed = rule.target.len() < rule.query.len();
        let (shorter, longer) =
            if is_transposed { (rule.target, rule.query) } else { (rule.query, rule.target) };
        Self { rule, shorter, longer, is_transposed }
    }

    /// Turns something of the shorter and the longer into the query's and the target's, or back.
    pub fn turn<T>(&self, (first, second): (T, T)) -> (T, T) {
        if self.is_transposed { (second, first) } else { (first, second) }
    }

    /// A test that costs unrelated pairs next to nothing. DNA passes up to about 15% apart.
    pub fn seem_related(&self) -> bool {
        let length = self.length_for(SAMPLE_RARITY);
        let runs = (self.shorter.len() / 2048).clamp(12, 256);
        let Some(room) = self.shorter.len().checked_sub(SAMPLE_RUN + length) else { return false };
        let firsts = (0..runs).map(|run| run * room / runs);
        let starts = Vec::from_iter(firsts.flat_map(|first| first..first + SAMPLE_RUN));
        let found = self.look_up(&starts, length, SAMPLE_STRIDE);
        found.iter().filter(|&&found| found != Occurrence::Never).count() >= runs / 4
    }

    /// The shortest k-mers of which one in `rarity` occurs by chance.
    fn length_for(&self, rarity: usize) -> usize {
        let bits_per_letter = if self.rule.scoring.alphabet() == Alphabet::Protein { 4 } else { 2 };
        let bits = (rarity * self.longer.len()).next_power_of_two().ilog2();
        (bits.div_ceil(bits_per_letter) as usize).min(size_of::<u128>())
    }

    /// Looks for the k-mers at `starts` of the shorter sequence, at every `stride`-th place of the longer.
    fn look_up(&self, starts: &[usize], length: usize, stride: usize) -> Vec<Occurrence> {
        let mut table = Table::with_room_for(starts.len());
        let mask = u128::MAX >> (8 * (size_of::<u128>() - length));
        let slots = Vec::from_iter(starts.iter().map(|&start| table.insert(hash(self.shorter, start, mask))));
        let places = (self.longer.len() + 1).saturating_sub(length);
        (0..places.div_ceil(CHUNK)).into_par_iter().for_each(|chunk| {
            for place in (chunk * CHUNK..places.min((chunk + 1) * CHUNK)).step_by(stride) {
                table.record(hash(self.longer, place, mask), place);
            }
        });
        slots.into_iter().map(|slot| table.occurrence(slot)).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occurrence {
    Never,
    Once(u32),
    Often,
}

/// The shorter sequence as k-mers that do not overlap, less those with an unusual letter.
pub(super) struct Seeds<'a> {
    pub sides: &'a Sides<'a>,
    pub length: usize,
    pub starts: Vec<usize>,
    pub occurrences: Vec<Occurrence>,
    /// How often each code occurs in the shorter sequence, and in the longer.
    pub counts: [[usize; 256]; 2],
    /// The codes that seeds hold. One N would otherwise set the price of every mismatch.
    pub is_usual: [bool; 256],
}

impl<'a> Seeds<'a> {
    pub fn find(sides: &'a Sides<'a>) -> Self {
        let (length, counts) =
            (sides.length_for(SEED_RARITY), [sides.shorter, sides.longer].map(count_codes));
        let is_usual: [bool; 256] = std::array::from_fn(|code| {
            counts[0][code] > sides.shorter.len() / 256
                && sides.rule.scoring.pair(code as u8, code as u8) >= 0
        });
        let seeds = sides.shorter.chunks_exact(length).zip((0..).step_by(length));
        let usual = seeds.filter(|(seed, _)| seed.iter().all(|&code| is_usual[usize::from(code)]));
        let starts = Vec::from_iter(usual.map(|(_, start)| start));
        Self { sides, length, occurrences: sides.look_up(&starts, length, 1), starts, counts, is_usual }
    }
}

fn count_codes(codes: &[u8]) -> [usize; 256] {
    let in_chunk = |chunk: &[u8]| {
        let mut counts = [0; 256];
        chunk.iter().for_each(|&code| counts[usize::from(code)] += 1);
        counts
    };
    codes
        .par_chunks(CHUNK)
        .map(in_chunk)
        .reduce(|| [0; 256], |a, b| std::array::from_fn(|code| a[code] + b[code]))
}

/// Of the letters from `start` on that `mask` keeps. It is never 0, and its high bits are the best mixed.
#[inline]
fn hash(codes: &[u8], start: usize, mask: u128) -> u64 {
    let word = match codes[start..].first_chunk() {
        Some(&bytes) => u128::from_le_bytes(bytes),
        None => codes[start..].iter().rfold(0, |word, &code| word << 8 | u128::from(code)),
    } & mask;
    let (low, high) = (word as u64, (word >> 64) as u64);
    (low ^ high.rotate_left(4)).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(high) | 1
}

/// Open addressing on hashes alone. A collision makes a seed seem to occur, which can only widen the band.
struct Table {
    hashes: Vec<u64>,
    /// One more than the place at which each was seen, 0, or `OFTEN`.
    places: Vec<AtomicU32>,
    /// Eight bits for each slot. Most k-mers are not in the table, and this turns them away from a nearer cache.
    filter: Vec<u8>,
    /// From a hash to its first slot.
    shift: u32,
}

impl Table {
    const OFTEN: u32 = u32::MAX;

    fn with_room_for(count: usize) -> Self {
        let slots = (2 * count).next_power_of_two().max(2);
        let places = (0..slots).map(|_| AtomicU32::new(0)).collect();
        Self { hashes: vec![0; slots], places, filter: vec![0; slots], shift: u64::BITS - slots.ilog2() }
    }

    /// A hash's first slot, and its bit there.
    #[inline]
    fn home(&self, hash: u64) -> (usize, u8) {
        ((hash >> self.shift) as usize, 1 << (hash >> (self.shift - 3) & 7))
    }

    /// The slot that holds `hash`, or else the empty one where it belongs.
    #[inline]
    fn slot(&self, hash: u64) -> usize {
        let mut slot = self.home(hash).0;
        while self.hashes[slot] != hash && self.hashes[slot] != 0 {
            slot = (slot + 1) & (self.hashes.len() - 1);
        }
        slot
    }

    fn insert(&mut self, hash: u64) -> usize {
        let ((home, bit), slot) = (self.home(hash), self.slot(hash));
        self.filter[home] |= bit;
        self.hashes[slot] = hash;
        slot
    }

    #[inline]
    fn record(&self, hash: u64, place: usize) {
        let (home, bit) = self.home(hash);
        if self.filter[home] & bit == 0 {
            return;
        }
        let slot = self.slot(hash);
        if self.hashes[slot] == hash {
            let next = |seen| {
                (seen != Self::OFTEN).then_some(if seen == 0 { place as u32 + 1 } else { Self::OFTEN })
            };
            _ = self.places[slot].fetch_update(Relaxed, Relaxed, next);
        }
    }

    fn occurrence(&self, slot: usize) -> Occurrence {
        match self.places[slot].load(Relaxed) {
            0 => Occurrence::Never,
            Self::OFTEN => Occurrence::Often,
            place => Occurrence::Once(place - 1),
        }
    }
}
