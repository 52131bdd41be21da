//! A zlib compressor for images made of bands of equal rows.
//!
//! A general compressor has to find out, byte by byte, that a row repeats, and that took nearly
//! half of a QR code's time. This one is told. It writes one block in the fixed codes of RFC 1951:
//! a band's first row as literals and runs, and its other rows as copies of the row above.

const MIN_COPY: usize = 3;
const MAX_COPY: usize = 258;
const MAX_DISTANCE: usize = 32_768;
const END_OF_BLOCK: usize = 256;
const ADLER_MODULUS: u64 = 65_521;
/// The PNG filter type that leaves a row as it is.
const UNFILTERED: u8 = 0;

/// The fixed code of each literal and length symbol, ready to write, and its length in bits.
static CODES: [(u16, u8); 286] = {
    let mut codes = [(0, 0); 286];
    let mut symbol = 0;
    while symbol < 286u16 {
        let (code, bits) = match symbol {
            0..=143 => (symbol + 0x30, 8),
            144..=255 => (symbol - 144 + 0x190, 9),
            256..=279 => (symbol - 256, 7),
            _ => (symbol - 280 + 0xc0, 8),
        };
        codes[symbol as usize] = (code.reverse_bits() >> (16 - bits), bits);
        symbol += 1;
    }
    codes
};

/// Builds the contents of a PNG's `IDAT` chunk.
pub struct BandCompressor {
    output: Vec<u8>,
    /// Bits not yet in `output`, first bit lowest. Between calls there are fewer than 32.
    pending: u64,
    pending_bits: u32,
    adler: (u64, u64),
}

impl BandCompressor {
    pub fn new() -> Self {
        let mut output = Vec::with_capacity(2048);
        output.extend([0x78, 0x01]);
        // The three bits say: last block, fixed codes.
        Self { output, pending: 0b011, pending_bits: 3, adler: (1, 0) }
    }

    /// Appends `times` equal rows of under 32 KiB each.
    pub fn band(&mut self, row: &[u8], times: usize) {
        if times == 0 {
            return;
        }
        let line = row.len() + 1;
        assert!(line <= MAX_DISTANCE);
        self.line(row);
        match line * (times - 1) {
            0 => {}
            1..MIN_COPY => self.line(row),
            length => self.copy(length, line),
        }

        // Adler-32 keeps the sum of the bytes and the sum of those sums, so a line adds the same
        // two terms each time.
        let (sum, sums) = row.iter().fold((0, 0), |(sum, sums), &byte| {
            (sum + u64::from(byte), sums + sum + u64::from(byte))
        });
        let ((a, b), line, times) = (self.adler, line as u64, times as u64);
        let b = b + times * (line * a + sums) + times * (times - 1) / 2 * line * sum;
        self.adler = ((a + times * sum) % ADLER_MODULUS, b % ADLER_MODULUS);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.symbol(END_OF_BLOCK);
        let tail = &self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8) as usize];
        self.output.extend(tail);
        self.output.extend(((self.adler.1 << 16 | self.adler.0) as u32).to_be_bytes());
        self.output
    }

    fn line(&mut self, mut row: &[u8]) {
        self.symbol(UNFILTERED.into());
        while let Some((&byte, rest)) = row.split_first() {
            self.symbol(byte.into());
            row = rest;
            if rest.first_chunk::<MIN_COPY>() == Some(&[byte; MIN_COPY]) {
                let repeats = rest.iter().take_while(|&&next| next == byte).count();
                self.copy(repeats, 1);
                row = &rest[repeats..];
            }
        }
    }

    /// Repeats `length` bytes, at least [`MIN_COPY`], from `distance` bytes back.
    fn copy(&mut self, mut length: usize, distance: usize) {
        let (distance_code, distance_extra, distance_bits) = bucket(distance - 1, 1);
        let distance_code = u32::from((distance_code as u8).reverse_bits() >> 3);
        while length > 0 {
            // Never leave a rest too short to be a copy.
            let part = if length <= MAX_COPY { length } else { MAX_COPY.min(length - MIN_COPY) };
            let (code, extra, bits) =
                if part == MAX_COPY { (28, 0, 0) } else { bucket(part - MIN_COPY, 2) };
            self.symbol(END_OF_BLOCK + 1 + code);
            self.write(extra | distance_code << bits, bits + 5);
            self.write(distance_extra, distance_bits);
            length -= part;
        }
    }

    fn symbol(&mut self, symbol: usize) {
        let (code, bits) = CODES[symbol];
        self.write(code.into(), bits.into());
    }

    fn write(&mut self, value: u32, bits: u32) {
        self.pending |= u64::from(value) << self.pending_bits;
        self.pending_bits += bits;
        if self.pending_bits >= 32 {
            self.output.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }
}

/// Deflate writes lengths and distances like floats: a code for the magnitude and the `precision`
/// bits after the leading one, then the low bits as they are. Gives `(code, low bits, how many)`.
fn bucket(value: usize, precision: u32) -> (usize, u32, u32) {
    let bits = (value | 1).ilog2().saturating_sub(precision);
    (((bits as usize) << precision) + (value >> bits), value as u32 & ((1 << bits) - 1), bits)
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use proptest::prelude::*;

    use super::*;

    /// zlib checks the Adler sum as well as the data.
    fn assert_inflates(bands: &[(Vec<u8>, usize)]) {
        let (mut compressor, mut expected) = (BandCompressor::new(), Vec::new());
        for (row, times) in bands {
            compressor.band(row, *times);
            expected.extend([&[UNFILTERED], &row[..]].concat().repeat(*times));
        }
        let mut inflated = Vec::new();
        flate2::read::ZlibDecoder::new(&compressor.finish()[..])
            .read_to_end(&mut inflated)
            .unwrap();
        assert!(inflated == expected);
    }

    #[test]
    fn every_run_length_and_the_longest_row_inflate() {
        let bands: Vec<_> = (1..800).map(|length| (vec![length as u8; length], 2)).collect();
        assert_inflates(&bands);
        assert_inflates(&[(vec![0xff; MAX_DISTANCE - 1], 600)]);
    }

    fn row() -> impl Strategy<Value = Vec<u8>> {
        let run = (any::<u8>(), prop_oneof![1..5usize, 1..700usize]);
        prop::collection::vec(run, 1..12).prop_map(|runs| {
            runs.into_iter().flat_map(|(byte, length)| vec![byte; length]).collect()
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn any_bands_inflate(bands in prop::collection::vec((row(), 0..20usize), 0..8)) {
            assert_inflates(&bands);
        }
    }
}
