//! Which GPUs there are.

use crate::backend::gpu::driver::{Card, Device, cards};
use crate::backend::gpu::rules::align::resident_for_dna;
use crate::error::{Error, Result};

/// A GPU that the driver reports.
#[derive(Debug)]
#[non_exhaustive]
pub struct Gpu {
    /// Its number, for [`Options::device`](crate::Options::device).
    pub ordinal: usize,
    /// Its product name.
    pub name: String,
    /// Its compute capability, major and minor.
    pub capability: (u32, u32),
    /// Its streaming multiprocessors.
    pub multiprocessors: usize,
    /// Its memory in bytes.
    pub memory: usize,
    /// How many blocks of the kernel for long DNA pairs fit on it at once, or why it cannot be used.
    pub resident_blocks: Result<usize>,
}

/// Lists the GPUs.
///
/// # Errors
/// [`Error::NoGpu`](crate::Error::NoGpu) says why there are none.
pub fn gpus() -> Result<Vec<Gpu>> {
    let describe = |card: Card| Gpu {
        resident_blocks: Device::open(card.ordinal).and_then(|device| resident_for_dna(&device)),
        ordinal: card.ordinal,
        name: card.name,
        capability: card.capability,
        multiprocessors: card.multiprocessors,
        memory: card.memory,
    };
    Ok(cards()?.into_iter().map(describe).collect())
}

/// How many there are, usable or not, which is at least 1.
pub(crate) fn count_cards() -> Result<usize> {
    Ok(cards()?.len())
}

/// Whether there is a card, usable or not.
pub(crate) fn is_present() -> bool {
    !matches!(cards(), Err(Error::NoGpu { present: false, .. }))
}
