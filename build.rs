//! With the `cuda` feature, compiles the kernel table's units with nvcc into fatbins for the library to embed.
//!
//! `NVCC` names the compiler. `WAVETILE_CUDA_ARCHS`, such as `90` or `80,90`, names the cards to compile for.
//!
//! In any build it sets `cfg(unoptimised)` at opt-level 0, which a dependent crate's debug build has.
//! `scripts/build-wheel` sets `cfg(relocatable)`.

use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::{env, fs, thread};

#[allow(dead_code)]
#[path = "src/backend/gpu/kernel_table/mod.rs"]
mod kernel_table;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const KERNELS: &str = "kernels";
/// Floats match the CPU's bit for bit only if nothing is fused unasked.
const FLAGS: [&str; 5] = ["-fatbin", "-O3", "-std=c++17", "--fmad=false", "-Xfatbin=-compress-all"];

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(unoptimised, relocatable)");
    if env::var_os("OPT_LEVEL").is_some_and(|level| level == "0") {
        println!("cargo::rustc-cfg=unoptimised");
    }
    if env::var_os("CARGO_FEATURE_CUDA").is_some()
        && let Err(error) = build_kernels()
    {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn build_kernels() -> Result<()> {
    println!("cargo::rerun-if-changed={KERNELS}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // Clippy runs nothing, so it is spared nvcc.
    let units = if cfg!(clippy) { Vec::new() } else { kernel_table::units() };
    let build = Build { nvcc: Nvcc::find()?, targets: Targets::chosen()?, folder: out.join("units") };
    if build.nvcc.major >= 13 && build.targets.oldest() < 75 {
        return Err(
            "CUDA 13 compiles for capability 7.5 and later; for an older card, set NVCC to one from CUDA 12"
                .into(),
        );
    }
    fs::create_dir_all(&build.folder)?;

    let queue = Mutex::new(units.iter());
    let next = || queue.lock().ok()?.next();
    let work = || std::iter::from_fn(next).try_for_each(|unit| build.compile(unit));
    let jobs: usize = env::var("NUM_JOBS")?.parse()?;
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker returns its errors"))
    })?;

    let oldest = build.targets.oldest();
    let mut built = format!("pub const TOOLKIT_MAJOR: i32 = {};\n", build.nvcc.major);
    writeln!(built, "pub const OLDEST_CAPABILITY: (u32, u32) = ({}, {});", oldest / 10, oldest % 10)?;
    writeln!(built, "pub static FATBINS: &[(&str, &[u8])] = &[")?;
    for kernel_table::Unit { name, .. } in &units {
        writeln!(built, "    ({name:?}, include_bytes!(\"units/{name}.fatbin\")),")?;
    }
    Ok(fs::write(out.join("built.rs"), built + "];\n")?)
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

struct Nvcc {
    path: PathBuf,
    version: String,
    major: u32,
}

impl Nvcc {
    fn find() -> Result<Self> {
        let candidates = match setting("NVCC") {
            Some(path) => vec![PathBuf::from(path)],
            None => ["CUDA_PATH", "CUDA_LIBRARY_PATH"]
                .into_iter()
                .filter_map(|name| Some(Path::new(&setting(name)?).join("bin/nvcc")))
                .chain(["nvcc", "/usr/local/cuda/bin/nvcc", "/opt/cuda/bin/nvcc"].map(PathBuf::from))
                .collect(),
        };
        match candidates.iter().find_map(|path| Self::at(path)) {
            Some(nvcc) if nvcc.major >= 12 => Ok(nvcc),
            Some(Self { path, major, .. }) => Err(format!(
                "{} is from CUDA {major}, and the kernels need 12 or later. Run scripts/fetch-cuda, or set NVCC.",
                path.display()
            )
            .into()),
            None => Err(format!(
                "the `cuda` feature needs nvcc, which is none of {candidates:?}. \
                 Run scripts/fetch-cuda, install a CUDA toolkit (12 or later), or set NVCC."
            )
            .into()),
        }
    }

    fn at(path: &Path) -> Option<Self> {
        let version = String::from_utf8(Command::new(path).arg("--version").output().ok()?.stdout).ok()?;
        let major = version.split_once("release ")?.1.split_once('.')?.0.parse().ok()?;
        Some(Self { path: path.into(), version, major })
    }
}

/// Compute capabilities times ten, in rising order. The driver compiles PTX for any card at least that new.
#[derive(Clone)]
struct Targets {
    machine_code: Vec<u32>,
    ptx: Vec<u32>,
}

impl Targets {
    fn chosen() -> Result<Self> {
        let Some(list) = setting("WAVETILE_CUDA_ARCHS") else {
            return Ok(Self { machine_code: vec![80, 90], ptx: vec![75, 90] });
        };
        let parse = |word: &str| word.trim().replace('.', "").parse().ok().filter(|&arch| arch >= 70);
        let mut machine_code: Vec<u32> = list.split(',').map(parse).collect::<Option<_>>().ok_or_else(|| {
            format!("WAVETILE_CUDA_ARCHS is {list:?}, but should list capabilities from 70 up, as in \"80,90\"")
        })?;
        machine_code.sort_unstable();
        machine_code.dedup();
        Ok(Self { ptx: Vec::from_iter(machine_code.last().copied()), machine_code })
    }

    /// Those of the cards that choose a unit, if there are any. Others reach it only by `--packing`, through PTX.
    fn within(&self, capabilities: &Range<u32>) -> Self {
        let [machine_code, mut ptx] = [&self.machine_code, &self.ptx]
            .map(|all| Vec::from_iter(all.iter().copied().filter(|arch| capabilities.contains(arch))));
        ptx.extend(machine_code.last().filter(|&newest| ptx.last() < Some(newest)));
        if ptx.is_empty() { self.clone() } else { Self { machine_code, ptx } }
    }

    fn oldest(&self) -> u32 {
        self.machine_code[0].min(self.ptx[0])
    }

    fn newest(&self) -> u32 {
        self.ptx[self.ptx.len() - 1]
    }

    fn flags(&self) -> Vec<String> {
        let flag = |kind, arch| format!("-gencode=arch=compute_{arch},code={kind}_{arch}");
        let machine_code = self.machine_code.iter().map(|arch| flag("sm", arch));
        machine_code.chain(self.ptx.iter().map(|arch| flag("compute", arch))).collect()
    }
}

struct Build {
    nvcc: Nvcc,
    targets: Targets,
    folder: PathBuf,
}

impl Build {
    /// Leaves NAME.cu, NAME.fatbin and, for tests to read, NAME.ptx for the newest target.
    fn compile(&self, unit: &kernel_table::Unit) -> Result<()> {
        let file = |extension| self.folder.join(format!("{}.{extension}", unit.name));
        let chosen = self.targets.within(&unit.capabilities);
        let targets = chosen.flags();
        let mut inputs = format!("{}{FLAGS:?}{targets:?}\n", self.nvcc.version);
        append_with_headers(&unit.source, Path::new(KERNELS), &mut Vec::new(), &mut inputs);
        if fs::read_to_string(file("inputs")).is_ok_and(|last| last == inputs) {
            return Ok(());
        }

        fs::write(file("inputs"), "")?;
        fs::write(file("cu"), &unit.source)?;
        let scratch = file("scratch");
        fs::create_dir_all(&scratch)?;
        let mut nvcc = Command::new(&self.nvcc.path);
        nvcc.args(FLAGS).args(targets).args(["-I", KERNELS, "--keep", "--keep-dir"]).arg(&scratch);
        let output = nvcc.arg(file("cu")).arg("-o").arg(file("fatbin")).output()?;
        let messages = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if !output.status.success() {
            return Err(format!("nvcc failed on {}:\n{messages}", file("cu").display()).into());
        }
        messages.lines().for_each(|line| println!("cargo::warning={line}"));

        // nvcc puts the target in the name only when there are several.
        let ptx = |infix: &str| scratch.join(format!("{}{infix}.ptx", unit.name));
        fs::rename(ptx(&format!(".compute_{}", chosen.newest())), file("ptx"))
            .or_else(|_| fs::rename(ptx(""), file("ptx")))?;
        fs::remove_dir_all(&scratch)?;
        Ok(fs::write(file("inputs"), inputs)?)
    }
}

/// Appends the code of `source` and of the headers that it includes from `folder` or `KERNELS`. Unlike the
/// preprocessor this keeps every `#if` branch, since each target takes its own.
fn append_with_headers(source: &str, folder: &Path, seen: &mut Vec<PathBuf>, code: &mut String) {
    for line in source.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//")) {
        code.extend([line, "\n"]);
        let Some(name) = line.strip_prefix("#include").and_then(|rest| rest.split('"').nth(1)) else {
            continue;
        };
        let found = [folder, Path::new(KERNELS)].iter().find_map(|base| base.join(name).canonicalize().ok());
        if let Some(path) = found.filter(|path| !seen.contains(path))
            && let (Ok(header), Some(folder)) = (fs::read_to_string(&path), path.parent())
        {
            seen.push(path.clone());
            append_with_headers(&header, folder, seen, code);
        }
    }
}
