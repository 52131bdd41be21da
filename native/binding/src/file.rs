//! Node's file descriptors, as files that Rust can use.
//!
//! JavaScript opens and closes every file. Rust works on a duplicate, which shares the position, so
//! either side can carry on where the other stopped, and neither can close the other's descriptor.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};

use napi::Env;
use napi::bindgen_prelude::Unknown;
use napi_derive::napi;
use nexus_core::error::{Error, Result};
use nexus_core::pipeline::FileEnd;
use nexus_core::value::Value;

use crate::convert;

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
    let position = duplicate(descriptor).and_then(|mut file| file.seek(target));
    let position = position.map_err(|cause| Error::system(&cause, "seek", &name));
    convert::outcome(env, position.map(|position| Value::Number(position as f64)))
}

/// The file as an end of a pipeline.
pub(crate) fn end(descriptor: i32, name: &str) -> Result<FileEnd> {
    let file = duplicate(descriptor).map_err(|cause| Error::system(&cause, "dup", name))?;
    Ok(FileEnd::new(file, name))
}

#[cfg(unix)]
fn duplicate(descriptor: i32) -> io::Result<File> {
    if descriptor < 0 {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    // SAFETY: it is not -1. `lib/io/devices/open-file.js` keeps the descriptor open during this call, and
    // the borrow ends with it. If its owner has closed a supplied one, the system answers EBADF.
    let borrowed = unsafe { std::os::fd::BorrowedFd::borrow_raw(descriptor) };
    borrowed.try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn duplicate(descriptor: i32) -> io::Result<File> {
    use std::os::windows::io::{BorrowedHandle, RawHandle};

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
    // SAFETY: `lib/io/devices/open-file.js` keeps the descriptor open during this call.
    unsafe { BorrowedHandle::borrow_raw(handle) }.try_clone_to_owned().map(File::from)
}
