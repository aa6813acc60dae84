//! A kernel that is ready to launch.

use super::kernel_table::{KernelConfig, KernelFamily, WalkerKind};
use crate::backend::gpu::driver::{Device, Kernel};
use crate::error::{Error, Result};

/// One entry point, loaded.
#[derive(Clone)]
pub(crate) struct LoadedKernel {
    pub family: KernelFamily,
    pub config: KernelConfig,
    pub function: Kernel,
    pub shared_bytes: usize,
    /// The blocks that fit on the card at once.
    pub resident: usize,
}

impl LoadedKernel {
    /// `None` if the card cannot hold one block, with `rule_bytes` of shared memory for the rule.
    pub fn load(
        device: &Device,
        family: KernelFamily,
        config: KernelConfig,
        rule_bytes: usize,
    ) -> Result<Option<Self>> {
        let shared_bytes = family.shared_bytes(config) + rule_bytes;
        if shared_bytes > device.card().shared_per_block {
            return Ok(None);
        }
        let kernel = device.kernel(family.name, &family.entry(config))?;
        Self::new(device, family, config, kernel, shared_bytes)
    }

    /// The same for a kernel that is loaded already.
    pub fn new(
        device: &Device,
        family: KernelFamily,
        config: KernelConfig,
        function: Kernel,
        shared_bytes: usize,
    ) -> Result<Option<Self>> {
        let each = device.blocks_per_multiprocessor(&function, 32 * family.warps(config), shared_bytes)?;
        let resident = each * device.card().multiprocessors;
        Ok((resident > 0).then_some(Self { family, config, function, shared_bytes, resident }))
    }

    pub fn strip_rows(&self) -> usize {
        self.family.strip_rows(self.config)
    }

    /// The strips in `height` rows, as the walker cuts them.
    pub fn strips(&self, height: usize) -> usize {
        let left_over = if self.family.walker == WalkerKind::Matrix { 0 } else { height % self.config.rows };
        (height - left_over).div_ceil(self.strip_rows()) + usize::from(left_over > 0)
    }
}

pub(crate) fn no_kernel_fits() -> Error {
    Error::unusable_gpu("the card has too little shared memory for any kernel of this problem")
}
