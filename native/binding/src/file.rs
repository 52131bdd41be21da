//! Node's file descriptors, as files that Rust can use.
//!
//! JavaScript opens and closes every file. A pipeline works on a duplicate, which shares the position, so
//! either side can carry on where the other stopped, and neither can close the other's descriptor.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::mem::ManuallyDrop;

use napi::Env;
use napi::bindgen_prelude::Unknown;
use napi_derive::napi;
use nexus_core::error::{Error, Result};
use nexus_core::pipeline::FileEndpoint;
use nexus_core::value::Value;

use crate::results;

/// `[mode, milliseconds of the last change]` of a path, if the system can tell without waiting.
#[napi(catch_unwind)]
pub fn stat_cached(path: String) -> Option<(u32, f64)> {
    nexus_core::cached::stat(&path)
}

/// `lseek`, which Node lacks. The origin is 0 for the start, 1 for here and 2 for the end. Gives
/// `[true, position]` or `[false, failure]`.
#[napi(catch_unwind)]
pub fn seek_file(
    env: &Env,
    descriptor: i32,
    name: String,
    offset: i64,
    origin: u8,
) -> napi::Result<(bool, Unknown<'_>)> {
    let target = match origin {
        0 => SeekFrom::Start(offset as u64),
        1 => SeekFrom::Current(offset),
        _ => SeekFrom::End(offset),
    };
    let position = borrow(descriptor).and_then(|mut file| file.seek(target));
    let position = position.map_err(|cause| Error::system(&cause, "seek", &name));
    results::outcome(env, position.map(|position| Value::Number(position as f64)))
}

/// Gives the file as the source or a sink of a pipeline.
pub(crate) fn endpoint(descriptor: i32, name: &str) -> Result<FileEndpoint> {
    let file = borrow(descriptor).and_then(|file| file.try_clone());
    let file = file.map_err(|cause| Error::system(&cause, "dup", name))?;
    Ok(FileEndpoint::new(file, name))
}

/// The file behind a descriptor, for the length of one call from JavaScript.
#[cfg(unix)]
fn borrow(descriptor: i32) -> io::Result<ManuallyDrop<File>> {
    use std::os::fd::FromRawFd;

    if descriptor < 0 {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    // SAFETY: it is never closed here. `lib/io/devices/open-file.js` keeps it open during the call,
    // and if its owner has closed a supplied one, the system answers EBADF.
    Ok(ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) }))
}

/// The file behind a descriptor, for the length of one call from JavaScript.
#[cfg(windows)]
fn borrow(descriptor: i32) -> io::Result<ManuallyDrop<File>> {
    use std::os::windows::io::{FromRawHandle, RawHandle};

    // Descriptors belong to the C runtime inside node.exe, so only its libuv can look one up.
    let node = libloading::os::windows::Library::this().map_err(io::Error::other)?;
    // SAFETY: this is the signature in `uv.h`, and the function takes any number.
    let handle = unsafe {
        let find = node.get::<unsafe extern "C" fn(i32) -> RawHandle>(b"uv_get_osfhandle\0");
        find.map_err(io::Error::other)?(descriptor)
    };
    if handle as isize == -1 {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    // SAFETY: it is never closed here, and `lib/io/devices/open-file.js` keeps it open during the call.
    Ok(ManuallyDrop::new(unsafe { File::from_raw_handle(handle) }))
}
