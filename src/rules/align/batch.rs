//! Many pairs at once, as back ends take them.

use super::affine::Affine;
use super::mode::Mode;
use super::scoring::Scoring;
use crate::grid::Band;
use crate::grid::batch::{Pairing, Sequences};

/// In place of a score: the back end has declined this pair. The range check keeps real scores above it.
pub(crate) const DECLINED: i32 = i32::MIN;

/// A pair with both sides longer is left to the chain, which can skip cells.
pub(crate) const LONGEST_IN_LANES: usize = 4096;
/// The same for either side of a pair that is to be traced. Its table takes 16 bytes a cell, in every warp.
pub(crate) const LONGEST_TRACED_IN_LANES: usize = 2048;

/// One of a batch's pairs, on its way to the chain.
#[derive(Clone, Copy)]
pub(crate) struct ChainedPair {
    pub index: usize,
    pub band: Option<Band>,
}

/// Pairs of encoded sequences, each on one strand.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub scoring: &'a Scoring,
    pub mode: Mode,
    pub queries: &'a Sequences,
    pub targets: &'a Sequences,
    pub pairing: Pairing<'a>,
}

impl<'a> Batch<'a> {
    /// The number of pairs.
    pub fn len(&self) -> usize {
        match self.pairing {
            Pairing::Cross => self.queries.len() * self.targets.len(),
            Pairing::Listed(pairs) => pairs.len(),
        }
    }

    /// The indices of a pair's query and target.
    #[inline]
    pub fn pair(&self, index: usize) -> [usize; 2] {
        match self.pairing {
            Pairing::Cross => [index / self.targets.len(), index % self.targets.len()],
            Pairing::Listed(pairs) => pairs[index].map(|side| side as usize),
        }
    }

    /// A pair's grid.
    #[inline]
    pub fn rule(&self, index: usize) -> Affine<'a> {
        let [query, target] = self.pair(index);
        let (query, target) = (self.queries.get(query), self.targets.get(target));
        Affine { query, target, scoring: self.scoring, mode: self.mode }
    }
}
