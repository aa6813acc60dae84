//! The CUDA driver, as the rest of the crate sees it.
//!
//! Only this module knows cust and the `cuda` feature. Without the feature the same types exist, but none can
//! be made.

#[cfg_attr(feature = "cuda", path = "cuda/mod.rs")]
#[cfg_attr(not(feature = "cuda"), path = "absent.rs")]
mod implementation;
mod types;

pub use self::implementation::*;
pub use self::types::*;

/// The first GPU, real or emulated, or else a note that the calling test is skipped.
#[cfg(test)]
pub fn device_for_test() -> Option<Device> {
    match Device::open(0) {
        Err(absent @ crate::error::Error::NoGpu { .. }) => {
            eprintln!("skipped: {absent}");
            None
        }
        opened => Some(opened.unwrap()),
    }
}
