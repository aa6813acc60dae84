//! Queues of work on the GPU, and the events that order and time it.

use std::ffi::{c_uint, c_void};
use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use cust::sys::{CUDA_MEMCPY2D, CUevent, CUmemorytype, CUstream, CUstream_flags};

use super::api::call;
use super::context::Context;
use super::memory::{Buffer, Pinned};
use super::module::Kernel;
use crate::backend::gpu::driver::types::{Launch, PitchedRows};
use crate::error::{Error, Result};

/// Work that runs in order, and waits for no other stream. A range outside its memory panics.
pub struct Stream {
    raw: CUstream,
    context: Arc<Context>,
}

// SAFETY: the driver locks a stream, and every call makes the context current first.
unsafe impl Send for Stream {}
// SAFETY: as for `Send`.
unsafe impl Sync for Stream {}

/// One end of a copy of rows.
#[derive(Clone, Copy)]
struct End {
    address: u64,
    pitch: usize,
}

impl End {
    fn spaced(buffer: &Buffer, rows: PitchedRows) -> Self {
        assert!(rows.width <= rows.pitch || rows.count <= 1, "{rows:?} overlap");
        let span = rows.count.checked_sub(1).map_or(0, |before_last| before_last * rows.pitch + rows.width);
        Self { address: buffer.address_of(rows.offset..rows.offset + span), pitch: rows.pitch }
    }

    fn packed(pinned: &Pinned, offset: usize, rows: PitchedRows) -> Self {
        Self { address: pinned.address_of(offset..offset + rows.count * rows.width), pitch: rows.width }
    }
}

impl Stream {
    pub(super) fn new(context: &Arc<Context>) -> Result<Self> {
        let _entered = context.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuStreamCreate(&mut raw, CUstream_flags::CU_STREAM_NON_BLOCKING as c_uint)) }?;
        Ok(Self { raw, context: context.clone() })
    }

    pub fn zero(&self, buffer: &Buffer, part: Range<usize>) -> Result<()> {
        let (bytes, address) = (part.len(), buffer.address_of(part));
        if bytes == 0 {
            return Ok(());
        }
        let _entered = self.context.enter()?;
        // SAFETY: the bytes lie in the buffer.
        unsafe { call!(cuMemsetD8Async(address, 0, bytes, self.raw)) }
    }

    /// Copies `part` of one buffer to `offset` in another.
    pub fn copy(&self, from: &Buffer, part: Range<usize>, to: &Buffer, offset: usize) -> Result<()> {
        let (source, target) =
            (PitchedRows::from(part.clone()), PitchedRows::from(offset..offset + part.len()));
        // SAFETY: both ends are device memory, to which the host holds no reference.
        unsafe { self.copy_rows(End::spaced(from, source), End::spaced(to, target), source) }
    }

    /// Fills `rows` of a buffer from the packed bytes at `offset` in pinned memory.
    ///
    /// # Safety
    /// The host must not write or drop `from` until the stream has passed the copy.
    pub unsafe fn copy_to_device(
        &self,
        from: &Pinned,
        offset: usize,
        to: &Buffer,
        rows: PitchedRows,
    ) -> Result<()> {
        // SAFETY: the caller keeps off the pinned memory.
        unsafe { self.copy_rows(End::packed(from, offset, rows), End::spaced(to, rows), rows) }
    }

    /// Packs `rows` of a buffer into pinned memory, from `offset` on.
    ///
    /// # Safety
    /// The host must not read, write or drop `to` until the stream has passed the copy.
    pub unsafe fn copy_to_host(
        &self,
        from: &Buffer,
        rows: PitchedRows,
        to: &mut Pinned,
        offset: usize,
    ) -> Result<()> {
        // SAFETY: the caller keeps off the pinned memory.
        unsafe { self.copy_rows(End::spaced(from, rows), End::packed(to, offset, rows), rows) }
    }

    /// Host and device share one address space, so the driver tells the direction from the addresses.
    ///
    /// # Safety
    /// The host must keep off both ends until the stream has passed the copy.
    unsafe fn copy_rows(
        &self,
        from: End,
        to: End,
        PitchedRows { width, count, .. }: PitchedRows,
    ) -> Result<()> {
        if width * count == 0 {
            return Ok(());
        }
        let _entered = self.context.enter()?;
        if count == 1 || (from.pitch == width && to.pitch == width) {
            // SAFETY: making an `End` checks its bounds.
            return unsafe { call!(cuMemcpyAsync(to.address, from.address, width * count, self.raw)) };
        }
        let copy = CUDA_MEMCPY2D {
            srcMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            srcDevice: from.address,
            srcPitch: from.pitch,
            srcXInBytes: 0,
            srcY: 0,
            srcHost: ptr::null(),
            srcArray: ptr::null_mut(),
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            dstDevice: to.address,
            dstPitch: to.pitch,
            dstXInBytes: 0,
            dstY: 0,
            dstHost: ptr::null_mut(),
            dstArray: ptr::null_mut(),
            WidthInBytes: width,
            Height: count,
        };
        // SAFETY: making an `End` checks its bounds.
        unsafe { call!(cuMemcpy2DAsync_v2(&copy, self.raw)) }
    }

    /// Queues a kernel, with a copy of `params` as its one parameter.
    ///
    /// # Safety
    /// `params` must have the layout that the kernel takes, and `shape` must be one that it was written for. The
    /// memory that `params` names must be large enough, and stay alive until the kernel has ended.
    pub unsafe fn launch(&self, kernel: &Kernel, shape: Launch, params: &[u64]) -> Result<()> {
        let _entered = self.context.enter()?;
        // The driver refuses a count that is too large, whereas a truncated one might run.
        let [blocks, threads, shared] =
            [shape.blocks, shape.threads, shape.shared_bytes].map(|n| n.try_into().unwrap_or(c_uint::MAX));
        let mut parameters = [params.as_ptr().cast_mut().cast::<c_void>()];
        let (entry, stream, params, extra) =
            (kernel.function, self.raw, parameters.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the caller vouches for the kernel, and the driver has copied the params when it returns.
        unsafe {
            if shape.cooperative {
                call!(cuLaunchCooperativeKernel(entry, blocks, 1, 1, threads, 1, 1, shared, stream, params))
            } else {
                call!(cuLaunchKernel(entry, blocks, 1, 1, threads, 1, 1, shared, stream, params, extra))
            }
        }
    }

    /// Makes `event` stand for the work queued so far.
    pub fn record(&self, event: &Event) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: both handles are alive.
        unsafe { call!(cuEventRecord(event.raw, self.raw)) }
    }

    pub fn is_done(&self) -> Result<bool> {
        let _entered = self.context.enter()?;
        // SAFETY: the handle is alive.
        readiness(unsafe { call!(cuStreamQuery(self.raw)) })
    }

    pub fn synchronize(&self) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: the handle is alive.
        unsafe { call!(cuStreamSynchronize(self.raw)) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // The driver would not wait, and what the work uses may go back to the pool next.
        let _ = self.synchronize();
        // SAFETY: the handle is destroyed once.
        self.context.release(|| unsafe { call!(cuStreamDestroy_v2(self.raw)) });
    }
}

/// A point in a stream. Until it is first recorded, it counts as done.
pub struct Event {
    raw: CUevent,
    context: Arc<Context>,
}

// SAFETY: the driver locks an event, and every call makes the context current first.
unsafe impl Send for Event {}
// SAFETY: as for `Send`.
unsafe impl Sync for Event {}

impl Event {
    pub(super) fn new(context: &Arc<Context>) -> Result<Self> {
        let _entered = context.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuEventCreate(&mut raw, 0)) }?;
        Ok(Self { raw, context: context.clone() })
    }

    pub fn is_done(&self) -> Result<bool> {
        let _entered = self.context.enter()?;
        // SAFETY: the handle is alive.
        readiness(unsafe { call!(cuEventQuery(self.raw)) })
    }

    pub fn synchronize(&self) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: the handle is alive.
        unsafe { call!(cuEventSynchronize(self.raw)) }
    }

    /// The time on the GPU between two events that are both done.
    pub fn since(&self, earlier: &Event) -> Result<Duration> {
        let _entered = self.context.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both handles are alive, and the pointer is to a local.
        unsafe { call!(cuEventElapsedTime(&mut milliseconds, earlier.raw, self.raw)) }?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the handle is destroyed once, which the driver allows while it is pending.
        self.context.release(|| unsafe { call!(cuEventDestroy_v2(self.raw)) });
    }
}

fn readiness(query: Result<()>) -> Result<bool> {
    const NOT_READY: u32 = 600;
    match query {
        Err(Error::Driver { code: NOT_READY, .. }) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}
