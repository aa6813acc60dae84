//! An open GPU and the kernels loaded on it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::c_int;
use std::sync::Arc;

use parking_lot::Mutex;

use super::api::call;
use super::built::FATBINS;
use super::card::usable_card;
use super::context::Context;
use super::memory::{Buffer, Pinned, Pool};
use super::module::{Kernel, Module};
use super::nvrtc::Compiler;
use super::stream::{Event, Stream};
use crate::backend::gpu::driver::types::{Card, Source};
use crate::error::{Memory, Result};

/// An open GPU. Clones share it, and any thread may use it.
#[derive(Clone)]
pub struct Device {
    card: Arc<Card>,
    context: Arc<Context>,
    pool: Arc<Pool>,
    /// By the name of their unit.
    modules: Arc<Mutex<HashMap<&'static str, Arc<Module>>>>,
    /// By their name or, if they were compiled at run time, their source.
    kernels: Arc<Mutex<HashMap<String, Kernel>>>,
}

impl Device {
    pub fn open(ordinal: usize) -> Result<Self> {
        let (card, handle) = usable_card(ordinal)?;
        let context = Context::retain(handle)?;
        Ok(Self {
            card: Arc::new(card),
            pool: Pool::new(&context),
            context,
            modules: Arc::default(),
            kernels: Arc::default(),
        })
    }

    pub fn card(&self) -> &Card {
        &self.card
    }

    /// The bytes that buffers could still take, counting those idle in this process's pools.
    pub fn free_memory(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe { call!(in self.context, cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(free + self.pool.idle_device_bytes())
    }

    /// Gives the driver back all that lies idle in this process's pools.
    pub fn free_idle_memory(&self) {
        self.pool.empty_all();
    }

    /// The same for this device's own pool, until at most `bytes` of the card's memory are idle there.
    pub fn trim_idle_memory(&self, bytes: usize) {
        self.pool.trim(bytes);
    }

    /// An entry point of one of the table's units, which is loaded on first use.
    pub fn kernel(&self, unit: &str, entry: &str) -> Result<Kernel> {
        let &(name, fatbin) = FATBINS.iter().find(|(name, _)| *name == unit).expect("a unit of the table");
        self.cached(entry, entry, || match self.modules.lock().entry(name) {
            Entry::Occupied(loaded) => Ok(loaded.get().clone()),
            Entry::Vacant(place) => Ok(place.insert(Module::load(&self.context, fatbin)?).clone()),
        })
    }

    /// The same for source that is compiled on first use.
    pub fn compiled(&self, source: Source) -> Result<Kernel> {
        self.cached(&source.code, &source.entry, || {
            Module::load(&self.context, &Compiler::get()?.compile(&source, self.card.capability)?)
        })
    }

    pub fn has_compiled(&self, source: &Source) -> bool {
        self.kernels.lock().contains_key(&source.code)
    }

    fn cached(&self, key: &str, entry: &str, load: impl FnOnce() -> Result<Arc<Module>>) -> Result<Kernel> {
        let mut kernels = self.kernels.lock();
        if !kernels.contains_key(key) {
            kernels.insert(key.into(), load()?.kernel(entry, self.card.shared_per_block)?);
        }
        Ok(kernels[key].clone())
    }

    /// How many blocks of this shape one multiprocessor holds at once, when nothing else runs on it.
    pub fn blocks_per_multiprocessor(
        &self,
        kernel: &Kernel,
        threads: usize,
        shared_bytes: usize,
    ) -> Result<usize> {
        let _entered = self.context.enter()?;
        let (mut blocks, function, threads) = (0, kernel.function, threads as c_int);
        // SAFETY: the kernel keeps its function loaded, and the pointer is to a local.
        unsafe {
            call!(cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, function, threads, shared_bytes))
        }?;
        Ok(blocks as usize)
    }

    /// Device memory, holding whatever its last user left.
    pub fn buffer(&self, bytes: usize) -> Result<Buffer> {
        self.pool.lend(Memory::Gpu, bytes)
    }

    /// Pinned host memory that kernels can address, holding whatever its last user left.
    pub fn pinned(&self, bytes: usize) -> Result<Pinned> {
        self.pool.lend(Memory::Host, bytes).map(Pinned)
    }

    pub fn stream(&self) -> Result<Stream> {
        Stream::new(&self.context)
    }

    /// # Safety
    /// `handle` names a stream of the primary context, which outlives the result.
    pub unsafe fn borrowed_stream(&self, handle: u64) -> Stream {
        Stream::borrowed(&self.context, handle)
    }

    pub fn event(&self) -> Result<Event> {
        Event::new(&self.context)
    }

    /// Gives up on a device whose kernel will not end. Every later call fails at once, and nothing is freed.
    pub fn abandon(&self) {
        self.context.abandon();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    /// One test, since running out empties the pools of every other.
    #[test]
    fn dropped_memory_serves_requests_of_its_kind_and_about_its_size_until_memory_runs_out() {
        let Ok(device) = Device::open(0) else { return eprintln!("skipped: no GPU") };
        let address = device.buffer(1000).unwrap().address();
        let others = (device.pinned(1000).unwrap(), device.buffer(2000).unwrap());
        assert!(others.0.address() != address && others.1.address() != address);
        let reused = device.buffer(600).unwrap();
        assert_eq!((reused.address(), reused.len()), (address, 600));
        assert_ne!(device.buffer(600).unwrap().address(), address);

        for request in [device.card().memory * 2, usize::MAX] {
            let refused = device.buffer(request).err().unwrap();
            assert!(
                matches!(refused, Error::OutOfMemory { memory: Memory::Gpu, bytes: Some(bytes) } if bytes == request)
            );
        }
        assert!(device.pool.is_empty());
    }
}
