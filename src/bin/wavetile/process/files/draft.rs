//! Outputs in the making.
//!
//! Where the file system allows it, a draft has no name until it is finished, so that not even SIGKILL leaves one
//! behind. Elsewhere, as on NFS, it is a hidden file from the start.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{NamedTempFile, TempPath};

/// They are owned here so that a signal can remove them while their writer is blocked.
static DRAFTS: Mutex<Vec<Option<Entry>>> = Mutex::new(Vec::new());

struct Entry {
    destination: PathBuf,
    hidden_name: Option<TempPath>,
}

fn drafts() -> MutexGuard<'static, Vec<Option<Entry>>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes all drafts. No output can be created or committed while the returned guard lives.
pub fn discard_unfinished() -> impl Sized {
    let mut drafts = drafts();
    drafts.fill_with(|| None);
    drafts
}

/// The same without waiting, for a thread that may have been stopped with the lock in hand.
#[cfg(unix)]
pub fn try_discard_unfinished() -> impl Sized {
    DRAFTS.try_lock().ok().map(|mut drafts| {
        drafts.fill_with(|| None);
        drafts
    })
}

/// A file in its destination's folder, removed when dropped.
pub struct Draft {
    slot: usize,
}

impl Draft {
    /// Fails with [`io::ErrorKind::AlreadyExists`] if another draft is bound for the same place.
    pub fn beside(destination: &Path) -> io::Result<(File, Self)> {
        Self::with(destination, nameless::create)
    }

    fn with(destination: &Path, nameless: fn(&Path) -> Option<File>) -> io::Result<(File, Self)> {
        let (folder, name) =
            destination.parent().zip(destination.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        // Some virtual drives have no canonical names. If the folder is at fault, creating the file will say so.
        let destination = folder.canonicalize().unwrap_or_else(|_| folder.into()).join(name);
        let mut drafts = drafts();
        if drafts.iter().flatten().any(|other| other.destination == destination) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let (file, hidden_name) = match nameless(folder) {
            Some(file) => (file, None),
            None => {
                // `create_new` gives the permissions of any new file, where tempfile's own are private.
                let (file, name) = hidden_beside(&destination, |path| File::create_new(path))?.into_parts();
                (file, Some(name))
            }
        };
        drafts.push(Some(Entry { destination, hidden_name }));
        Ok((file, Self { slot: drafts.len() - 1 }))
    }

    /// Does all that can fail for lack of space. `file` is the one that came with this draft.
    pub fn finish(&self, file: File) -> io::Result<()> {
        if let Some(Entry { destination, hidden_name: name @ None }) = &mut drafts()[self.slot] {
            *name = Some(hidden_beside(destination, |path| nameless::link(&file, path))?.into_temp_path());
        }
        close(file)
    }

    /// Renames finished drafts, with no Ctrl-C between them. An error comes with its draft's label.
    pub fn publish<L: Copy>(finished: &[(L, Self)]) -> Result<(), (L, io::Error)> {
        let mut drafts = drafts();
        finished.iter().try_for_each(|(label, draft)| {
            let renamed = match drafts[draft.slot].take() {
                Some(Entry { destination, hidden_name: Some(name) }) => {
                    name.persist(destination).map_err(|failure| failure.error)
                }
                _ => Err(io::ErrorKind::Interrupted.into()),
            };
            renamed.map_err(|error| (*label, error))
        })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        drafts()[self.slot] = None;
    }
}

fn hidden_beside<T>(
    destination: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".wavetile-").make_in(destination.parent().unwrap_or(destination), make)
}

/// A network file system may report a full disk or quota only now, and dropping the file would not tell.
#[cfg(unix)]
fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is ours, and is not used again.
    match unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(file)) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(unix))]
fn close(_: File) -> io::Result<()> {
    Ok(())
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, PathBuf, io};

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?.into();
        handle(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    #[test]
    fn a_draft_with_a_name_is_published_or_removed() {
        let folder = tempfile::tempdir().unwrap();
        let (path, files) = (folder.path().join("out"), || folder.path().read_dir().unwrap().count());
        fs::write(&path, "earlier").unwrap();
        for (publish, content) in [(false, "earlier"), (true, "later")] {
            let (mut file, draft) = Draft::with(&path, |_| None).unwrap();
            file.write_all(b"later").unwrap();
            assert_eq!(files(), 2);
            draft.finish(file).unwrap();
            Draft::publish(&Vec::from_iter(Some(((), draft)).filter(|_| publish))).unwrap();
            assert_eq!((files(), fs::read_to_string(&path).unwrap().as_str()), (1, content));
        }
    }
}
