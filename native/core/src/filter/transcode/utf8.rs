//! Well-formed UTF-8 to UTF-16, which is most of all transcoding.
//!
//! encoding_rs checks and widens in one pass, with two calls for every 16 bytes. Checking a block
//! first, with SIMD, leaves a loop that the compiler turns into vector instructions.

const STRIDE: usize = 32;
const HIGH_BITS: u128 = u128::from_ne_bytes([0x80; 16]);

/// The length of `input` without a last character that lacks bytes.
pub fn whole_length(input: &[u8]) -> usize {
    let mut tail = input.iter().rev().take(3).zip(1..);
    match tail.find(|(byte, _)| byte.leading_ones() != 1) {
        Some((lead, count)) if (count + 1..=4).contains(&lead.leading_ones()) => {
            input.len() - count as usize
        }
        _ => input.len(),
    }
}

/// Gives the units written, or `None` if the input is malformed. It needs a unit of room a byte.
pub fn widen(input: &[u8], units: &mut [u16]) -> Option<usize> {
    let mut rest = simdutf8::basic::from_utf8(input).ok()?;
    let mut count = 0;
    while !rest.is_empty() {
        if let Some(bytes) = rest.as_bytes().first_chunk::<STRIDE>() {
            // What follows the ASCII is written too, and then written over.
            units[count..count + STRIDE].copy_from_slice(&bytes.map(u16::from));
            let ascii = ascii_length(bytes);
            if ascii == STRIDE {
                // A constant step lets the processor run ahead of the comparison.
                (rest, count) = (&rest[STRIDE..], count + STRIDE);
                continue;
            }
            (rest, count) = (&rest[ascii..], count + ascii);
        }
        let mut characters = rest.chars();
        for character in characters.by_ref() {
            count += character.encode_utf16(&mut units[count..]).len();
            if character.is_ascii() {
                break;
            }
        }
        rest = characters.as_str();
    }
    Some(count)
}

fn ascii_length(bytes: &[u8; STRIDE]) -> usize {
    let (halves, _) = bytes.as_chunks();
    match [halves[0], halves[1]].map(|half| u128::from_le_bytes(half) & HIGH_BITS) {
        [0, 0] => STRIDE,
        [0, second] => 16 + second.trailing_zeros() as usize / 8,
        [first, _] => first.trailing_zeros() as usize / 8,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn widening_matches_the_standard_library(text in "([ -~]{0,70}[é語😻]{0,3}){0,6}") {
            let mut units = vec![0; text.len()];
            let count = super::widen(text.as_bytes(), &mut units).unwrap();
            prop_assert!(units[..count].iter().copied().eq(text.encode_utf16()));
        }
    }
}
