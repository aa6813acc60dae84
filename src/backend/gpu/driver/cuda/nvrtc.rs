//! NVRTC, NVIDIA's compiler as a library. Only typed rules need it, so it is loaded on first use.

#![allow(non_snake_case)]

use std::env;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::iter::once;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

use super::api::call;
use super::built::TOOLKIT_MAJOR;
use crate::backend::gpu::driver::types::Source;
use crate::error::{Error, Result};

/// Names the library's file, in place of any search.
const SETTING: &str = "WAVETILE_NVRTC";
/// The toolkit that built this, unless the build is for other machines.
const BUILDERS_TOOLKIT: Option<&str> =
    if cfg!(relocatable) { None } else { option_env!("CUDA_LIBRARY_PATH") };
/// Floats match the CPU's bit for bit only if nothing is fused. Lambdas need the default execution space.
const FLAGS: [&str; 3] = ["-std=c++17", "--fmad=false", "-default-device"];

type Program = *mut c_void;
type Strings = *const *const c_char;
type GetSize = unsafe extern "C" fn(Program, *mut usize) -> u32;
type GetBytes = unsafe extern "C" fn(Program, *mut u8) -> u32;

pub struct Compiler {
    nvrtcCreateProgram:
        unsafe extern "C" fn(*mut Program, *const c_char, *const c_char, c_int, Strings, Strings) -> u32,
    nvrtcCompileProgram: unsafe extern "C" fn(Program, c_int, Strings) -> u32,
    nvrtcDestroyProgram: unsafe extern "C" fn(*mut Program) -> u32,
    nvrtcGetErrorString: unsafe extern "C" fn(u32) -> *const c_char,
    log: (GetSize, GetBytes),
    machine_code: (GetSize, GetBytes),
    _library: Library,
    _built_ins: Option<Library>,
}

impl Compiler {
    /// The process's own, which is never unloaded.
    pub(super) fn get() -> Result<&'static Self> {
        static COMPILER: OnceLock<Result<Compiler, String>> = OnceLock::new();
        let find = || match env::var_os(SETTING).filter(|file| !file.is_empty()) {
            Some(file) => Self::open(Path::new(&file)).map_err(|_| {
                format!("{SETTING} is {file:?}, which does not load as NVRTC; correct or unset it")
            }),
            None => Self::search(),
        };
        COMPILER.get_or_init(find).as_ref().map_err(Error::compiler)
    }

    #[cfg(test)]
    pub fn of_a_toolkit() -> Result<Self> {
        Self::search().map_err(Error::compiler)
    }

    /// Tries the loader's own path and then the toolkits, for this build's version before any other whose code the
    /// driver loads. The loader also knows a copy that the process has loaded already, and the Python wheel's
    /// RUNPATH leads it to NVIDIA's wheels.
    fn search() -> Result<Self, String> {
        let named =
            ["CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX"].into_iter().filter_map(env::var_os).map(PathBuf::from);
        let usual = BUILDERS_TOOLKIT.into_iter().chain(["/usr/local/cuda", "/opt/cuda"]);
        let toolkits = named.chain(usual.map(PathBuf::from)).filter(|toolkit| toolkit.is_absolute());
        let folders = toolkits.flat_map(|toolkit| ["lib64", "lib", "bin"].map(|folder| toolkit.join(folder)));
        let folders: Vec<_> = [PathBuf::new()].into_iter().chain(folders).collect();
        let name = |major| match cfg!(windows) {
            true => format!("nvrtc64_{major}0_0.dll"),
            false => format!("libnvrtc.so.{major}"),
        };
        let open = |major| folders.iter().find_map(|folder| Self::open(&folder.join(name(major))).ok());
        let others =
            (12..=driver_major().unwrap_or(TOOLKIT_MAJOR)).rev().filter(|&major| major != TOOLKIT_MAJOR);
        once(TOOLKIT_MAJOR).chain(others).find_map(open).ok_or_else(|| {
            let wheel = if TOOLKIT_MAJOR == 12 { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
            format!(
                "NVRTC ({}) was not found; install a CUDA {TOOLKIT_MAJOR} toolkit, or \
                 `pip install {wheel}` and, outside Python, set {SETTING} to that file",
                name(TOOLKIT_MAJOR)
            )
        })
    }

    fn open(file: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: NVRTC's initialisers ask nothing of the process, the signatures are nvrtc.h's, and the library
        // lives as long as the pointers.
        unsafe {
            let library = Library::new(file)?;
            let (mut major, mut minor): (c_int, c_int) = (0, 0);
            let version =
                *library.get::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> u32>("nvrtcVersion")?;
            version(&mut major, &mut minor);
            let file = file_that_holds(version as *const c_void).unwrap_or_else(|| file.into());
            // NVRTC asks the loader for this by name, which works outside the loader's path only if it is loaded already.
            let built_ins = file.with_file_name(match cfg!(windows) {
                true => format!("nvrtc-builtins64_{major}{minor}.dll"),
                false => format!("libnvrtc-builtins.so.{major}.{minor}"),
            });
            Ok(Self {
                nvrtcCreateProgram: *library.get("nvrtcCreateProgram")?,
                nvrtcCompileProgram: *library.get("nvrtcCompileProgram")?,
                nvrtcDestroyProgram: *library.get("nvrtcDestroyProgram")?,
                nvrtcGetErrorString: *library.get("nvrtcGetErrorString")?,
                log: (*library.get("nvrtcGetProgramLogSize")?, *library.get("nvrtcGetProgramLog")?),
                machine_code: (*library.get("nvrtcGetCUBINSize")?, *library.get("nvrtcGetCUBIN")?),
                _library: library,
                _built_ins: Library::new(&built_ins).ok(),
            })
        }
    }

    /// Machine code for cards of this capability. Unlike PTX, that loads under a driver older than the compiler.
    pub fn compile(&self, source: &Source, (major, minor): (u32, u32)) -> Result<Vec<u8>> {
        let code = CString::new(source.code.as_str()).expect("our own text");
        let (names, _names) = c_strings(source.headers.iter().map(|header| header.0));
        let (headers, _headers) = c_strings(source.headers.iter().map(|header| header.1));
        let (flags, _flags) =
            c_strings(FLAGS.into_iter().chain([format!("-arch=sm_{major}{minor}").as_str()]));
        let failure = |status: u32, log: &[u8]| {
            // SAFETY: NVRTC has a static C string for any number.
            let name = unsafe { CStr::from_ptr((self.nvrtcGetErrorString)(status)) }.to_string_lossy();
            let log = CStr::from_bytes_until_nul(log).unwrap_or_default().to_string_lossy();
            Error::compiler(format!("{name} for sm_{major}{minor}\n{log}").trim_end())
        };
        let (mut program, name, count) = (std::ptr::null_mut(), c"formula.cu".as_ptr(), names.len() as c_int);
        // SAFETY: the strings outlive the program, which is destroyed once, and each buffer has the size that NVRTC
        // asked for.
        unsafe {
            let (code, headers, names) = (code.as_ptr(), headers.as_ptr(), names.as_ptr());
            check((self.nvrtcCreateProgram)(&mut program, code, name, count, headers, names))
                .map_err(|status| failure(status, &[]))?;
            let fetch = |(get_size, get_bytes): (GetSize, GetBytes)| {
                let mut size = 0;
                check(get_size(program, &mut size))?;
                let mut bytes = vec![0; size];
                check(get_bytes(program, bytes.as_mut_ptr())).map(|()| bytes)
            };
            let machine_code =
                check((self.nvrtcCompileProgram)(program, flags.len() as c_int, flags.as_ptr()))
                    .and_then(|()| fetch(self.machine_code))
                    .map_err(|status| failure(status, &fetch(self.log).unwrap_or_default()));
            (self.nvrtcDestroyProgram)(&mut program);
            machine_code
        }
    }
}

/// The newest major version of CUDA that the driver runs.
fn driver_major() -> Result<i32> {
    let mut version = 0;
    // SAFETY: the pointer is to a local.
    unsafe { call!(cuDriverGetVersion(&mut version)) }.map(|()| version / 1000)
}

/// Where the loader found the library that has this `function`.
#[cfg(unix)]
fn file_that_holds(function: *const c_void) -> Option<PathBuf> {
    // SAFETY: the pointer to fill is to a local, and a name that comes back is a C string of the loader's.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let is_named = libc::dladdr(function, &mut found) != 0 && !found.dli_fname.is_null();
        is_named.then(|| CStr::from_ptr(found.dli_fname).to_str().ok().map(PathBuf::from))?
    }
}

#[cfg(not(unix))]
fn file_that_holds(_: *const c_void) -> Option<PathBuf> {
    None
}

fn check(status: u32) -> Result<(), u32> {
    if status == 0 { Ok(()) } else { Err(status) }
}

/// An array of C strings, and the strings, which must be kept while it is used.
fn c_strings<'a>(texts: impl IntoIterator<Item = &'a str>) -> (Vec<*const c_char>, Vec<CString>) {
    let owned: Vec<_> = texts.into_iter().map(|text| CString::new(text).expect("our own text")).collect();
    (owned.iter().map(|text| text.as_ptr()).collect(), owned)
}
