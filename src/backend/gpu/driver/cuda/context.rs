//! A card's primary context. Every resource holds it, so it is released last.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cust::sys::{CUcontext, CUdevice};

use super::api::call;
use crate::error::{Error, Result};

pub struct Context {
    raw: CUcontext,
    device: CUdevice,
    abandoned: AtomicBool,
}

// SAFETY: a context may be current on several threads at once, and the driver locks what they share.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

impl Context {
    pub fn retain(device: CUdevice) -> Result<Arc<Self>> {
        let mut raw = std::ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut raw, device)) }?;
        Ok(Arc::new(Self { raw, device, abandoned: AtomicBool::new(false) }))
    }

    pub fn is_on_the_card_of(&self, other: &Self) -> bool {
        self.device == other.device
    }

    /// Makes the context current on this thread, which every other call needs.
    pub fn enter(&self) -> Result<Entered<'_>> {
        if self.is_abandoned() {
            return Err(Error::unusable_gpu(
                "an earlier kernel did not stop when it was aborted; restart the program to free the card",
            ));
        }
        // SAFETY: `self` keeps the context retained.
        unsafe { call!(cuCtxPushCurrent_v2(self.raw)) }.map(|()| Entered(PhantomData))
    }

    /// Runs `free`, unless a runaway kernel may still use the resource and would block the call for ever.
    /// A failure is dropped: nobody could act on it.
    pub fn release(&self, free: impl FnOnce() -> Result<()>) {
        if !self.is_abandoned() {
            let _entered = self.enter();
            let _ = free();
        }
    }

    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.is_abandoned() {
            // SAFETY: this undoes `retain`. No resource is left, and no thread is inside.
            let _ = unsafe { call!(cuDevicePrimaryCtxRelease_v2(self.device)) };
        }
    }
}

/// One thread's stay in a context. The thread may be the caller's, so it then gets back the context that it had.
#[must_use]
pub struct Entered<'a>(PhantomData<*const &'a Context>);

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        // SAFETY: this undoes `enter` on the same thread, and the pointer is to a temporary.
        let _ = unsafe { call!(cuCtxPopCurrent_v2(&mut std::ptr::null_mut())) };
    }
}
