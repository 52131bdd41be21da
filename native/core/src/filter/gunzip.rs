//! Gunzip, of any number of members.

use flate2::{Decompress, FlushDecompress, Status};
use serde::Deserialize;

use super::Filter;
use crate::error::{Error, Kind, Result};

/// The output after which a call hands back. Deflate can grow its input a thousandfold.
pub const PIECE: usize = 1024 * 1024;
const ROOM: usize = 64 * 1024;
const MAGIC: [u8; 2] = [0x1f, 0x8b];
const WINDOW_BITS: u8 = 15;

struct Gunzip {
    /// The member being read, and the offset at which it starts.
    member: Option<(Decompress, u64)>,
    taken: u64,
    given: u64,
    limit: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    /// The most bytes that may come out.
    #[serde(deserialize_with = "crate::args::limit")]
    pub max_output: u64,
}

pub fn open(options: Options) -> Box<dyn Filter> {
    Box::new(Gunzip { member: None, taken: 0, given: 0, limit: options.max_output })
}

impl Filter for Gunzip {
    fn feed(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize> {
        let full = output.len() + PIECE;
        let mut rest = input;
        loop {
            if self.member.is_none() && self.taken > 0 {
                // Tape formats pad with zeros after a member.
                let zeros = rest.iter().take_while(|&&byte| byte == 0).count();
                self.taken += zeros as u64;
                rest = &rest[zeros..];
            }
            if self.member.is_none() && rest.is_empty() {
                break;
            }
            output.try_reserve(ROOM)?;
            let (taken, filled) = self.inflate(rest, output)?;
            rest = &rest[taken..];
            // With the input used up, a filled buffer may still leave output in the inflater.
            let is_done = if rest.is_empty() { !filled } else { output.len() >= full };
            if is_done {
                break;
            }
        }
        Ok(input.len() - rest.len())
    }

    fn finish(&mut self, _: &mut Vec<u8>) -> Result<()> {
        if self.member.is_some() || self.taken == 0 {
            return Err(Error::malformed(self.taken, "the gzip data ends too early"));
        }
        Ok(())
    }
}

impl Gunzip {
    /// Gives the bytes taken, and whether the room for output ran out.
    fn inflate(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<(usize, bool)> {
        let (stream, start) =
            self.member.get_or_insert_with(|| (Decompress::new_gzip(WINDOW_BITS), self.taken));
        let (before_in, before_out) = (stream.total_in(), stream.total_out());
        let magic = MAGIC.iter().skip(before_in.min(2) as usize);
        if magic.zip(input).any(|(expected, byte)| expected != byte) {
            return Err(Error::malformed(*start, "the data is not gzip"));
        }

        let end = output.len();
        output.resize(end + ROOM, 0);
        let status = stream.decompress(input, &mut output[end..], FlushDecompress::None);
        let (taken, given) = (stream.total_in() - before_in, stream.total_out() - before_out);
        output.truncate(end + given as usize);
        let status = status.map_err(|cause| {
            let cause = cause.message().unwrap_or("no reason given");
            Error::malformed(*start, format_args!("a damaged gzip member starts: {cause}"))
        })?;

        self.taken += taken;
        self.given += given;
        if self.given > self.limit {
            let message = format!("The gzip data holds more than maxOutput, {} bytes", self.limit);
            return Err(Error::new(Kind::TooLarge, message));
        }
        if status == Status::StreamEnd {
            self.member = None;
        } else if taken == 0 && given == 0 && !input.is_empty() {
            return Err(Error::internal("inflate is stuck"));
        }
        Ok((taken as usize, given as usize == ROOM))
    }
}
