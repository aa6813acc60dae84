//! Compiled code on a card, and its entry points.

use std::ffi::{CString, c_int};
use std::ptr::null_mut;
use std::sync::Arc;

use cust::sys::CUfunction_attribute::{
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
};
use cust::sys::{CUfunction, CUmod_st};

use super::api::call;
use super::context::{Context, Handle};
use crate::error::Result;

pub struct Module(Handle<CUmod_st>);

/// An entry point, ready to launch.
#[derive(Clone)]
pub struct Kernel {
    pub(super) function: CUfunction,
    _module: Arc<Module>,
}

// SAFETY: the function is valid on any thread where its context is current.
unsafe impl Send for Kernel {}
// SAFETY: as for `Send`, and nothing changes the function once it is made.
unsafe impl Sync for Kernel {}

impl Module {
    /// The driver tells a fatbin from a cubin by its first bytes.
    pub fn load(context: &Arc<Context>, image: &[u8]) -> Result<Arc<Self>> {
        // The driver reads the image's headers in place, so they must be aligned.
        let (image, mut raw) = (bytemuck::pod_collect_to_vec::<u8, u64>(image), null_mut());
        let image = image.as_ptr().cast();
        // SAFETY: the image is a compiler's whole output, and the pointer is to a local.
        unsafe { call!(in context, cuModuleLoadDataEx(&mut raw, image, 0, null_mut(), null_mut())) }?;
        // SAFETY: each kernel holds its module, which is therefore unloaded after the last.
        let destroy = |raw| unsafe { call!(cuModuleUnload(raw)) };
        Ok(Arc::new(Self(Handle { raw, context: context.clone(), destroy })))
    }

    /// The kernel may take all of the `shared_bytes` that the card allows a block.
    pub fn kernel(self: &Arc<Self>, entry: &str, shared_bytes: usize) -> Result<Kernel> {
        let _entered = self.0.context.enter()?;
        let (name, mut function, mut fixed) = (CString::new(entry).expect("our own text"), null_mut(), 0);
        // SAFETY: the module is loaded, and the pointers are to locals.
        unsafe {
            call!(cuModuleGetFunction(&mut function, self.0.raw, name.as_ptr()))?;
            call!(cuFuncGetAttribute(&mut fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function))?;
            let dynamic = shared_bytes as c_int - fixed;
            call!(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic))?;
        }
        Ok(Kernel { function, _module: self.clone() })
    }
}
