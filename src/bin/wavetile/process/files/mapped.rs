//! Inputs that are used in place, and who they are when reading one fails.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use memmap2::Mmap;

use super::input::{display_name, is_standard_stream};

/// The addresses of each file that was mapped, and what to say if reading them fails. The list needs no lock.
static MAPPED: boxcar::Vec<(Range<usize>, String)> = boxcar::Vec::new();

/// The bytes of a regular file, as they are on disk.
pub fn map(path: &Path) -> Option<Mmap> {
    if is_standard_stream(path) || !path.is_file() {
        return None;
    }
    // SAFETY: the map is only read, and our outputs replace a file without writing into it. As with any
    // mapping, another program must not change the file meanwhile.
    let map = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
    let message =
        format!("error: cannot read {}: it shrank during the run, or its disk failed\n", display_name(path));
    MAPPED.push((map.as_ptr().addr()..map.as_ptr_range().end.addr(), message));
    Some(map)
}

/// Names the file that was last mapped at `address`. A signal handler may call it.
#[cfg(unix)]
pub fn message_for_fault_at(address: usize) -> Option<&'static str> {
    let there = MAPPED.iter().filter(|(_, (addresses, _))| addresses.contains(&address));
    there.last().map(|(_, (_, message))| message.as_str())
}
