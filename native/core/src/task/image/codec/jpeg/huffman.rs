//! Huffman codes, and the bits that they are read from. See section F.2.2 of ITU-T T.81.

/// Codes of up to this many bits are found in one step. Few are longer.
const LOOKUP_BITS: u32 = 10;

/// A table as a file defines it. It has the layout of the start of libjpeg's `JHUFF_TBL`.
#[repr(C)]
pub struct Definition {
    /// By length, from 1 to 16, the number of codes.
    pub counts: [u8; 17],
    /// The symbols, in the order of their codes.
    pub symbols: [u8; 256],
}

/// What a code stands for: a run of zeros, and then a value whose bits follow the code.
#[derive(Clone, Copy, Default)]
#[repr(align(4))]
pub struct Symbol {
    /// The bits of the code and of the value together. It is zero where there is no code.
    total_bits: u8,
    pub value_bits: u8,
    pub zeros: u8,
}

pub struct Table {
    /// The short codes, by the next bits of the data.
    short: [Symbol; 1 << LOOKUP_BITS],
    /// The long codes in order, each with the end of the range of 16-bit patterns that it starts.
    long: Vec<(u32, Symbol)>,
}

impl Table {
    pub fn new(definition: &Definition) -> Self {
        let mut table = Self { short: [Symbol::default(); 1 << LOOKUP_BITS], long: Vec::new() };
        let lengths = (1..=16u8).flat_map(|length| {
            std::iter::repeat_n(length, definition.counts[usize::from(length)].into())
        });
        let slot = |code: u32| (code >> (16 - LOOKUP_BITS)) as usize;
        // Each code is padded to 16 bits, so that it covers a range that starts where the last ends.
        let mut start = 0;
        for (length, &byte) in lengths.zip(&definition.symbols) {
            let (zeros, value_bits) = (byte >> 4, byte & 15);
            let symbol = Symbol { total_bits: length + value_bits, value_bits, zeros };
            let end = start + (1 << (16 - length));
            if u32::from(length) > LOOKUP_BITS {
                table.long.push((end, symbol));
            } else if let Some(slots) = table.short.get_mut(slot(start)..slot(end)) {
                slots.fill(symbol);
            }
            start = end;
        }
        table
    }

    #[cold]
    fn find_long(&self, next_16_bits: u32) -> Option<Symbol> {
        let index = self.long.partition_point(|&(end, _)| end <= next_16_bits);
        self.long.get(index).map(|&(_, symbol)| symbol)
    }
}

/// A place in coded data whose stuffing has been removed. Past the end it reads zeros.
#[derive(Clone, Copy)]
pub struct BitCursor {
    /// The next bits, from the highest.
    buffer: u64,
    /// How many of them are counted as loaded. Between reads it is at least 25.
    loaded: u32,
    /// The first byte that is not counted as loaded.
    offset: usize,
}

impl BitCursor {
    pub fn at_start(data: &[u8]) -> Self {
        let mut cursor = Self { buffer: 0, loaded: 0, offset: 0 };
        cursor.refill(data);
        cursor
    }

    pub fn is_past_end(&self, data: &[u8]) -> bool {
        self.offset - self.loaded as usize / 8 > data.len()
    }

    /// Reads a code and its value, or gives `None` if the table has no such code.
    #[inline(always)]
    pub fn read(&mut self, data: &[u8], table: &Table) -> Option<(Symbol, i16)> {
        // The look-up comes first, so that the processor need not wait for the refill.
        let mut symbol = table.short[(self.buffer >> (64 - LOOKUP_BITS)) as usize];
        self.refill(data);
        if symbol.total_bits == 0 {
            symbol = table.find_long((self.buffer >> 48) as u32)?;
        }
        let mask = (1 << symbol.value_bits) - 1;
        let bits = self.buffer.rotate_left(symbol.total_bits.into()) as i32 & mask;
        self.buffer <<= symbol.total_bits;
        self.loaded -= u32::from(symbol.total_bits);
        // The lower half of the bit patterns stands for the negative values.
        let negative = (2 * bits - mask) >> 31;
        Some((symbol, (bits - (mask & negative)) as i16))
    }

    /// Loads whole bytes until there are at least 56 bits, with no branch on how many that takes.
    #[inline(always)]
    fn refill(&mut self, data: &[u8]) {
        let bytes = match data.get(self.offset..).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => bytes,
            None => last_bytes(data, self.offset),
        };
        self.buffer |= u64::from_be_bytes(bytes) >> self.loaded;
        self.offset += (63 - self.loaded as usize) / 8;
        self.loaded |= 56;
    }
}

#[cold]
fn last_bytes(data: &[u8], offset: usize) -> [u8; 8] {
    std::array::from_fn(|index| data.get(offset + index).copied().unwrap_or(0))
}
