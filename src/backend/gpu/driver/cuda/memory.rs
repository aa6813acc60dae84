//! Device and pinned memory, from one pool: the driver takes far longer to allocate than a small job to run.
//!
//! Dropped memory goes straight to its next user, so keep it until the stream is done with it, or use it next
//! on the same stream.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Arc, Weak};
use std::{ptr, slice};

use cust::sys::CU_MEMHOSTALLOC_DEVICEMAP;
use parking_lot::Mutex;

use super::api::call;
use super::context::{Context, Handle};
use crate::error::{Error, Memory, Result};

/// The widest load that a kernel makes.
const GRANULE: usize = 16;
/// The pool keeps this many idle allocations, and frees the stalest.
const MOST_IDLE: usize = 256;
/// Freeing waits for every kernel on the card, so an allocation this small is worth keeping even if it is wasteful.
const SMALL: usize = 8 << 20;

struct Allocation {
    kind: Memory,
    /// Where kernels find it.
    address: u64,
    capacity: usize,
    /// The host can follow this pointer only to pinned memory.
    handle: Handle<c_void>,
}

impl Allocation {
    fn new(context: &Arc<Context>, kind: Memory, capacity: usize) -> Result<Self> {
        let _entered = context.enter()?;
        let (mut address, mut raw, context) = (0, ptr::null_mut(), context.clone());
        // SAFETY: the pointers are to locals. Each kind of memory is freed by its own call, and a buffer lasts until
        // the work that uses it is done.
        unsafe {
            if kind == Memory::Gpu {
                call!(cuMemAlloc_v2(&mut address, capacity))?;
                let handle =
                    Handle { raw: address as _, context, destroy: |raw| call!(cuMemFree_v2(raw as u64)) };
                return Ok(Self { kind, address, capacity, handle });
            }
            call!(cuMemHostAlloc(&mut raw, capacity, CU_MEMHOSTALLOC_DEVICEMAP))?;
            let handle = Handle { raw, context, destroy: |raw| call!(cuMemFreeHost(raw)) };
            call!(cuMemHostGetDevicePointer_v2(&mut address, raw, 0))?;
            Ok(Self { kind, address, capacity, handle })
        }
    }
}

/// Each solver has one. What lies idle in one is given up when another runs short.
static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());

pub struct Pool {
    /// The stalest first. Nothing is freed under this lock, since freeing waits for every kernel on the card.
    idle: Mutex<Vec<Allocation>>,
    context: Arc<Context>,
}

impl Pool {
    pub fn new(context: &Arc<Context>) -> Arc<Self> {
        let pool = Arc::new(Self { idle: Mutex::default(), context: context.clone() });
        let mut pools = POOLS.lock();
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&pool));
        pool
    }

    /// Of all the pools on this card.
    pub fn idle_device_bytes(&self) -> usize {
        let in_pool = |pool: Arc<Self>| -> usize {
            pool.idle.lock().iter().filter(|idle| idle.kind == Memory::Gpu).map(|idle| idle.capacity).sum()
        };
        self.all_on_this_card().map(in_pool).sum()
    }

    /// Frees what is idle in all the pools on this card.
    pub fn empty_all(&self) {
        for pool in self.all_on_this_card() {
            let _freed = std::mem::take(&mut *pool.idle.lock());
        }
    }

    /// Frees the stalest of the idle device memory that does not fit in `room`.
    pub fn trim(&self, mut room: usize) {
        let mut idle = self.idle.lock();
        let mut freed = Vec::new();
        for index in (0..idle.len()).rev() {
            match room.checked_sub(idle[index].capacity) {
                _ if idle[index].kind == Memory::Host => {}
                Some(left) => room = left,
                None => freed.push(idle.remove(index)),
            }
        }
        drop((idle, freed));
    }

    #[cfg(test)]
    pub fn is_empty(&self) -> bool {
        self.idle.lock().is_empty()
    }

    fn all_on_this_card(&self) -> impl Iterator<Item = Arc<Self>> {
        let pools: Vec<_> = POOLS.lock().iter().filter_map(Weak::upgrade).collect();
        (pools.into_iter())
            .filter(|pool| pool.context.is_on_the_card_of(&self.context) && !pool.context.is_abandoned())
    }

    pub fn lend(self: &Arc<Self>, kind: Memory, bytes: usize) -> Result<Buffer> {
        let too_large = || Error::OutOfMemory { memory: kind, bytes: Some(bytes) };
        let capacity = bytes.max(1).checked_next_multiple_of(GRANULE).ok_or_else(too_large)?;
        let allocation = self.reuse_or_allocate(kind, capacity).map_err(|error| match error {
            Error::OutOfMemory { .. } => too_large(),
            other => other,
        })?;
        Ok(Buffer { allocation: Some(allocation), bytes, pool: self.clone() })
    }

    fn reuse_or_allocate(&self, kind: Memory, capacity: usize) -> Result<Allocation> {
        let _entered = self.context.enter()?;
        let mut idle = self.idle.lock();
        // A large allocation serves requests from half its size up.
        let serves = |size: usize, request: usize| request <= size && (size <= SMALL || request >= size / 2);
        let fitting = (0..idle.len()).filter(|&i| idle[i].kind == kind && serves(idle[i].capacity, capacity));
        if let Some(tightest) = fitting.min_by_key(|&i| idle[i].capacity) {
            return Ok(idle.remove(tightest));
        }
        // Freeing what the new allocation can stand in for keeps a run of growing jobs from piling up.
        let is_outgrown =
            |old: &mut Allocation| old.kind == kind && old.capacity > SMALL && serves(capacity, old.capacity);
        let outgrown = Vec::from_iter(idle.extract_if(.., is_outgrown));
        drop((idle, outgrown));
        match Allocation::new(&self.context, kind, capacity) {
            Err(Error::OutOfMemory { .. }) => {
                self.empty_all();
                Allocation::new(&self.context, kind, capacity)
            }
            outcome => outcome,
        }
    }
}

/// The first `bytes` of an allocation, aligned to 256, which returns to the pool when this is dropped. It is device
/// memory, except inside a [`Pinned`].
pub struct Buffer {
    allocation: Option<Allocation>,
    bytes: usize,
    pool: Arc<Pool>,
}

impl Buffer {
    pub fn address(&self) -> u64 {
        self.allocation().address
    }

    pub fn len(&self) -> usize {
        self.bytes
    }

    fn allocation(&self) -> &Allocation {
        self.allocation.as_ref().expect("only `drop` takes it")
    }

    /// Panics unless the buffer holds `part`.
    pub(super) fn address_of(&self, part: Range<usize>) -> u64 {
        assert!(part.start <= part.end && part.end <= self.bytes, "{part:?} is outside {} bytes", self.bytes);
        self.address() + part.start as u64
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let mut idle = self.pool.idle.lock();
        let stalest = (idle.len() == MOST_IDLE).then(|| idle.remove(0));
        idle.extend(self.allocation.take());
        drop((idle, stalest));
    }
}

/// Host memory that the GPU reads and writes in place, aligned to 256 bytes.
pub struct Pinned(pub(super) Buffer);

impl Pinned {
    /// Where kernels find it.
    pub fn address(&self) -> u64 {
        self.0.address()
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the buffer owns these bytes, and whoever lets the GPU write them vouches that nothing reads.
        unsafe { slice::from_raw_parts(self.0.allocation().handle.raw.cast(), self.0.bytes) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the buffer owns these bytes, and whoever lets the GPU use them vouches that nothing writes.
        unsafe { slice::from_raw_parts_mut(self.0.allocation().handle.raw.cast(), self.0.bytes) }
    }
}
