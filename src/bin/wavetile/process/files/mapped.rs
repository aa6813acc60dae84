//! Inputs that are used in place, and who they are when reading one fails.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use memmap2::Mmap;

use super::{display_name, is_standard_stream};

/// The addresses and the name of each file that was mapped, the newest last.
static MAPPED: Mutex<Vec<(Range<usize>, String)>> = Mutex::new(Vec::new());

/// The bytes of a regular file, as they are on disk.
pub fn map(path: &Path) -> Option<Mmap> {
    if is_standard_stream(path) || !path.is_file() {
        return None;
    }
    // SAFETY: the map is only read, and our outputs replace a file without writing into it. As with any
    // mapping, another program must not change the file meanwhile.
    let map = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
    let entry = (map.as_ptr().addr()..map.as_ptr_range().end.addr(), display_name(path));
    MAPPED.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
    Some(map)
}

/// Shows `visit` the name of the file that is mapped at `address`, if any. It allocates nothing.
#[cfg(unix)]
pub fn with_name_at(address: usize, visit: impl FnOnce(&str)) {
    let mapped = MAPPED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, name)) = mapped.iter().rfind(|(addresses, _)| addresses.contains(&address)) {
        visit(name);
    }
}
