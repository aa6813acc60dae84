//! Queues of work on the GPU, and the events that order and time it.

use std::ffi::{c_uint, c_void};
use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use cust::sys::{CUDA_MEMCPY2D, CUevent_st, CUmemorytype, CUstream_flags, CUstream_st};

use super::api::call;
use super::context::{Context, Handle};
use super::memory::{Buffer, Pinned};
use super::module::Kernel;
use crate::backend::gpu::driver::types::{Launch, PitchedRows};
use crate::error::{Error, Result};

/// Work that runs in order, and waits for no other stream. A range outside its memory panics.
pub struct Stream(Handle<CUstream_st>);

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
        Self { address: pinned.0.address_of(offset..offset + rows.count * rows.width), pitch: rows.width }
    }
}

impl Stream {
    pub(super) fn new(context: &Arc<Context>) -> Result<Self> {
        let (mut raw, flags) = (ptr::null_mut(), CUstream_flags::CU_STREAM_NON_BLOCKING as c_uint);
        // SAFETY: the pointer is to a local.
        unsafe { call!(in context, cuStreamCreate(&mut raw, flags)) }?;
        // SAFETY: only the handle's end calls it.
        let destroy = |raw| unsafe {
            // The driver would not wait, and what the work uses may go back to the pool next.
            let _ = call!(cuStreamSynchronize(raw));
            call!(cuStreamDestroy_v2(raw))
        };
        Ok(Self(Handle { raw, context: context.clone(), destroy }))
    }

    /// Its end does not wait for it.
    pub(super) fn borrowed(context: &Arc<Context>, handle: u64) -> Self {
        Self(Handle { raw: handle as _, context: context.clone(), destroy: |_| Ok(()) })
    }

    pub fn zero(&self, buffer: &Buffer, part: Range<usize>) -> Result<()> {
        // SAFETY: the bytes lie in the buffer.
        unsafe { self.zero_at(buffer.address_of(part.clone()), part.len()) }
    }

    /// # Safety
    /// The bytes are the caller's to write, until the stream has done so.
    pub unsafe fn zero_at(&self, address: u64, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller vouches for the bytes.
        unsafe { call!(in self.0.context, cuMemsetD8Async(address, 0, bytes, self.0.raw)) }
    }

    /// Copies the first `bytes` of one buffer to another.
    pub fn copy(&self, from: &Buffer, to: &Buffer, bytes: usize) -> Result<()> {
        let (from, to) = (from.address_of(0..bytes), to.address_of(0..bytes));
        // SAFETY: the bytes lie in both buffers, to which the host holds no reference.
        unsafe { call!(in self.0.context, cuMemcpyAsync(to, from, bytes, self.0.raw)) }
    }

    /// Fills `rows` of a buffer from the packed bytes at the start of pinned memory.
    ///
    /// # Safety
    /// The host must not write or drop `from` until the stream has passed the copy.
    pub unsafe fn copy_to_device(&self, from: &Pinned, to: &Buffer, rows: PitchedRows) -> Result<()> {
        // SAFETY: the caller keeps off the pinned memory.
        unsafe { self.copy_rows(End::packed(from, 0, rows), End::spaced(to, rows), rows) }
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
    unsafe fn copy_rows(&self, from: End, to: End, rows: PitchedRows) -> Result<()> {
        let PitchedRows { width, count, .. } = rows;
        if width * count == 0 {
            return Ok(());
        }
        let _entered = self.0.context.enter()?;
        if count == 1 || (from.pitch == width && to.pitch == width) {
            // SAFETY: making an `End` checks its bounds.
            return unsafe { call!(cuMemcpyAsync(to.address, from.address, width * count, self.0.raw)) };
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
        unsafe { call!(cuMemcpy2DAsync_v2(&copy, self.0.raw)) }
    }

    /// Queues a kernel, with a copy of `params` as its one parameter.
    ///
    /// # Safety
    /// `params` must have the layout that the kernel takes, and `shape` must be one that it was written for. The
    /// memory that `params` names must be large enough, and stay alive until the kernel has ended.
    pub unsafe fn launch(&self, kernel: &Kernel, shape: Launch, params: &[u64]) -> Result<()> {
        let _entered = self.0.context.enter()?;
        // The driver refuses a count that is too large, whereas a truncated one might run.
        let [blocks, threads, shared] =
            [shape.blocks, shape.threads, shape.shared_bytes].map(|n| n.try_into().unwrap_or(c_uint::MAX));
        let mut parameters = [params.as_ptr().cast_mut().cast::<c_void>()];
        let (entry, stream, params, extra) =
            (kernel.function, self.0.raw, parameters.as_mut_ptr(), ptr::null_mut());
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
        // SAFETY: both handles are alive.
        unsafe { call!(in self.0.context, cuEventRecord(event.0.raw, self.0.raw)) }
    }

    /// Holds later work back until what `event` now stands for is done.
    pub fn follow(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are alive.
        unsafe { call!(in self.0.context, cuStreamWaitEvent(self.0.raw, event.0.raw, 0)) }
    }

    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the handle is alive.
        readiness(unsafe { call!(in self.0.context, cuStreamQuery(self.0.raw)) })
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        unsafe { call!(in self.0.context, cuStreamSynchronize(self.0.raw)) }
    }
}

/// A point in a stream. Until it is first recorded, it counts as done.
pub struct Event(Handle<CUevent_st>);

impl Event {
    pub(super) fn new(context: &Arc<Context>) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(in context, cuEventCreate(&mut raw, 0)) }?;
        // SAFETY: only the handle's end calls it, which the driver allows while the event is pending.
        let destroy = |raw| unsafe { call!(cuEventDestroy_v2(raw)) };
        Ok(Self(Handle { raw, context: context.clone(), destroy }))
    }

    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the handle is alive.
        readiness(unsafe { call!(in self.0.context, cuEventQuery(self.0.raw)) })
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        unsafe { call!(in self.0.context, cuEventSynchronize(self.0.raw)) }
    }

    /// The time on the GPU between two events that are both done.
    pub fn since(&self, earlier: &Event) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both handles are alive, and the pointer is to a local.
        unsafe {
            call!(in self.0.context, cuEventElapsedTime(&mut milliseconds, earlier.0.raw, self.0.raw))
        }?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

fn readiness(query: Result<()>) -> Result<bool> {
    const NOT_READY: u32 = 600;
    match query {
        Err(Error::Driver { code: NOT_READY, .. }) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}
