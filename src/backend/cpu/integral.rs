//! The plain loops serve this rule.

use super::{Cpu, CpuRule};
use crate::Result;
use crate::backend::reference;
use crate::grid::{Lattice, Rect, Recurrence, Sweep, TableSink};
use crate::problems::integral::{Summand, SummedArea};

impl<T: Summand> CpuRule for SummedArea<'_, T> {
    fn sweep_on_cpu(
        &self,
        _: &Cpu,
        sweep: &Sweep<'_, T>,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<Lattice<T>> {
        reference::sweep(self, sweep, sink)
    }

    fn seconds_on_cpu(&self, _: &Cpu, rect: &Rect) -> f64 {
        self.cells(rect) as f64 / 1e9
    }
}
