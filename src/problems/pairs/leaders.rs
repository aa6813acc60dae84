//! The nearest neighbours that each series has so far.

use crate::problems::number::Real;
use crate::rules::formula::statements::Extreme;

/// A series of `y` that is close to one of `x`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Nearest<T> {
    /// Its place in its set, from 0. Of several equally close, the first comes first.
    pub row: usize,
    /// The distance to it.
    pub value: T,
}

pub(super) struct Leaders<T> {
    /// Nearest first.
    pub lists: Vec<Vec<Nearest<T>>>,
    count: usize,
    /// A value times this is a key, of which the least is the nearest.
    sign: T,
    /// For each list, the key above which nothing can enter.
    cutoffs: Vec<T>,
}

impl<T: Real> Leaders<T> {
    pub fn new(series: usize, count: usize, seeks: Extreme) -> Self {
        let sign = if seeks == Extreme::Min { T::one() } else { -T::one() };
        Self { lists: vec![Vec::new(); series], count, sign, cutoffs: vec![T::infinity(); series] }
    }

    pub fn cutoff(&self, series: usize) -> T {
        self.cutoffs[series]
    }

    #[inline]
    pub fn offer(&mut self, series: usize, row: usize, value: T) {
        if self.sign * value <= self.cutoffs[series] {
            let (list, sign) = (&mut self.lists[series], self.sign);
            let rank = list.partition_point(|other| (sign * other.value, other.row) < (sign * value, row));
            list.insert(rank, Nearest { row, value });
            list.truncate(self.count);
            self.cutoffs[series] = list.get(self.count - 1).map_or(T::infinity(), |last| sign * last.value);
        }
    }
}
