//! What a rule's vector form does.

use super::patch::{Coefficients, Patch};
use crate::backend::cpu::processor::Cpu;
use crate::grid::front::{Spread, Tiles};

/// A rule with a vector form.
pub(crate) trait CpuSpread: Spread {
    fn settler(self, cpu: &Cpu, tiles: &Tiles) -> Box<dyn Settler<Self>>;
}

/// One worker's, with its scratch memory.
pub(crate) trait Settler<R: Spread>: Send {
    /// Sweeps a patch until nothing changes. `stirred` is its visit's.
    fn settle(&mut self, patch: &mut Patch<R::Cell>, coefficients: Coefficients<'_, R::Cell>, stirred: u32);

    /// Corrects a grid's `coefficients` from the one numbered `first`. It is given all the grid's cells, and its guide.
    fn correct(
        &self,
        correction: R::Correction,
        read: [&[R::Cell]; 2],
        first: usize,
        coefficients: &mut [R::Cell],
    );
}
