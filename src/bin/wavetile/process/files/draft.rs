//! Outputs in the making.
//!
//! Where the file system allows it, a draft has no name until it is finished, so that not even SIGKILL leaves one
//! behind. Elsewhere, as on NFS, it is a hidden file from the start.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::{NamedTempFile, TempPath};

static DESTINATIONS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// Every name that a draft has had. The list needs no lock.
static HIDDEN_NAMES: boxcar::Vec<CString> = boxcar::Vec::new();
static PUBLISHED: boxcar::Vec<PathBuf> = boxcar::Vec::new();

/// No draft is created, named or dropped while the returned guard lives.
pub fn lock_drafts() -> impl Sized {
    DESTINATIONS.lock()
}

/// Removes the drafts, for a process that ends without dropping them. A signal handler may call it.
pub fn remove_drafts() {
    for (_, name) in &HIDDEN_NAMES {
        // SAFETY: the name ends in a zero byte.
        #[cfg(unix)]
        let _ = unsafe { libc::unlink(name.as_ptr()) };
        #[cfg(not(unix))]
        let _ = std::fs::remove_file(&*name.to_string_lossy());
    }
}

/// Makes the outputs outlast a power cut, as far as the system can, before their work is forgotten.
pub fn sync_outputs() {
    for folder in PUBLISHED.iter().filter_map(|(_, path)| path.parent()) {
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    #[cfg(unix)]
    let _ = rustix::fs::fsync(io::stdout());
}

/// A file in its destination's folder, removed when dropped.
pub struct Draft {
    pub file: File,
    destination: PathBuf,
    hidden_name: Option<TempPath>,
}

impl Draft {
    /// Fails with [`ErrorKind::AlreadyExists`] if another draft is bound for the same place.
    pub fn beside(destination: &Path) -> io::Result<Self> {
        cfg_select! {
            target_os = "linux" => Self::with(destination, nameless::create),
            _ => Self::with(destination, |_| None),
        }
    }

    fn with(destination: &Path, nameless: fn(&Path) -> Option<File>) -> io::Result<Self> {
        let (folder, name) =
            destination.parent().zip(destination.file_name()).ok_or(ErrorKind::IsADirectory)?;
        // Some virtual drives have no canonical names. If the folder is at fault, creating the file will say so.
        let destination = folder.canonicalize().unwrap_or_else(|_| folder.into()).join(name);
        let mut destinations = DESTINATIONS.lock();
        if destinations.contains(&destination) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let (file, hidden_name) = match nameless(folder) {
            Some(file) => (file, None),
            None => {
                // `create_new` gives the permissions of any new file, where tempfile's own are private.
                let (file, name) = hidden_beside(&destination, |path| File::create_new(path))?.into_parts();
                (file, Some(name))
            }
        };
        destinations.push(destination.clone());
        Ok(Self { file, destination, hidden_name })
    }

    /// Does all that can fail for lack of space.
    pub fn finish(&mut self) -> io::Result<()> {
        // After a power cut, the name must not lead to a file that lacks its data. The folder needs no sync, since
        // a lost rename leaves the earlier file. NFS may report a full disk only now.
        match self.file.sync_data() {
            Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {}
            synced => synced?,
        }
        #[cfg(target_os = "linux")]
        if self.hidden_name.is_none() {
            let _drafts = lock_drafts();
            let linked = hidden_beside(&self.destination, |path| nameless::link(&self.file, path))?;
            self.hidden_name = Some(linked.into_temp_path());
        }
        Ok(())
    }

    /// Renames a finished draft.
    pub fn publish(&mut self) -> io::Result<()> {
        let name = self.hidden_name.take().expect("a finished draft has a name");
        PUBLISHED.push(self.destination.clone());
        Ok(name.persist(&self.destination)?)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        DESTINATIONS.lock().retain(|other| *other != self.destination);
    }
}

fn hidden_beside<T>(
    destination: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    let folder = destination.parent().unwrap_or(destination);
    let hidden = tempfile::Builder::new().prefix(".wavetile-").make_in(folder, make)?;
    HIDDEN_NAMES.push(CString::new(hidden.path().as_os_str().as_encoded_bytes())?);
    Ok(hidden)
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
            let mut draft = Draft::with(&path, |_| None).unwrap();
            draft.file.write_all(b"later").unwrap();
            assert_eq!(files(), 2);
            draft.finish().unwrap();
            if publish {
                draft.publish().unwrap();
            }
            drop(draft);
            assert_eq!((files(), fs::read_to_string(&path).unwrap().as_str()), (1, content));
        }
    }
}
