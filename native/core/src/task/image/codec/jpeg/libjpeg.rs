//! A safe face for `libjpeg.c`.

use std::ffi::{c_char, c_int};
use std::io::{self, Write};

// Only the C file calls this crate, which has to be named for it to be linked.
use mozjpeg_sys as _;

use super::callbacks::{Call, Context};
use crate::cancel::Cancel;
use crate::error::Error;
use crate::task::image::raster::{Layout, Raster, Size};

/// Why a call did not finish.
pub enum Failure {
    /// A callback failed, as it does on cancellation.
    Stopped(Error),
    OutOfMemory,
    Truncated,
    /// Any other cause, in libjpeg's words.
    Other(String),
}

/// What libjpeg makes of a file's headers.
#[derive(Default)]
#[repr(C)]
pub struct Frame {
    pub width: u32,
    pub height: u32,
    pub channels: u32,
    /// The bytes of coefficients that decoding holds, which is none for a file of one scan.
    pub coefficient_bytes: u64,
}

unsafe extern "C" {
    safe fn nexus_jpeg_build_tag() -> *const c_char;
    fn nexus_jpeg_read_frame(
        call: &mut Call,
        file: *const u8,
        length: usize,
        frame: &mut Frame,
    ) -> c_int;
    fn nexus_jpeg_decode(
        call: &mut Call,
        file: *const u8,
        length: usize,
        divisor: u32,
        pixels: *mut u8,
        pixels_length: usize,
    ) -> c_int;
    fn nexus_jpeg_encode(
        call: &mut Call,
        pixels: *const u8,
        width: u32,
        height: u32,
        quality: u8,
    ) -> c_int;
}

pub fn read_frame(file: &[u8]) -> Result<Frame, Failure> {
    // Packing looks for the tag in the binary, so the linker must not drop it.
    std::hint::black_box(nexus_jpeg_build_tag());
    let mut frame = Frame::default();
    run(Context::new(file, &mut io::sink(), &Cancel::default()), |call| {
        // SAFETY: The pointer and the length are those of one slice.
        unsafe { nexus_jpeg_read_frame(call, file.as_ptr(), file.len(), &mut frame) }
    })?;
    Ok(frame)
}

/// Fills `picture`, whose sides must be the file's over `divisor`, rounded up.
pub fn decode(
    file: &[u8],
    divisor: u32,
    picture: &mut Raster,
    cancel: &Cancel,
) -> Result<(), Failure> {
    let (pixels, length) = (picture.bytes.as_mut_ptr(), picture.bytes.len());
    run(Context::new(file, &mut io::sink(), cancel), |call| {
        // SAFETY: Each pointer comes with its length, and the C code checks that the pixels fit.
        unsafe { nexus_jpeg_decode(call, file.as_ptr(), file.len(), divisor, pixels, length) }
    })
}

/// Writes an RGB picture.
pub fn encode(
    picture: &Raster,
    quality: u8,
    output: &mut dyn Write,
    cancel: &Cancel,
) -> Result<(), Failure> {
    assert_eq!(picture.bytes.len() as u64, Layout::Rgb.bytes(picture.size));
    let Size { width, height } = picture.size;
    run(Context::new(&[], output, cancel), |call| {
        // SAFETY: There are three bytes for each pixel, as asserted above.
        unsafe { nexus_jpeg_encode(call, picture.bytes.as_ptr(), width, height, quality) }
    })
}

fn run(mut context: Context, work: impl FnOnce(&mut Call) -> c_int) -> Result<(), Failure> {
    let mut call = Call::new(&mut context);
    let (status, message) = (work(&mut call), call.message());
    // The numbers are those of `enum status`.
    Err(match (status, context.error) {
        (_, Some(error)) => Failure::Stopped(error),
        (0, _) => return Ok(()),
        (2, _) => Failure::OutOfMemory,
        (3, _) => Failure::Truncated,
        _ => Failure::Other(message),
    })
}
