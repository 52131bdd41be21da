//! Whether a JPEG of several scans has them all.
//!
//! A file that is cut between two scans decodes without complaint, to a blurred or colourless
//! picture.

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;

/// True if the file has its end marker, or else a last scan for every coefficient.
pub fn are_all_there(mut rest: &[u8], components: usize) -> bool {
    // By component id, a bit for each coefficient that has reached its full precision.
    let mut finished = [0u64; 256];
    while let Some(at) = rest.iter().position(|&byte| byte == 0xff) {
        rest = &rest[at + 1..];
        match *rest {
            [END_OF_IMAGE, ..] => return true,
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
    finished.iter().filter(|&&bits| bits == u64::MAX).count() >= components
}
