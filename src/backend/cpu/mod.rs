//! The chain on threads and vector lanes.

use std::fmt;

use crate::Result;
use crate::grid::{Lattice, Rect, Recurrence, Sweep, TableSink};

/// A set of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VectorLevel {
    /// 512-bit vectors, with the features of Ice Lake and Zen 4.
    Avx512,
    /// 256-bit vectors.
    Avx2,
    /// Arm's 128-bit vectors.
    Neon,
    /// What every processor of the target has.
    Portable,
}

impl VectorLevel {
    /// The levels that this processor has, best first.
    pub fn available() -> Vec<Self> {
        vec![Self::Portable]
    }
}

impl fmt::Display for VectorLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Neon => "neon",
            Self::Portable => "portable",
        })
    }
}

/// The processor, at one vector level. Its threads are those of the current rayon pool.
pub(crate) struct Cpu {
    level: VectorLevel,
}

impl Cpu {
    pub fn new(level: Option<VectorLevel>) -> Result<Self> {
        Ok(Self { level: level.unwrap_or(VectorLevel::Portable) })
    }

    /// What `Stats::device` says.
    pub fn describe(&self) -> String {
        format!("CPU, {}, {} threads", self.level, rayon::current_num_threads())
    }
}

/// A recurrence with a vector form.
pub(crate) trait CpuRule: Recurrence + Sized {
    fn sweep_on_cpu(
        &self,
        _cpu: &Cpu,
        sweep: &Sweep<'_, Self::Edge>,
        sink: Option<TableSink<'_, Self::Edge>>,
    ) -> Result<Lattice<Self::Edge>> {
        super::reference::sweep(self, sweep, sink)
    }

    /// A rough time for `rect`, for choosing a back end.
    fn seconds_on_cpu(&self, _cpu: &Cpu, rect: &Rect) -> f64 {
        rect.cells() as f64 / 5e8
    }
}

impl CpuRule for crate::problems::align::rule::Affine<'_> {}
impl<T: crate::Real> CpuRule for crate::problems::path::MinPlus<'_, T> {}
