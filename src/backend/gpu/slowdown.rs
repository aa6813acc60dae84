//! How a card compares with the H100 whose speeds are in `rates`, by what it says of itself.

use super::driver::Card;
use super::kernel_table::FUSED_FROM;

/// What a kernel's speed follows.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Resource {
    /// Minima and maxima of two scores to a register.
    MinMax,
    F32,
    F64,
    Memory,
}

impl Resource {
    pub const fn of_floats<T>() -> Self {
        if size_of::<T>() == 4 { Self::F32 } else { Self::F64 }
    }
}

/// The cycles of all its multiprocessors.
const H100_CYCLES_PER_SECOND: f64 = 132.0 * 1.98e9;
const H100_BYTES_PER_SECOND: f64 = 3.35e12;

impl Card {
    /// How many times as long as an H100 it takes for a kernel that is bound by `resource`.
    pub(super) fn slowdown(&self, resource: Resource) -> f64 {
        let in_cycles = H100_CYCLES_PER_SECOND / (self.multiprocessors as f64 * self.cycles_per_second);
        // Cards before 8.6 have half as many lanes for f32.
        let in_f32 = in_cycles * if self.capability < (8, 6) { 2.0 } else { 1.0 };
        let slowdown = match resource {
            // By the instructions for one register of cells.
            Resource::MinMax if self.capability < (8, 0) => 2.5 * in_cycles,
            Resource::MinMax if !(FUSED_FROM..12).contains(&self.capability.0) => 1.5 * in_cycles,
            Resource::MinMax => in_cycles,
            Resource::F32 => in_f32,
            Resource::F64 => in_f32 * self.f32_for_one_f64 / 2.0,
            Resource::Memory => H100_BYTES_PER_SECOND / self.bytes_per_second,
        };
        // Some virtual cards report no clock.
        if slowdown.is_normal() { slowdown } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bounds lie around the ratios of the cards' data sheets to an H100's.
    #[test]
    fn a_gaming_card_is_near_in_f32_and_far_behind_in_f64() {
        let rtx_4090 = Card {
            ordinal: 0,
            name: String::new(),
            capability: (8, 9),
            multiprocessors: 128,
            cycles_per_second: 2.52e9,
            f32_for_one_f64: 64.0,
            memory: 24 << 30,
            bytes_per_second: 1.008e12,
            cooperative: true,
            has_watchdog: false,
            shared_per_block: 99 << 10,
        };
        for (resource, bounds) in
            [(Resource::F32, 0.7..0.9), (Resource::F64, 24.0..28.0), (Resource::Memory, 3.2..3.4)]
        {
            assert!(bounds.contains(&rtx_4090.slowdown(resource)), "{resource:?}");
        }
        assert_eq!(Card { cycles_per_second: 0.0, ..rtx_4090 }.slowdown(Resource::MinMax), 1.0);
    }
}
