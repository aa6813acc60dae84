//! Which GPUs there are, and whether this build can use them.

use std::ffi::{CStr, c_int};

use cust::sys::CUdevice;
use cust::sys::CUdevice_attribute::*;

use super::api::call;
use super::built::{OLDEST_CAPABILITY, TOOLKIT_MAJOR};
use crate::backend::gpu::driver::types::Card;
use crate::error::{Error, Result};

/// Every GPU that the driver shows, usable or not.
pub fn cards() -> Result<Vec<Card>> {
    (0..start_driver()?).map(|ordinal| Ok(describe(ordinal)?.0)).collect()
}

/// The card at `ordinal`, if the kernels can run on it.
pub fn usable_card(ordinal: usize) -> Result<(Card, CUdevice)> {
    let count = start_driver()?;
    if ordinal >= count {
        return Err(Error::unusable_gpu(format!(
            "there is no device {ordinal}; the driver shows {count}, numbered from 0"
        )));
    }
    let (card, handle) = describe(ordinal)?;
    if card.capability < OLDEST_CAPABILITY {
        let ((major, minor), (oldest_major, oldest_minor)) = (card.capability, OLDEST_CAPABILITY);
        let remedy = match card.capability {
            (..7, _) => "the kernels need 7.0 or later".into(),
            // CUDA 13 compiles for 7.5 and later only.
            (7, ..5) => format!("rebuild with a CUDA 12 toolkit and WAVETILE_CUDA_ARCHS={major}{minor}"),
            _ => format!("rebuild with WAVETILE_CUDA_ARCHS={major}{minor}"),
        };
        return Err(Error::unusable_gpu(format!(
            "{} is too old: it has compute capability {major}.{minor}, and this build needs \
             {oldest_major}.{oldest_minor}; {remedy}",
            card.name
        )));
    }
    Ok((card, handle))
}

/// Gives the number of cards, which is at least 1.
fn start_driver() -> Result<usize> {
    let (mut count, mut version) = (0, 0);
    // SAFETY: these may be called any number of times from any thread, and the pointers are to locals.
    unsafe {
        call!(cuInit(0))?;
        call!(cuDeviceGetCount(&mut count))?;
        call!(cuDriverGetVersion(&mut version))?;
    }
    let (major, minor) = (version / 1000, version % 1000 / 10);
    if count == 0 {
        Err(Error::no_gpu("the driver shows no device; check nvidia-smi and CUDA_VISIBLE_DEVICES"))
    } else if major < TOOLKIT_MAJOR {
        let rebuild =
            if major >= 12 { format!(", or rebuild with a CUDA {major} toolkit") } else { String::new() };
        Err(Error::unusable_gpu(format!(
            "the NVIDIA driver is too old: it runs CUDA {major}.{minor}, and this build needs {TOOLKIT_MAJOR}.0; \
             update the driver{rebuild}"
        )))
    } else {
        Ok(count as usize)
    }
}

fn describe(ordinal: usize) -> Result<(Card, CUdevice)> {
    let (mut handle, mut name, mut memory) = (0, [0_u8; 256], 0);
    // SAFETY: the pointers are to locals, and the name's length leaves its last byte 0.
    unsafe {
        call!(cuDeviceGet(&mut handle, ordinal as c_int))?;
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, handle))?;
        call!(cuDeviceTotalMem_v2(&mut memory, handle))?;
    }
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuDeviceGetAttribute(&mut value, which, handle)) }.map(|()| value as u32)
    };
    let card = Card {
        ordinal,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        capability: (
            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
        cycles_per_second: 1e3 * f64::from(attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?),
        f32_for_one_f64: attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)?.into(),
        memory,
        // The bus moves its width in bits twice in each cycle.
        bytes_per_second: 2e3 / 8.0
            * f64::from(attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?)
            * f64::from(attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)?),
        cooperative: attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
        has_watchdog: attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
        shared_per_block: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize,
    };
    Ok((card, handle))
}
