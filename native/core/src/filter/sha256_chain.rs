//! SHA-256 of a SHA-256 digest, over and over, for x86 processors that lack SHA instructions.
//!
//! The message is always one block, half of it constant. Unrolled, the compiler folds that half away
//! and rotates with BMI2, and the digest stays in words from one link to the next.

/// FIPS 180-4, sections 5.3.3 and 4.2.2.
const INITIAL: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];
const ROUND_CONSTANTS: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
];
/// What follows a message of 256 bits: a one, zeros, and the length.
const PADDING: [u32; 8] = [1 << 31, 0, 0, 0, 0, 0, 0, 256];

/// Does nothing, and gives `false`, where the sha2 crate is the better choice.
pub fn try_rehash(digest: &mut [u8], times: u32) -> bool {
    let suits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
    if !suits || is_x86_feature_detected!("sha") {
        return false;
    }
    let (bytes, _) = digest.as_chunks_mut();
    let words = std::array::from_fn(|index| u32::from_be_bytes(bytes[index]));
    // SAFETY: the processor has both features, as just checked.
    let words = unsafe { chain(words, times) };
    bytes.copy_from_slice(&words.map(u32::to_be_bytes));
    true
}

#[target_feature(enable = "bmi1,bmi2")]
fn chain(mut digest: [u32; 8], times: u32) -> [u32; 8] {
    for _ in 0..times {
        digest = link(digest);
    }
    digest
}

#[inline(always)]
fn link(digest: [u32; 8]) -> [u32; 8] {
    let mut schedule = [0; 16];
    schedule[..8].copy_from_slice(&digest);
    schedule[8..].copy_from_slice(&PADDING);
    let mut state = INITIAL;
    macro_rules! rounds {
        ($($first:literal)*) => {$(
            round(&mut state, &mut schedule, $first);
            round(&mut state, &mut schedule, $first + 1);
            round(&mut state, &mut schedule, $first + 2);
            round(&mut state, &mut schedule, $first + 3);
        )*};
    }
    rounds!(0 4 8 12 16 20 24 28 32 36 40 44 48 52 56 60);
    std::array::from_fn(|index| state[index].wrapping_add(INITIAL[index]))
}

#[inline(always)]
fn round(state: &mut [u32; 8], schedule: &mut [u32; 16], index: usize) {
    if index >= 16 {
        let [x, y] = [schedule[(index - 15) % 16], schedule[(index - 2) % 16]];
        schedule[index % 16] = schedule[index % 16]
            .wrapping_add(x.rotate_right(7) ^ x.rotate_right(18) ^ (x >> 3))
            .wrapping_add(schedule[(index - 7) % 16])
            .wrapping_add(y.rotate_right(17) ^ y.rotate_right(19) ^ (y >> 10));
    }
    let [a, b, c, d, e, f, g, h] = *state;
    let first = h
        .wrapping_add(ROUND_CONSTANTS[index])
        .wrapping_add(schedule[index % 16])
        .wrapping_add((e & f) ^ (!e & g))
        .wrapping_add(e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25));
    let second = (a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22))
        .wrapping_add(((a ^ b) & (b ^ c)) ^ b);
    *state = [first.wrapping_add(second), a, b, c, d.wrapping_add(first), e, f, g];
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    /// This runs on any processor, whichever way `try_rehash` goes.
    #[test]
    fn a_link_is_sha256() {
        let words = [0, 1, u32::MAX, 1 << 31, 0x0123_4567, 0x89ab_cdef, 6, 7];
        let expected = Sha256::digest(words.map(u32::to_be_bytes).as_flattened());
        assert_eq!(super::link(words).map(u32::to_be_bytes).as_flattened(), &expected[..]);
    }
}
