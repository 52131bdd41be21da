//! From well-formed UTF-16 to any encoding.

use encoding_rs::EncoderResult;

use super::charset::{Charset, Order};
use crate::error::{Error, Result};

const SUBSTITUTE: u8 = b'?';

pub struct Encoder {
    charset: Charset,
    fatal: bool,
    whatwg: Option<encoding_rs::Encoder>,
    /// encoding_rs writes to initialised memory only. Using this again spares clearing more.
    scratch: Vec<u8>,
}

/// A character that the encoding lacks.
pub struct Unmappable {
    /// The index of its first unit.
    pub index: usize,
    pub character: char,
}

impl Encoder {
    pub fn new(charset: Charset, fatal: bool) -> Self {
        Self { charset, fatal, whatwg: None, scratch: Vec::new() }
    }

    /// Appends the text. If `fatal`, it stops at a character that the encoding lacks, and gives it.
    pub fn encode(
        &mut self,
        units: &[u16],
        last: bool,
        output: &mut Vec<u8>,
    ) -> Result<Option<Unmappable>> {
        let width = match self.charset {
            Charset::Whatwg(encoding) => return self.whatwg(encoding, units, last, output),
            Charset::Latin1 | Charset::Ascii => 1,
            Charset::Utf16(_) => 2,
            Charset::Utf32(_) => 4,
        };
        output.try_reserve(units.len() * width)?;
        let scalars = characters(units).map(u32::from);
        match self.charset {
            Charset::Utf16(Order::Big) => output.extend(units.iter().flat_map(|u| u.to_be_bytes())),
            Charset::Utf16(_) if cfg!(target_endian = "little") => {
                output.extend_from_slice(bytemuck::cast_slice(units));
            }
            Charset::Utf16(_) => output.extend(units.iter().flat_map(|u| u.to_le_bytes())),
            Charset::Utf32(Order::Big) => output.extend(scalars.flat_map(u32::to_be_bytes)),
            Charset::Utf32(_) => output.extend(scalars.flat_map(u32::to_le_bytes)),
            Charset::Ascii => return Ok(self.narrow(0x7f, units, output)),
            _ => return Ok(self.narrow(0xff, units, output)),
        }
        Ok(None)
    }

    fn narrow(&self, highest: u16, units: &[u16], output: &mut Vec<u8>) -> Option<Unmappable> {
        if units.iter().fold(0, |bits, unit| bits | unit) <= highest {
            output.extend(units.iter().map(|&unit| unit as u8));
            return None;
        }
        // Up to the first that does not fit, each character is one unit.
        for (index, character) in characters(units).enumerate() {
            let fits = u32::from(character) <= u32::from(highest);
            if !fits && self.fatal {
                return Some(Unmappable { index, character });
            }
            output.push(if fits { character as u8 } else { SUBSTITUTE });
        }
        None
    }

    fn whatwg(
        &mut self,
        encoding: &'static encoding_rs::Encoding,
        units: &[u16],
        last: bool,
        output: &mut Vec<u8>,
    ) -> Result<Option<Unmappable>> {
        let encoder = self.whatwg.get_or_insert_with(|| encoding.new_encoder());
        let room = encoder.max_buffer_length_from_utf16_without_replacement(units.len());
        let room = room.ok_or_else(|| Error::internal("a block is too long"))?;
        self.scratch.resize(room.max(self.scratch.len()), 0);
        let mut taken = 0;
        loop {
            // The other form writes `&#NNN;` for what the encoding lacks.
            let (result, read, written) = encoder.encode_from_utf16_without_replacement(
                &units[taken..],
                &mut self.scratch,
                last,
            );
            taken += read;
            output.try_reserve(written + 1)?;
            output.extend_from_slice(&self.scratch[..written]);
            match result {
                EncoderResult::InputEmpty => return Ok(None),
                EncoderResult::OutputFull => return Err(Error::internal("no room to encode")),
                EncoderResult::Unmappable(character) if self.fatal => {
                    let index = taken - character.len_utf16();
                    return Ok(Some(Unmappable { index, character }));
                }
                // ISO-2022-JP has by now shifted to a set that holds the substitute.
                EncoderResult::Unmappable(_) => output.push(SUBSTITUTE),
            }
        }
    }
}

fn characters(units: &[u16]) -> impl Iterator<Item = char> {
    char::decode_utf16(units.iter().copied()).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
}
