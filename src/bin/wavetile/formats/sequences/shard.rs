//! One of several jobs that share a file's records out among themselves.

use std::str::FromStr;

/// Records are dealt out like cards, which needs no count of them and evens out a file that is sorted by length.
#[derive(Clone, Copy)]
pub struct Shard {
    /// From 0.
    index: usize,
    count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// About its part of `total`.
    pub fn share_of(self, total: u64) -> u64 {
        total / self.count as u64
    }

    /// Whether the record with this index, from 0, is in the shard.
    pub fn owns(self, record: usize) -> bool {
        record % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(number, count)| (number.parse::<usize>(), count.parse())) {
            Some((Ok(number @ 1..), Ok(count))) if number <= count => Ok(Self { index: number - 1, count }),
            _ => Err("expected I/N with I from 1 to N, such as 3/8"),
        }
    }
}
