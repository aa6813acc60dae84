//! The driver's functions, found at run time so that the program starts on a machine without them, and their
//! result codes, kept as integers because cust's enum lacks the newer ones.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use cust::sys::{
    CUDA_MEMCPY2D, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction,
    CUfunction_attribute, CUmodule, CUstream,
};
use libloading::Library;

use crate::error::{Error, Memory, Result};

const SUCCESS: u32 = 0;
const OUT_OF_MEMORY: u32 = 2;
const STUB_LIBRARY: u32 = 34;
const NO_DEVICE: u32 = 100;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> u32,)*
            _library: Library,
        }

        impl Api {
            fn find(library: Library) -> Result<Self, &'static str> {
                Ok(Self {
                    // SAFETY: the signatures are cuda.h's, and the library lives as long as the pointers.
                    $($name: *unsafe { library.get(stringify!($name)) }.map_err(|_| stringify!($name))?,)*
                    _library: library,
                })
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorString(u32, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut CUdevice, c_int);
    cuDeviceGetName(*mut c_char, c_int, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuCtxPushCurrent_v2(CUcontext);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuModuleLoadDataEx(*mut CUmodule, *const c_void, c_uint, *mut c_void, *mut c_void);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleUnload(CUmodule);
    cuFuncGetAttribute(*mut c_int, CUfunction_attribute, CUfunction);
    cuFuncSetAttribute(CUfunction, CUfunction_attribute, c_int);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, CUfunction, c_int, usize);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemFree_v2(CUdeviceptr);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemHostGetDevicePointer_v2(*mut CUdeviceptr, *mut c_void, c_uint);
    cuMemFreeHost(*mut c_void);
    cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
    cuMemcpyAsync(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemcpy2DAsync_v2(*const CUDA_MEMCPY2D, CUstream);
    cuStreamCreate(*mut CUstream, c_uint);
    cuStreamDestroy_v2(CUstream);
    cuStreamQuery(CUstream);
    cuStreamSynchronize(CUstream);
    cuEventCreate(*mut CUevent, c_uint);
    cuEventDestroy_v2(CUevent);
    cuEventQuery(CUevent);
    cuEventSynchronize(CUevent);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
    cuEventRecord(CUevent, CUstream);
    cuStreamWaitEvent(CUstream, CUevent, c_uint);
    cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream, *mut *mut c_void,
        *mut *mut c_void
    );
    cuLaunchCooperativeKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream, *mut *mut c_void
    );
}

/// The driver, loaded on first use and never unloaded.
pub fn api() -> Result<&'static Api> {
    static API: OnceLock<Option<Result<Api, &str>>> = OnceLock::new();
    // SAFETY: the driver's initialisers ask nothing of the process that loads it.
    match API.get_or_init(|| unsafe { Library::new(LIBRARY) }.ok().map(Api::find)) {
        Some(Ok(api)) => Ok(api),
        Some(Err(name)) => {
            Err(Error::unusable_gpu(format!("the NVIDIA driver is too old to have {name}; update it")))
        }
        None => Err(Error::no_gpu(format!(
            "the NVIDIA driver ({LIBRARY}) cannot be loaded; install it, or run on a machine that has a GPU (in a \
             container, pass the GPU through)"
        ))),
    }
}

/// Calls a driver function, which is unsafe, and gives its `Result<()>`. After `in context,` it enters that first.
macro_rules! call {
    (in $context:expr, $($call:tt)+) => {
        $context.enter().and_then(|_entered| call!($($call)+))
    };
    ($name:ident($($argument:expr),* $(,)?)) => {
        match $crate::backend::gpu::driver::implementation::api::api() {
            Ok(api) => api.check(stringify!($name), (api.$name)($($argument),*)),
            Err(error) => Err(error),
        }
    };
}
pub(super) use call;

impl Api {
    pub fn check(&self, call: &'static str, code: u32) -> Result<()> {
        let remedy = match code {
            SUCCESS => return Ok(()),
            OUT_OF_MEMORY => return Err(Error::OutOfMemory { memory: Memory::Gpu, bytes: None }),
            STUB_LIBRARY => "take the CUDA toolkit's stubs folder off the library path",
            35 | 221 | 222 => "update the NVIDIA driver, or rebuild with a CUDA toolkit no newer than it",
            46 => "another process may hold the card exclusively; see nvidia-smi",
            NO_DEVICE => "check that nvidia-smi lists a card and that CUDA_VISIBLE_DEVICES does not hide it",
            209 => "rebuild with this card's compute capability in WAVETILE_CUDA_ARCHS",
            802 => "a daemon of the driver's, such as the fabric manager, is not running; start it",
            803 | 804 => "the driver's library and kernel module differ; reboot, or reinstall the driver",
            _ if call == "cuInit" => "check that nvidia-smi works",
            _ => {
                return Err(Error::Driver { call, code, description: self.describe(code) + aftermath(code) });
            }
        };
        let reason = format!("{} (code {code} from {call}); {remedy}", self.describe(code));
        Err(Error::NoGpu { reason, present: !matches!(code, STUB_LIBRARY | NO_DEVICE) })
    }

    fn describe(&self, code: u32) -> String {
        let mut text = std::ptr::null();
        // SAFETY: the driver leaves the pointer null, or points it at a static C string.
        unsafe {
            (self.cuGetErrorString)(code, &mut text);
            if text.is_null() {
                "unknown error".into()
            } else {
                CStr::from_ptr(text).to_string_lossy().into()
            }
        }
    }
}

/// What the user must know beside the driver's words. After these faults, it fails every call of the process.
fn aftermath(code: u32) -> &'static str {
    match code {
        226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911 => {
            "; the GPU cannot be used until the program restarts"
        }
        _ => "",
    }
}
