//! Tells from a JPEG's frame header whether the file uses a feature that the decoder lacks.
//!
//! The decoder reports most of those as it does damage, so they are looked for first.

use super::segments::segments;

const HIERARCHY: u8 = 0xde;
const JPEG_LS: u8 = 0xf7;

/// Names the feature, or gives `None` for an ordinary frame and for one that is not valid.
pub fn unsupported_feature(file: &[u8]) -> Option<&'static str> {
    let (marker, header) = find_frame(file)?;
    let [precision, height_high, height_low, _, _, count, ref components @ ..] = *header else {
        return None;
    };
    if count == 0 || components.len() != 3 * usize::from(count) {
        return None;
    }
    Some(match marker {
        _ if !sampling_factors(components).all(|factor| (1..=4).contains(&factor)) => return None,
        JPEG_LS => "JPEG-LS coding",
        HIERARCHY | 0xc5..=0xc7 | 0xcd..=0xcf => "hierarchical coding",
        0xc3 | 0xcb => "lossless coding",
        0xc9 | 0xca => "arithmetic coding",
        _ if precision == 12 => "12-bit samples",
        _ if precision != 8 => return None,
        _ if !matches!(count, 1 | 3 | 4) => "channels that are not grey, colour or CMYK",
        _ if [height_high, height_low] == [0, 0] && gives_height_late(file) => {
            "a height that is given only after the pixels"
        }
        _ => return None,
    })
}

/// Whether a sampling factor is three. The decoder reads such a file only if every channel's
/// resolution is a whole fraction of the finest.
pub fn is_subsampled_by_three(file: &[u8]) -> bool {
    let components = find_frame(file).and_then(|(_, header)| header.get(6..));
    components.is_some_and(|components| sampling_factors(components).any(|factor| factor == 3))
}

fn sampling_factors(components: &[u8]) -> impl Iterator<Item = u8> {
    components.chunks_exact(3).flat_map(|each| [each[1] >> 4, each[1] & 15])
}

/// Gives the marker and the content of the first frame header.
fn find_frame(file: &[u8]) -> Option<(u8, &[u8])> {
    // The three that are left out define tables, or are reserved.
    segments(file).find(|&(marker, _)| {
        matches!(marker, 0xc0..=0xcf | HIERARCHY | JPEG_LS) && !matches!(marker, 0xc4 | 0xc8 | 0xcc)
    })
}

/// Whether the file has a "define number of lines" segment.
fn gives_height_late(file: &[u8]) -> bool {
    memchr::memmem::find(file, &[0xff, 0xdc, 0, 4]).is_some()
}
