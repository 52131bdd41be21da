//! From any encoding to well-formed UTF-16.

use encoding_rs::{DecoderResult, UTF_8, UTF_16BE, UTF_16LE};

use super::charset::{Charset, Order};
use super::utf8;

const REPLACEMENT: u16 = 0xfffd;

pub struct Decoder {
    charset: Charset,
    fatal: bool,
    /// Made at the first bytes, when the byte order is known.
    whatwg: Option<encoding_rs::Decoder>,
    /// The start of a UTF-8 or UTF-32 character, or of what may be a byte order mark.
    held: Vec<u8>,
    /// The bytes taken, less those held.
    offset: u64,
}

/// What one call gave.
#[derive(Default)]
pub struct Decoded {
    /// The units written.
    pub count: usize,
    /// If `fatal`, the offset of the malformed bytes at which the call stopped.
    pub malformed: Option<u64>,
}

/// The room that [`Decoder::decode`] needs. No encoding gives more than a unit for a byte, and none
/// holds back more than a few bytes.
pub fn room_for(bytes: usize) -> usize {
    bytes + 16
}

impl Decoder {
    pub fn new(charset: Charset, fatal: bool) -> Self {
        Self { charset, fatal, whatwg: None, held: Vec::new(), offset: 0 }
    }

    pub fn decode(&mut self, input: &[u8], last: bool, units: &mut [u16]) -> Decoded {
        if self.held.is_empty() {
            return self.decode_joined(input, last, units);
        }
        let mut joined = std::mem::take(&mut self.held);
        joined.extend_from_slice(input);
        self.decode_joined(&joined, last, units)
    }

    fn decode_joined(&mut self, input: &[u8], last: bool, units: &mut [u16]) -> Decoded {
        let mark = if matches!(self.charset, Charset::Utf16(_)) { 2 } else { 4 };
        if self.charset.is_marked() && input.len() < mark && !last {
            self.held = input.to_vec();
            return Decoded::default();
        }
        let order = |big: &[u8]| if input.starts_with(big) { Order::Big } else { Order::Little };
        self.charset = match self.charset {
            Charset::Utf16(Order::Marked) => Charset::Utf16(order(b"\xfe\xff")),
            Charset::Utf32(Order::Marked) => Charset::Utf32(order(b"\0\0\xfe\xff")),
            known => known,
        };
        let decoded = match self.charset {
            Charset::Latin1 => widen(input, units),
            Charset::Ascii => self.ascii(input, units),
            Charset::Utf32(order) => self.utf32(order, input, last, units),
            Charset::Utf16(Order::Big) => self.whatwg(UTF_16BE, input, last, units),
            Charset::Utf16(_) => self.whatwg(UTF_16LE, input, last, units),
            Charset::Whatwg(encoding) if encoding == UTF_8 => self.utf8(input, last, units),
            Charset::Whatwg(encoding) => self.whatwg(encoding, input, last, units),
        };
        self.offset += (input.len() - self.held.len()) as u64;
        decoded
    }

    fn whatwg(
        &mut self,
        encoding: &'static encoding_rs::Encoding,
        input: &[u8],
        last: bool,
        units: &mut [u16],
    ) -> Decoded {
        // A decoder that handled the mark would let it overrule the label.
        let decoder =
            self.whatwg.get_or_insert_with(|| encoding.new_decoder_without_bom_handling());
        let (mut taken, mut count) = (0, 0);
        loop {
            let (result, read, written) = decoder.decode_to_utf16_without_replacement(
                &input[taken..],
                &mut units[count..],
                last,
            );
            taken += read;
            count += written;
            match result {
                DecoderResult::InputEmpty => return Decoded { count, malformed: None },
                DecoderResult::OutputFull => unreachable!("room_for gave too little"),
                DecoderResult::Malformed(length, after) if self.fatal => {
                    let end = self.offset + taken as u64;
                    let start = end.saturating_sub(u64::from(length + after));
                    return Decoded { count, malformed: Some(start) };
                }
                DecoderResult::Malformed(..) => {
                    units[count] = REPLACEMENT;
                    count += 1;
                }
            }
        }
    }

    fn utf8(&mut self, input: &[u8], last: bool, units: &mut [u16]) -> Decoded {
        let (whole, tail) =
            input.split_at(if last { input.len() } else { utf8::whole_length(input) });
        self.held = tail.to_vec();
        if let Some(count) = utf8::widen(whole, units) {
            return Decoded { count, malformed: None };
        }
        // No character goes on past `whole`, so it can be decoded as a stream of its own.
        self.whatwg = None;
        self.whatwg(UTF_8, whole, true, units)
    }

    fn ascii(&self, input: &[u8], units: &mut [u16]) -> Decoded {
        let decoded = widen(input, units);
        let valid = encoding_rs::Encoding::ascii_valid_up_to(input);
        if self.fatal && valid < input.len() {
            return Decoded { count: valid, malformed: Some(self.offset + valid as u64) };
        }
        for unit in units[valid..input.len()].iter_mut().filter(|unit| **unit > 0x7f) {
            *unit = REPLACEMENT;
        }
        decoded
    }

    fn utf32(&mut self, order: Order, input: &[u8], last: bool, units: &mut [u16]) -> Decoded {
        let read = if order == Order::Big { u32::from_be_bytes } else { u32::from_le_bytes };
        let (whole, tail) = input.as_chunks();
        let cut_short = (last && !tail.is_empty()).then_some(None);
        let characters = whole.iter().map(|bytes| char::from_u32(read(*bytes))).chain(cut_short);
        let mut count = 0;
        for (index, character) in characters.enumerate() {
            if character.is_none() && self.fatal {
                return Decoded { count, malformed: Some(self.offset + 4 * index as u64) };
            }
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            count += character.encode_utf16(&mut units[count..]).len();
        }
        self.held = tail.to_vec();
        Decoded { count, malformed: None }
    }
}

fn widen(input: &[u8], units: &mut [u16]) -> Decoded {
    encoding_rs::mem::convert_latin1_to_utf16(input, units);
    Decoded { count: input.len(), malformed: None }
}
