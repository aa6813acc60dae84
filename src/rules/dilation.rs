//! Greyscale dilation under a mask. A cell is an integer key, and its coefficient is its mask.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops::Not;

use bytemuck::Pod;

use crate::grid::front::{CALM, Layer, Spread, Urgency};
use crate::grid::{Element, place_of};

/// `i32` or `i64`.
pub(crate) trait Key: Pod + Element + Ord + Not<Output = Self> + Into<i64> {
    const LOWEST: Self;
    const HIGHEST: Self;
}

impl Key for i32 {
    const LOWEST: Self = Self::MIN;
    const HIGHEST: Self = Self::MAX;
}

impl Key for i64 {
    const LOWEST: Self = Self::MIN;
    const HIGHEST: Self = Self::MAX;
}

#[derive(Clone, Copy)]
pub(crate) struct DilationRule<K> {
    pub through_corners: bool,
    key: PhantomData<K>,
}

impl<K> DilationRule<K> {
    pub fn new(through_corners: bool) -> Self {
        Self { through_corners, key: PhantomData }
    }
}

impl<K: Key> Spread for DilationRule<K> {
    type Cell = K;
    type Correction = Infallible;
    const WALL: K = K::LOWEST;

    #[inline]
    fn update(&self, around: impl Fn([isize; 3]) -> K, mask: K) -> K {
        let ways = (0..27).map(|code| place_of(code, [3; 3]).map(|step| step as isize - 1));
        let ways =
            ways.filter(|way| self.through_corners || way.iter().filter(|&&step| step != 0).count() <= 1);
        ways.map(around).fold(K::LOWEST, K::max).min(mask)
    }

    /// The highest level goes first.
    #[inline(always)]
    fn stir(_: K, new: K, neighbour: K, mask: K) -> Urgency {
        let level = new.min(mask);
        if level > neighbour { (level.into() ^ i64::MIN).cast_unsigned() } else { CALM }
    }

    fn correct(&self, never: Infallible, _: impl Fn(Layer, [isize; 3]) -> K, _: K) -> K {
        match never {}
    }
}
