//! Finds out whether a JPEG of several scans is whole.
//!
//! Left alone, the decoder turns such a file, once cut, into a blurred or colourless picture.

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;

/// Where the data ends: at the end marker, or else, if there is a last scan for every coefficient,
/// with the file.
pub fn find_end(file: &[u8], components: usize) -> Option<usize> {
    // By component id, a bit for each coefficient that has reached its full precision.
    let mut finished = [0u64; 256];
    let mut rest = file;
    while let Some(at) = rest.iter().position(|&byte| byte == 0xff) {
        rest = &rest[at + 1..];
        match *rest {
            [END_OF_IMAGE, ..] => return Some(file.len() - rest.len() - 1),
            // Stuffing, padding and the markers that have no segment.
            [0 | 1 | 0xd0..=0xd8 | 0xff, ..] => {}
            [marker, high, low, ..] => {
                let end = 1 + usize::from(u16::from_be_bytes([high, low]));
                let Some(segment) = rest.get(3..end) else { break };
                if let (START_OF_SCAN, [_, selectors @ .., first, last, bits]) = (marker, segment) {
                    let band = (u64::MAX << first.min(&63)) & (u64::MAX >> (63 - last.min(&63)));
                    for &id in selectors.iter().step_by(2).filter(|_| bits & 15 == 0) {
                        finished[usize::from(id)] |= band;
                    }
                }
                rest = &rest[end..];
            }
            _ => break,
        }
    }
    let whole = finished.iter().filter(|&&bits| bits == u64::MAX).count() >= components;
    whole.then_some(file.len())
}

/// Bits that are all ones, which no Huffman code is. Put after the last scan, they are skipped if
/// it is whole, and make the decoder fail if it is not.
pub fn invalid_padding() -> Vec<u8> {
    [0xff, 0].repeat(512)
}
