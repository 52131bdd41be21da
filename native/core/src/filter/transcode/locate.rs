//! Finding where in the input a decoded character came from.
//!
//! A decoder can neither tell that nor be copied. So a second one follows a block behind, and when a
//! character turns out to be unmappable, it takes that block a byte at a time.

use super::charset::Charset;
use super::decode::{Decoder, room_for};

/// More than the bytes of two characters, with their escape sequences.
const TAIL: usize = 16;

pub struct Locator {
    decoder: Decoder,
    units: Vec<u16>,
    offset: u64,
    /// Where the last whole character ended.
    boundary: u64,
}

impl Locator {
    pub fn new(charset: Charset) -> Self {
        Self { decoder: Decoder::new(charset, false), units: Vec::new(), offset: 0, boundary: 0 }
    }

    /// Moves past a block that was converted.
    pub fn pass(&mut self, block: &[u8]) {
        let (bulk, tail) = block.split_at(block.len().saturating_sub(TAIL));
        for bytes in std::iter::once(bulk).chain(tail.chunks(1)) {
            self.take(bytes);
        }
    }

    /// The offset of the character that gave the unit at `index` of the next block.
    pub fn find(&mut self, block: &[u8], index: usize) -> u64 {
        let mut count = 0;
        for byte in block.chunks(1) {
            let start = self.boundary;
            count += self.take(byte);
            if count > index {
                return start;
            }
        }
        self.boundary
    }

    fn take(&mut self, bytes: &[u8]) -> usize {
        self.units.resize(room_for(bytes.len()).max(self.units.len()), 0);
        let count = self.decoder.decode(bytes, false, &mut self.units).count;
        self.offset += bytes.len() as u64;
        if count > 0 {
            self.boundary = self.offset;
        }
        count
    }
}
