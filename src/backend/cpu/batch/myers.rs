//! Edit distances of short queries in infix mode, with a whole column in the bits of one lane (Myers, 1999).
//!
//! Each lane has its own query, and all read the same target. A query takes the top bits. The rows before it match
//! every letter, and so repeat the top border.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::{Simd, SimdInt, SimdIntElement};
use rayon::prelude::*;

use crate::error::Result;
use crate::grid::Monitor;
use crate::grid::batch::cut;
use crate::rules::align::Batch;

/// Each column waits for the last, so this many vectors take turns.
const VECTORS: usize = 2;
/// With fewer, a target to each lane is faster.
const FEWEST_QUERIES: usize = 4;
const LETTERS_IN_A_TASK: usize = 1 << 16;

pub(super) trait Word: SimdIntElement + Into<i64> {
    /// Keeps the low bits.
    fn of(bits: i64) -> Self;
}

impl Word for i32 {
    fn of(bits: i64) -> Self {
        bits as Self
    }
}

impl Word for i64 {
    fn of(bits: i64) -> Self {
        bits
    }
}

/// Scores the queries of a crossed batch that need words of `W`, and no narrower ones, against every target.
pub(super) fn score_in_words<S: Simd, W: Word, V: SimdInt<S, Element = W>>(
    simd: S,
    batch: &Batch<'_>,
    monitor: &Monitor,
    scores: &[AtomicI32],
) -> Result<()> {
    let Batch { queries, targets, .. } = *batch;
    let rows = |query: usize| queries.range(query).len();
    let chosen =
        Vec::from_iter((0..queries.len()).filter(|&query| rows(query).next_multiple_of(32) == W::BITS));
    if chosen.len() < FEWEST_QUERIES {
        return Ok(());
    }
    let tasks = cut(targets.len(), usize::MAX, LETTERS_IN_A_TASK, |target| targets.range(target).len());
    chosen.par_chunks(VECTORS * V::LEN).try_for_each(|group| {
        let patterns = Patterns::<V>::new(simd, batch, group);
        let all_rows: usize = group.iter().map(|&query| rows(query)).sum();
        tasks.par_iter().try_for_each(|task| {
            for target in task.clone() {
                let best = simd.vectorize(
                    #[inline(always)]
                    || patterns.best_scores(targets.get(target)),
                );
                for (query, &score) in group.iter().zip(best.iter().flat_map(V::as_slice)) {
                    scores[query * targets.len() + target].store(score.into() as i32, Relaxed);
                }
            }
            monitor.advance((targets.offsets[task.end] - targets.offsets[task.start]) * all_rows as u64)
        })
    })
}

struct Patterns<V> {
    /// By target code: the rows that match it.
    matches: Vec<[V; VECTORS]>,
    left_border: [Column<V>; VECTORS],
}

#[derive(Clone, Copy)]
struct Column<V> {
    /// The rows whose distance is one more than that of the row before, and those where it is one less.
    rises: V,
    falls: V,
    /// Minus the last row's distance.
    score: V,
}

impl<V> Patterns<V> {
    fn new<S: Simd, W: Word>(simd: S, batch: &Batch<'_>, group: &[usize]) -> Self
    where
        V: SimdInt<S, Element = W>,
    {
        let lanes = |vector: usize, word: &dyn Fn(&[u8]) -> i64| {
            V::from_fn(simd, |lane| {
                W::of(group.get(vector * V::LEN + lane).map_or(0, |&query| word(batch.queries.get(query))))
            })
        };
        let unequal = |query: &[u8], code: usize| {
            let bits = query.iter().zip(W::BITS - query.len()..);
            bits.fold(0, |word, (&letter, bit)| {
                word | i64::from(batch.scoring.pair(letter, code as u8) != 0) << bit
            })
        };
        let matches = |code| std::array::from_fn(|vector| lanes(vector, &|query| !unequal(query, code)));
        let left_border = std::array::from_fn(|vector| Column {
            rises: lanes(vector, &|query| !0 << (W::BITS - query.len())),
            falls: lanes(vector, &|_| 0),
            score: lanes(vector, &|query| -(query.len() as i64)),
        });
        Self { matches: (0..batch.scoring.codes()).map(matches).collect(), left_border }
    }

    #[inline(always)]
    fn best_scores<S: Simd, W: Word>(&self, target: &[u8]) -> [V; VECTORS]
    where
        V: SimdInt<S, Element = W>,
    {
        let mut columns = self.left_border;
        let mut best = columns.map(|column| column.score);
        for &code in target {
            let matches = &self.matches[usize::from(code)];
            for k in 0..VECTORS {
                let Column { rises, falls, score } = columns[k];
                // The rows that equal the cell to their north-west. The sum's carry runs down a stretch of rises.
                let level = (((matches[k] & rises) + rises) ^ rises) | matches[k] | falls;
                let (grown, shrunk) = (falls | !(level | rises), rises & level);
                let last_row = W::BITS as u32 - 1;
                let score = score + (grown >> last_row) - (shrunk >> last_row);
                let (grown, shrunk) = (grown << 1, shrunk << 1);
                columns[k] = Column { rises: shrunk | !(level | grown), falls: grown & level, score };
                best[k] = best[k].max(score);
            }
        }
        best
    }
}
