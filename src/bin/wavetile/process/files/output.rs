//! Output files that appear whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, IsTerminal, Write};
#[cfg(unix)]
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use anyhow::bail;
use same_file::Handle;

use super::draft::{Draft, lock_drafts};
use super::input::{BUFFER_BYTES, display_name, is_standard_stream};
#[cfg(unix)]
use super::pipe::Pipe;
use crate::process::exit::UsageError;
use crate::process::{cluster, interrupt};

/// A buffered output. A regular file is written as a draft beside its destination, which only
/// [`commit`](Self::commit) replaces. Devices, pipes and `-` are written directly.
pub struct OutputFile {
    name: String,
    writer: BufWriter<Box<dyn Write + Send>>,
    /// Whether a person is reading.
    pub is_terminal: bool,
    draft: Option<Draft>,
}

impl OutputFile {
    /// Opens the output, which may be none of the `inputs` to keep. Call it before the work, so that a bad folder
    /// fails early.
    pub fn create(path: &Path, inputs: &[&Path]) -> anyhow::Result<Self> {
        if is_standard_stream(path) || cluster::is_follower() {
            return Ok(Self::stdout());
        }
        let name = display_name(path);
        if let Some(input) = inputs.iter().find(|input| is_same_file(path, input)) {
            let input = display_name(input);
            bail!(UsageError(format!("writing {name} would destroy the input {input}; name another file")));
        }
        Self::open(path, &name).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                UsageError(format!("two outputs name {name}, and need a file each")).into()
            }
            _ => named(&name, error).into(),
        })
    }

    fn open(path: &Path, name: &str) -> io::Result<Self> {
        // Opening what is there, without truncating it, refuses folders, link loops and read-only files.
        let existing = match OpenOptions::new().append(true).open(path) {
            Ok(file) => Some((file.metadata()?, file)),
            Err(error) if error.kind() == io::ErrorKind::NotFound && ends_in_file_name(path) => None,
            Err(error) => return Err(error),
        };
        let destination = follow_links(path)?;
        match existing {
            #[cfg(unix)]
            Some((metadata, file)) if metadata.file_type().is_fifo() => {
                Ok(Self::new(name, false, Pipe::new(file)?))
            }
            Some((metadata, file)) if !metadata.is_file() || is_descriptor(&destination) => {
                Ok(Self::new(name, file.is_terminal(), file))
            }
            earlier => {
                let draft = Draft::beside(&destination)?;
                earlier
                    .map(|(metadata, _)| draft.file.set_permissions(metadata.permissions()))
                    .transpose()?;
                let output = Self::new(name, false, draft.file.try_clone()?);
                Ok(Self { draft: Some(draft), ..output })
            }
        }
    }

    /// Standard output, buffered. Unlike `println!`, it reports a closed pipe as an error. Only rank 0 has one.
    pub fn stdout() -> Self {
        if cluster::is_follower() {
            return Self::new("nowhere", false, io::sink());
        }
        // mpirun gives a rank a terminal, wherever its own output goes.
        Self::new("standard output", io::stdout().is_terminal() && cluster::world().is_none(), io::stdout())
    }

    fn new(name: &str, is_terminal: bool, sink: impl Write + Send + 'static) -> Self {
        let writer = BufWriter::with_capacity(BUFFER_BYTES, Box::new(sink) as Box<_>);
        Self { name: name.into(), writer, is_terminal, draft: None }
    }

    /// Says how long the file will be, so that a lack of space shows before the work. Allocating it in one piece
    /// also makes writing a table a quarter faster on ext4.
    #[cfg(target_os = "linux")]
    pub fn reserve(&self, bytes: u64) -> io::Result<()> {
        use rustix::fs::{FallocateFlags, fallocate, fstatvfs};

        let Some(Draft { file, .. }) = &self.draft else { return Ok(()) };
        // Asking for more than there is would fill the disk for everyone. Some file systems report no size.
        if let Ok(disk) = fstatvfs(file)
            && disk.f_blocks > 0
            && bytes > disk.f_bfree.saturating_mul(disk.f_frsize)
        {
            let shortage = format!("it needs {} MiB, more than its disk has free", bytes.div_ceil(1 << 20));
            return Err(named(&self.name, io::Error::other(shortage)));
        }
        // If this fails and that matters, the writes will say why.
        let _ = fallocate(file, FallocateFlags::KEEP_SIZE, 0, bytes);
        Ok(())
    }

    /// Puts the finished file in place. Dropping the output instead leaves the destination as it was.
    pub fn commit(self) -> anyhow::Result<()> {
        Self::commit_all([self])
    }

    /// Replaces no destination before every one of these files is whole.
    pub fn commit_all(outputs: impl IntoIterator<Item = Self>) -> anyhow::Result<()> {
        let mut finished = Vec::new();
        for mut output in outputs {
            output.flush()?;
            if let Some(mut draft) = output.draft {
                draft.finish().map_err(|error| named(&output.name, error))?;
                finished.push((output.name, draft));
            }
        }
        cluster::world().filter(|_| !cluster::is_follower()).map(|world| world.await_others()).transpose()?;
        // Ctrl-C comes before all the renames or after them.
        let _drafts = lock_drafts();
        interrupt::check()?;
        finished
            .iter_mut()
            .try_for_each(|(name, draft)| Ok(draft.publish().map_err(|error| named(name, error))?))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| named(&self.name, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| named(&self.name, error))
    }
}

/// Adds the file's name and keeps the kind, by which a closed pipe is recognised.
fn named(name: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
}

/// Whether both lead to one regular file, by any link or by redirected standard input.
fn is_same_file(output: &Path, input: &Path) -> bool {
    // Opening a named pipe would wait for its other end.
    let regular = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let input = if is_standard_stream(input) { Handle::stdin().ok() } else { regular(input) };
    input.is_some() && input == regular(output)
}

fn ends_in_file_name(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()))
}

/// Where a chain of symbolic links ends, whether or not a file is there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    while path.is_symlink() && !is_descriptor(&path) {
        path = path.with_file_name(fs::read_link(&path)?);
    }
    Ok(path)
}

/// `/dev/stdout` leads to a file that the shell holds open, which must be written and not replaced.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}
