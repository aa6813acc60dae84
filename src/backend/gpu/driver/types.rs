//! The plain data that crosses the driver's interface.

use std::ops::Range;

/// What a GPU says about itself.
#[derive(Clone, Debug)]
pub struct Card {
    pub ordinal: usize,
    pub name: String,
    pub capability: (u32, u32),
    pub multiprocessors: usize,
    /// Of one of them.
    pub cycles_per_second: f64,
    /// How many operations in f32 take as long as one in f64.
    pub f32_for_one_f64: f64,
    /// In bytes, used or not.
    pub memory: usize,
    /// What its memory can deliver.
    pub bytes_per_second: f64,
    /// Whether it takes cooperative launches.
    pub cooperative: bool,
    /// Whether it drives a display, and so kills a kernel that runs for seconds.
    pub has_watchdog: bool,
    /// The most shared memory that a block can opt in to, in bytes.
    pub shared_per_block: usize,
}

/// CUDA source to compile at run time.
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub struct Source {
    pub code: String,
    /// The name and text of each file that it includes.
    pub headers: &'static [(&'static str, &'static str)],
    /// Its one entry point.
    pub entry: String,
}

/// The shape of a one-dimensional launch.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub struct Launch {
    pub blocks: usize,
    pub threads: usize,
    pub shared_bytes: usize,
    pub cooperative: bool,
}

/// Part of a [`Buffer`]: `count` rows of `width` bytes, which start `pitch` bytes apart from `offset` on.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub struct PitchedRows {
    pub offset: usize,
    pub pitch: usize,
    pub width: usize,
    pub count: usize,
}

impl From<Range<usize>> for PitchedRows {
    fn from(bytes: Range<usize>) -> Self {
        Self { offset: bytes.start, pitch: bytes.len(), width: bytes.len(), count: 1 }
    }
}
