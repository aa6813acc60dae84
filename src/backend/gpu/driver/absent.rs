//! The driver of a build without CUDA. Nothing opens, so no method is ever called; `cuda/` documents them.

#![allow(dead_code, clippy::missing_safety_doc)]

use std::convert::Infallible;
use std::ops::Range;
use std::time::Duration;

use super::types::{Card, Launch, PitchedRows, Source};
use crate::error::{Error, Result};

pub fn cards() -> Result<Vec<Card>> {
    Err(not_built())
}

fn not_built() -> Error {
    Error::no_gpu(
        "this build has no GPU back end; rebuild it with `--features cuda` \
         (without a CUDA toolkit, run scripts/fetch-cuda first)",
    )
}

macro_rules! uninhabited {
    ($($name:ident { $($($word:ident)+ (&$($receiver:ident)+ $(, $parameter:ty)*) $(-> $result:ty)?;)* })*) => {$(
        #[derive(Clone)]
        pub struct $name(Infallible);

        impl $name {
            $(pub $($word)+(&$($receiver)+ $(, _: $parameter)*) $(-> $result)? {
                unreachable!()
            })*
        }
    )*};
}

uninhabited! {
    Device {
        fn card(&self) -> &Card;
        fn free_memory(&self) -> Result<usize>;
        fn free_idle_memory(&self);
        fn trim_idle_memory(&self, usize);
        fn kernel(&self, &str, &str) -> Result<Kernel>;
        fn compiled(&self, Source) -> Result<Kernel>;
        fn has_compiled(&self, &Source) -> bool;
        fn blocks_per_multiprocessor(&self, &Kernel, usize, usize) -> Result<usize>;
        fn buffer(&self, usize) -> Result<Buffer>;
        fn pinned(&self, usize) -> Result<Pinned>;
        fn stream(&self) -> Result<Stream>;
        unsafe fn borrowed_stream(&self, u64) -> Stream;
        fn event(&self) -> Result<Event>;
        fn abandon(&self);
    }
    Compiler {
        fn compile(&self, &Source, (u32, u32)) -> Result<Vec<u8>>;
    }
    Kernel {}
    Buffer {
        fn address(&self) -> u64;
        fn len(&self) -> usize;
    }
    Pinned {
        fn address(&self) -> u64;
        fn bytes(&self) -> &[u8];
        fn bytes_mut(&mut self) -> &mut [u8];
    }
    Stream {
        fn zero(&self, &Buffer, Range<usize>) -> Result<()>;
        unsafe fn zero_at(&self, u64, usize) -> Result<()>;
        fn copy(&self, &Buffer, &Buffer, usize) -> Result<()>;
        unsafe fn copy_to_device(&self, &Pinned, &Buffer, PitchedRows) -> Result<()>;
        unsafe fn copy_to_host(&self, &Buffer, PitchedRows, &mut Pinned, usize) -> Result<()>;
        unsafe fn launch(&self, &Kernel, Launch, &[u64]) -> Result<()>;
        fn record(&self, &Event) -> Result<()>;
        fn follow(&self, &Event) -> Result<()>;
        fn is_done(&self) -> Result<bool>;
        fn synchronize(&self) -> Result<()>;
    }
    Event {
        fn is_done(&self) -> Result<bool>;
        fn synchronize(&self) -> Result<()>;
        fn since(&self, &Event) -> Result<Duration>;
    }
}

impl Device {
    pub fn open(_ordinal: usize) -> Result<Self> {
        Err(not_built())
    }
}

impl Compiler {
    pub fn of_a_toolkit() -> Result<Self> {
        Err(not_built())
    }
}
