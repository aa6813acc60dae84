//! Many small grids at once: sequences laid end to end, and which of them meet.

use std::ops::Range;

use bytemuck::Pod;

use super::allocate::{try_collect, try_zeros};
use crate::error::Result;

/// A thread is not worth waking for fewer elements than this.
const SMALLEST_SHARE: usize = 1 << 16;

/// Sequences end to end.
pub(crate) struct Sequences<T = u8> {
    pub codes: Vec<T>,
    /// Where each sequence starts in `codes`, and then where the last one ends.
    pub offsets: Vec<u64>,
}

impl<T: Pod + Send> Sequences<T> {
    /// Makes `count` sequences, which `write` fills in parallel. The error is that of the first one that fails.
    pub fn fill(
        count: usize,
        length: impl Fn(usize) -> usize,
        write: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
    ) -> Result<Self> {
        let mut end = 0;
        let offsets = try_collect((0..count + 1).map(|index| {
            end += index.checked_sub(1).map_or(0, &length) as u64;
            end
        }))?;
        let mut codes = try_zeros(end as usize)?;
        fill_range(0..count, &offsets, &mut codes, &write)?;
        Ok(Self { codes, offsets })
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Where a sequence lies in `codes`.
    #[inline]
    pub fn range(&self, index: usize) -> Range<usize> {
        self.offsets[index] as usize..self.offsets[index + 1] as usize
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[T] {
        &self.codes[self.range(index)]
    }
}

fn fill_range<T: Send>(
    range: Range<usize>,
    offsets: &[u64],
    codes: &mut [T],
    write: &(impl Fn(usize, &mut [T]) -> Result<()> + Sync),
) -> Result<()> {
    let place = |index: usize| (offsets[index] - offsets[range.start]) as usize;
    if range.len() < 2 || codes.len() < 2 * SMALLEST_SHARE {
        return range.clone().try_for_each(|index| write(index, &mut codes[place(index)..place(index + 1)]));
    }
    let middle = range.start.midpoint(range.end);
    let (first, second) = codes.split_at_mut(place(middle));
    let (first, second) = rayon::join(
        || fill_range(range.start..middle, offsets, first, write),
        || fill_range(middle..range.end, offsets, second, write),
    );
    first.and(second)
}

/// Which queries meet which targets, and in what order.
#[derive(Clone, Copy)]
pub(crate) enum Pairing<'a> {
    /// Every query against every target, query by query.
    Cross,
    /// A query's index and a target's.
    Listed(&'a [[u32; 2]]),
}

/// Cuts `0..count` into consecutive ranges of at most `most` items that weigh at most `heaviest` together. An
/// item that weighs more stands alone.
pub(crate) fn cut(
    count: usize,
    most: usize,
    heaviest: usize,
    weight: impl Fn(usize) -> usize,
) -> Vec<Range<usize>> {
    let (mut ranges, mut load) = (Vec::<Range<usize>>::new(), 0);
    for index in 0..count {
        let weight = weight(index);
        load += weight;
        match ranges.last_mut() {
            Some(last) if last.len() < most && load <= heaviest => last.end += 1,
            _ => {
                ranges.push(index..index + 1);
                load = weight;
            }
        }
    }
    ranges
}
