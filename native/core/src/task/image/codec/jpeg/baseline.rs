//! Reads the coefficients of a JPEG that has one scan, as nearly every photograph does.
//!
//! This takes the place of libjpeg's own Huffman decoder, for two reasons. That one is slower, at
//! the step that takes most of the time. It also passes over invalid codes and overlong runs, which
//! are the only signs of damage within a scan, and so gives a garbled picture for an error.

use super::huffman::{BitCursor, Table};

const FIRST_RESTART: u8 = 0xd0;

/// By the order in a file, each coefficient's place in its block.
const ZIGZAG: [u8; 64] = [
    0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20,
    13, 6, 7, 14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59,
    52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
];

/// The coefficients of 8 × 8 samples.
pub type Block = [i16; 64];

/// What is wrong with a scan.
#[derive(Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The file ends within it.
    Truncated,
    Damaged(&'static str),
}

const INVALID_CODE: Flaw = Flaw::Damaged("it has an invalid Huffman code");

pub struct Channel {
    /// Its blocks in each MCU, the smallest group of blocks that has every channel.
    blocks: usize,
    dc: Table,
    ac: Table,
    /// A block's first coefficient is stored as the difference from this one.
    last_dc: i16,
}

impl Channel {
    pub fn new(blocks: usize, dc: Table, ac: Table) -> Self {
        Self { blocks, dc, ac, last_dc: 0 }
    }

    #[inline(always)]
    fn read_block(
        &mut self,
        cursor: &mut BitCursor,
        data: &[u8],
        block: &mut Block,
    ) -> Result<(), Flaw> {
        let (_, difference) = cursor.read(data, &self.dc).ok_or(INVALID_CODE)?;
        self.last_dc = self.last_dc.wrapping_add(difference);
        block[0] = self.last_dc;
        let mut index = 1;
        while index < 64 {
            let (symbol, value) = cursor.read(data, &self.ac).ok_or(INVALID_CODE)?;
            index += usize::from(symbol.zeros);
            if symbol.value_bits != 0 {
                let place = ZIGZAG.get(index).ok_or(Flaw::Damaged("a block is too long"))?;
                block[usize::from(place % 64)] = value;
            } else if symbol.zeros != 15 {
                // The rest of the block is zeros.
                break;
            }
            index += 1;
        }
        Ok(())
    }
}

pub struct ScanReader<'a> {
    channels: Vec<Channel>,
    /// The MCUs between two restart markers, or zero if there are no markers.
    restart_interval: usize,
    mcus_read: usize,
    /// The coded data up to the next marker, without its stuffing.
    data: Vec<u8>,
    cursor: BitCursor,
    /// The file from that marker's code on.
    rest: &'a [u8],
}

impl<'a> ScanReader<'a> {
    /// `scan` is the file from the scan's data on. `scratch` should have room for as many bytes.
    pub fn new(
        scan: &'a [u8],
        channels: Vec<Channel>,
        restart_interval: usize,
        scratch: Vec<u8>,
    ) -> Self {
        let (data, cursor) = (scratch, BitCursor::at_start(&[]));
        let mut reader =
            Self { channels, restart_interval, mcus_read: 0, data, cursor, rest: scan };
        reader.load_interval();
        reader
    }

    pub fn blocks_in_mcu(&self) -> usize {
        self.channels.iter().map(|channel| channel.blocks).sum()
    }

    /// Writes the next MCU into `blocks`, which must hold zeros.
    pub fn read_mcu(&mut self, blocks: &mut [&mut Block]) -> Result<(), Flaw> {
        if self.mcus_read > 0 && self.mcus_read.checked_rem(self.restart_interval) == Some(0) {
            self.restart()?;
        }
        self.mcus_read += 1;
        // A local copy stays in registers.
        let (mut cursor, data) = (self.cursor, self.data.as_slice());
        let mut blocks = blocks.iter_mut();
        let outcome = self.channels.iter_mut().try_for_each(|channel| {
            let mut own = blocks.by_ref().take(channel.blocks);
            own.try_for_each(|block| channel.read_block(&mut cursor, data, block))
        });
        self.cursor = cursor;
        if cursor.is_past_end(data) {
            return Err(self.blame("a marker comes before the end of its pixels"));
        }
        outcome
    }

    fn restart(&mut self) -> Result<(), Flaw> {
        let number = (self.mcus_read / self.restart_interval - 1) % 8;
        let rest = self.rest.strip_prefix(&[FIRST_RESTART + number as u8]);
        self.rest = rest.ok_or_else(|| self.blame("a restart marker is missing"))?;
        self.channels.iter_mut().for_each(|channel| channel.last_dc = 0);
        self.load_interval();
        Ok(())
    }

    /// Takes the data up to the next marker. In a file, a zero follows each data byte of 0xff.
    fn load_interval(&mut self) {
        self.data.clear();
        loop {
            let plain = memchr::memchr(0xff, self.rest).unwrap_or(self.rest.len());
            let (bytes, rest) = self.rest.split_at(plain);
            self.data.extend_from_slice(bytes);
            self.rest = &rest[rest.iter().take_while(|&&byte| byte == 0xff).count()..];
            let Some(rest) = self.rest.strip_prefix(&[0]) else { break };
            self.data.push(0xff);
            self.rest = rest;
        }
        self.cursor = BitCursor::at_start(&self.data);
    }

    /// The flaw when data is missing: `cause`, unless the file has simply ended.
    fn blame(&self, cause: &'static str) -> Flaw {
        if self.rest.is_empty() { Flaw::Truncated } else { Flaw::Damaged(cause) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::super::huffman::Definition;
    use super::*;

    /// The symbols below 16 get codes of 5 bits, and the others get codes of 13 bits.
    fn table() -> Table {
        let mut counts = [0; 17];
        (counts[5], counts[13]) = (16, 240);
        Table::new(&Definition { counts, symbols: std::array::from_fn(|symbol| symbol as u8) })
    }

    fn push_value(bits: &mut String, zeros: usize, value: i16) {
        let size = 16 - value.unsigned_abs().leading_zeros() as usize;
        *bits += &match 16 * zeros + size {
            symbol @ ..16 => format!("{symbol:05b}"),
            symbol => format!("{:013b}", 4096 + symbol - 16),
        };
        *bits += &format!("{:016b}", value - i16::from(value < 0))[16 - size..];
    }

    fn stuffed(bits: &str) -> impl Iterator<Item = u8> {
        let bit = |chunk: &[u8], at| u8::from(chunk.get(at) != Some(&b'0'));
        let byte = move |chunk| (0..8).fold(0, |byte, at| byte << 1 | bit(chunk, at));
        let bytes = bits.as_bytes().chunks(8).map(byte);
        bytes.flat_map(|byte| [byte, 0].into_iter().take(1 + usize::from(byte == 0xff)))
    }

    fn encode(blocks: &[Block], restart_interval: usize) -> Vec<u8> {
        let mut scan = Vec::new();
        for (number, interval) in blocks.chunks(restart_interval).enumerate() {
            let (mut bits, mut last_dc) = (String::new(), 0);
            for block in interval {
                push_value(&mut bits, 0, block[0] - std::mem::replace(&mut last_dc, block[0]));
                let mut next = 1;
                for index in (1..64).filter(|&index| block[usize::from(ZIGZAG[index])] != 0) {
                    (0..(index - next) / 16).for_each(|_| push_value(&mut bits, 15, 0));
                    push_value(&mut bits, (index - next) % 16, block[usize::from(ZIGZAG[index])]);
                    next = index + 1;
                }
                if next < 64 {
                    push_value(&mut bits, 0, 0);
                }
            }
            scan.extend(stuffed(&bits).chain([0xff, FIRST_RESTART + number as u8 % 8]));
        }
        scan.truncate(scan.len() - 2);
        scan
    }

    fn decode(scan: &[u8], count: usize, restart_interval: usize) -> Result<Vec<Block>, Flaw> {
        let channels = vec![Channel::new(1, table(), table())];
        let mut reader = ScanReader::new(scan, channels, restart_interval, Vec::new());
        let mut blocks = vec![[0; 64]; count];
        blocks.iter_mut().try_for_each(|block| reader.read_mcu(&mut [block]))?;
        Ok(blocks)
    }

    fn block() -> impl Strategy<Value = Block> {
        vec((0..64usize, prop_oneof![-3..4i16, -16_000..16_000i16]), 0..40).prop_map(|values| {
            let mut block = [0; 64];
            values.into_iter().for_each(|(place, value)| block[place] = value);
            block
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn a_whole_scan_is_read_back_and_a_cut_one_is_truncated(
            blocks in vec(block(), 1..24),
            restart_interval in 1..30usize,
            cut: prop::sample::Index,
        ) {
            let scan = encode(&blocks, restart_interval);
            let read = |scan| decode(scan, blocks.len(), restart_interval);
            prop_assert_eq!(&read(&scan).unwrap(), &blocks);
            prop_assert_eq!(read(&scan[..cut.index(scan.len())]), Err(Flaw::Truncated));
        }
    }

    #[test]
    fn damage_is_named() {
        assert_eq!(decode(&[0xf0; 8], 1, 0), Err(INVALID_CODE));

        let mut bits = String::from("00000");
        (0..4).for_each(|_| push_value(&mut bits, 15, 1));
        let scan: Vec<_> = stuffed(&bits).collect();
        assert_eq!(decode(&scan, 1, 0), Err(Flaw::Damaged("a block is too long")));

        let mut scan = encode(&[[0; 64]; 2], 1);
        scan[3] += 1;
        assert_eq!(decode(&scan, 2, 1), Err(Flaw::Damaged("a restart marker is missing")));
    }
}
