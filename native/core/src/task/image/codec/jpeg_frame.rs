//! Tells from a JPEG's frame header whether the file uses a feature that the decoder lacks.
//!
//! The decoder reports most of those as it does damage, so its failures are looked up here.

const START_OF_SCAN: u8 = 0xda;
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
    let factors = || components.chunks(3).flat_map(|each| [each[1] >> 4, each[1] & 15]);
    Some(match marker {
        _ if !factors().all(|factor| (1..=4).contains(&factor)) => return None,
        JPEG_LS => "JPEG-LS coding",
        HIERARCHY | 0xc5..=0xc7 | 0xcd..=0xcf => "hierarchical coding",
        0xc3 | 0xcb => "lossless coding",
        0xc9 | 0xca => "arithmetic coding",
        _ if precision == 12 => "12-bit samples",
        _ if precision != 8 => return None,
        _ if !matches!(count, 1 | 3 | 4) => "channels that are not grey, colour or CMYK",
        _ if factors().any(|factor| factor == 3) => "channels that are subsampled by three",
        _ if [height_high, height_low] == [0, 0] && gives_height_late(file) => {
            "a height that is given only after the pixels"
        }
        _ => return None,
    })
}

/// Gives the marker and the content of the first frame header.
fn find_frame(file: &[u8]) -> Option<(u8, &[u8])> {
    let mut rest = file.get(2..)?;
    loop {
        match *rest {
            [0xff, 0xff, ..] => rest = &rest[1..],
            [0xff, marker, high, low, ..] if marker != START_OF_SCAN => {
                let end = 2 + usize::from(u16::from_be_bytes([high, low]));
                let content = rest.get(4..end)?;
                // The three that are left out define tables, or are reserved.
                let is_frame = matches!(marker, 0xc0..=0xcf | HIERARCHY | JPEG_LS);
                if is_frame && !matches!(marker, 0xc4 | 0xc8 | 0xcc) {
                    return Some((marker, content));
                }
                rest = &rest[end..];
            }
            _ => return None,
        }
    }
}

/// Whether the file has a "define number of lines" segment.
fn gives_height_late(file: &[u8]) -> bool {
    memchr::memmem::find(file, &[0xff, 0xdc, 0, 4]).is_some()
}
