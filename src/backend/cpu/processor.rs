//! The CPU, as a back end.

use super::level::{Token, VectorLevel};
use crate::backend::rates;
use crate::error::{Error, Result};

/// The processor, at one vector level. Its threads are those of the current rayon pool.
pub(crate) struct Cpu {
    pub(super) level: VectorLevel,
    pub(super) token: Token,
}

impl Cpu {
    /// The default is the best level that the processor has.
    pub fn new(level: Option<VectorLevel>) -> Result<Self> {
        let available = VectorLevel::available();
        let level = level.unwrap_or(available[0]);
        let token = level.token().ok_or_else(|| {
            let names: Vec<_> = available.iter().map(VectorLevel::to_string).collect();
            Error::invalid(format!("this processor lacks vector level {level}; it has {}", names.join(", ")))
        })?;
        Ok(Self { level, token })
    }

    /// What `Stats::device` says.
    pub fn describe(&self) -> String {
        let threads = rayon::current_num_threads();
        format!("CPU, {}, {threads} thread{}", self.level, if threads == 1 { "" } else { "s" })
    }

    pub fn lanes<L>(&self) -> usize {
        self.level.vector_bytes() / size_of::<L>()
    }
}

/// How many times faster `threads` are than one.
pub(crate) fn speed_up(threads: usize) -> f64 {
    (threads as f64).powf(rates::CPU_SCALING)
}
