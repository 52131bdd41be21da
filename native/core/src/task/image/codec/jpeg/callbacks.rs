//! The functions that `libjpeg.c` calls back while it works.

use std::ffi::{CStr, c_void};
use std::fmt::Display;
use std::io::Write;
use std::slice;

use super::baseline::{Block, Channel, Flaw, ScanReader};
use super::huffman::{Definition, Table};
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result, catch_panic};
use crate::task::image::codec::Format;

/// What the callbacks work on.
pub struct Context<'a> {
    file: &'a [u8],
    output: &'a mut dyn Write,
    cancel: &'a Cancel,
    reader: Option<ScanReader<'a>>,
    /// Why a callback stopped the work.
    pub error: Option<Error>,
}

impl<'a> Context<'a> {
    pub fn new(file: &'a [u8], output: &'a mut dyn Write, cancel: &'a Cancel) -> Self {
        Self { file, output, cancel, reader: None, error: None }
    }
}

/// The twin of `struct call`.
#[repr(C)]
pub struct Call {
    context: *mut c_void,
    proceed: unsafe extern "C" fn(&mut Context) -> bool,
    start_scan: unsafe extern "C" fn(&mut Context, &Scan) -> bool,
    read_mcu: unsafe extern "C" fn(&mut Context, *mut &mut Block) -> bool,
    write: unsafe extern "C" fn(&mut Context, *const u8, usize) -> bool,
    message: [u8; 200],
}

impl Call {
    /// The context must stay where it is, and unused, while the C code has the call.
    pub fn new(context: &mut Context) -> Self {
        let context = std::ptr::from_mut(context).cast();
        Self { context, proceed, start_scan, read_mcu, write, message: [0; 200] }
    }

    /// The cause of a failure, in libjpeg's words.
    pub fn message(&self) -> String {
        CStr::from_bytes_until_nul(&self.message).unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// The twin of `struct scan`.
#[repr(C)]
struct Scan<'a> {
    offset: usize,
    restart_interval: usize,
    channel_count: usize,
    channels: [ScanChannel<'a>; 4],
}

#[repr(C)]
struct ScanChannel<'a> {
    blocks_in_mcu: usize,
    dc: Option<&'a Definition>,
    ac: Option<&'a Definition>,
}

/// The error for a scan that cannot be read. Data that was cut out looks like data that is wrong.
pub fn unreadable_pixels(cause: impl Display) -> Error {
    Error::new(Kind::InvalidArgument, format!("The JPEG is truncated or damaged: {cause}"))
}

/// Runs a callback's work, and keeps its error. A panic that reached C would end the process.
fn attempt<'a>(
    context: &mut Context<'a>,
    work: impl FnOnce(&mut Context<'a>) -> Result<()>,
) -> bool {
    let outcome = catch_panic(|| work(context));
    outcome.map_err(|error| context.error = Some(error)).is_ok()
}

extern "C" fn proceed(context: &mut Context) -> bool {
    attempt(context, |context| context.cancel.check())
}

extern "C" fn start_scan(context: &mut Context, scan: &Scan) -> bool {
    attempt(context, |context| {
        let table = |table: Option<_>| Table::new(table.expect("libjpeg has checked the tables"));
        let channels = scan.channels[..scan.channel_count]
            .iter()
            .map(|each| Channel::new(each.blocks_in_mcu, table(each.dc), table(each.ac)))
            .collect();
        let data = &context.file[scan.offset..];
        let mut scratch = Vec::new();
        scratch.try_reserve_exact(data.len())?;
        context.reader = Some(ScanReader::new(data, channels, scan.restart_interval, scratch));
        Ok(())
    })
}

unsafe extern "C" fn read_mcu(context: &mut Context, blocks: *mut &mut Block) -> bool {
    attempt(context, |context| {
        let reader = context.reader.as_mut().expect("the scan has started");
        // SAFETY: libjpeg passes a separate block for each one that it told `start_scan` of.
        let blocks = unsafe { slice::from_raw_parts_mut(blocks, reader.blocks_in_mcu()) };
        reader.read_mcu(blocks).map_err(|flaw| match flaw {
            Flaw::Truncated => Format::Jpeg.truncated(),
            Flaw::Damaged(cause) => unreadable_pixels(cause),
        })
    })
}

unsafe extern "C" fn write(context: &mut Context, bytes: *const u8, length: usize) -> bool {
    // SAFETY: The C code passes the part of its own buffer that it has filled.
    let bytes = unsafe { slice::from_raw_parts(bytes, length) };
    attempt(context, |context| context.output.write_all(bytes).map_err(Error::internal))
}
