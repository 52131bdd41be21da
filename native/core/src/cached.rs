//! File calls that answer from the system's memory or not at all. For a small file they spare the trip
//! to a thread that may block, which costs more than the call. Only Linux has them.

use std::fs::File;

/// A path's mode and the milliseconds of its last change, following links.
#[cfg(target_os = "linux")]
pub fn stat(path: &str) -> Option<(u32, f64)> {
    use std::os::unix::fs::MetadataExt;

    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

    let flags = OFlags::PATH | OFlags::CLOEXEC;
    let found = openat2(CWD, path, flags, Mode::empty(), ResolveFlags::CACHED).ok()?;
    let facts = File::from(found).metadata().ok()?;
    Some((facts.mode(), facts.mtime() as f64 * 1e3 + facts.mtime_nsec() as f64 / 1e6))
}

/// Reads up to `most` bytes into the front of `chunk`. Gives the count, and whether they were the
/// whole file, in which case `chunk` has just that length.
#[cfg(target_os = "linux")]
pub(crate) fn read(file: &File, chunk: &mut Vec<u8>, most: usize) -> (usize, bool) {
    use rustix::io::{ReadWriteFlags, preadv2};

    const AT_POSITION: u64 = u64::MAX;
    let size = file.metadata().map_or(0, |facts| facts.len());
    if size == 0 || size >= most as u64 {
        return (0, false);
    }
    // The spare byte shows a file that has grown.
    chunk.resize(size as usize + 1, 0);
    let slices = &mut [std::io::IoSliceMut::new(chunk)];
    let count = preadv2(file, slices, AT_POSITION, ReadWriteFlags::NOWAIT).unwrap_or(0);
    chunk.truncate(count);
    (count, count as u64 == size)
}

/// Never knows.
#[cfg(not(target_os = "linux"))]
pub fn stat(_path: &str) -> Option<(u32, f64)> {
    None
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn read(_: &File, _: &mut Vec<u8>, _: usize) -> (usize, bool) {
    (0, false)
}
