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

/// A module, a stream, an event or an allocation. It is destroyed once, inside its context and before it.
pub struct Handle<T> {
    pub raw: *mut T,
    pub context: Arc<Context>,
    pub destroy: fn(*mut T) -> Result<()>,
}

// SAFETY: the driver locks what the handle names, and every call makes the context current first.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        // A runaway kernel may still use it, and would block the call for ever.
        if !self.context.is_abandoned() {
            let _entered = self.context.enter();
            // Nobody could act on a failure.
            let _ = (self.destroy)(self.raw);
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
