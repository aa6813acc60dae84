//! The two ways of holding two scores in a register, and what each asks of a scoring.

use std::ops::RangeInclusive;

use crate::backend::gpu::driver::Card;
use crate::backend::gpu::kernel_table::{
    Alignments, FUSED_FROM, KernelConfig, KernelFamily, PackedAlignments,
};
use crate::backend::gpu::options::Packing;
use crate::rules::align::LaneScope;

/// `Halves` or `Shorts`, of `kernels/lanes.cuh`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packed {
    Halves,
    Shorts,
}

impl Packed {
    /// The fastest that the card has and the user allows.
    pub fn on(card: &Card, allowed: Packing) -> Option<Self> {
        match allowed {
            Packing::Wide => None,
            Packing::Shorts if card.capability.0 >= FUSED_FROM => Some(Self::Shorts),
            _ => Some(Self::Halves),
        }
    }

    pub fn of(self, families: PackedAlignments) -> Alignments {
        families[self as usize]
    }

    /// The greatest magnitude that is exact.
    pub fn highest(self) -> i32 {
        [2047, i16::MAX.into()][self as usize]
    }

    /// A base is rounded down to a multiple of this.
    pub fn base_step(self) -> i64 {
        [256, 1024][self as usize]
    }

    /// What a profile's byte can hold.
    pub fn pair_scores(self) -> RangeInclusive<i32> {
        [0, -127][self as usize]..=127
    }

    /// The cells that share a base: those of a place, or of the whole strip.
    pub fn scope(self, family: KernelFamily, config: KernelConfig, is_tilted: bool) -> LaneScope {
        let places = [1, family.places()][self as usize];
        LaneScope::Tile {
            ahead: places * config.rows + config.tile + 2,
            behind: (places + 1) * config.step + 1,
            is_tilted,
        }
    }
}
