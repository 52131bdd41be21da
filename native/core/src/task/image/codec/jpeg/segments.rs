//! The segments ahead of a JPEG's pixels, and the metadata in them.

use crate::error::Result;

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;
const APP1: u8 = 0xe1;
const APP2: u8 = 0xe2;

/// Gives the marker and the content of each segment before the first scan. Like libjpeg, it passes
/// over stray bytes.
pub fn segments(file: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = file;
    std::iter::from_fn(move || {
        loop {
            rest = &rest[memchr::memchr(0xff, rest)? + 1..];
            match *rest {
                // Stuffing, padding and the markers that have no segment.
                [0 | 1 | 0xd0..=0xd8 | 0xff, ..] => {}
                [marker, high, low, ..] if !matches!(marker, START_OF_SCAN | END_OF_IMAGE) => {
                    let end = 1 + usize::from(u16::from_be_bytes([high, low])).max(2);
                    let content = rest.get(3..end)?;
                    rest = &rest[end..];
                    return Some((marker, content));
                }
                _ => return None,
            }
        }
    })
}

/// The contents of the segments that have this marker and this prefix, without the prefix.
fn labelled<'a>(file: &'a [u8], marker: u8, prefix: &[u8]) -> impl Iterator<Item = &'a [u8]> {
    segments(file)
        .filter(move |segment| segment.0 == marker)
        .filter_map(move |(_, content)| content.strip_prefix(prefix))
}

pub fn exif(file: &[u8]) -> Option<&[u8]> {
    labelled(file, APP1, b"Exif\0\0").filter(|exif| !exif.is_empty()).last()
}

/// Joins the numbered chunks of the ICC profile. If they do not add up, there is no profile.
pub fn profile(file: &[u8]) -> Result<Option<Vec<u8>>> {
    let chunks = labelled(file, APP2, b"ICC_PROFILE\0").filter(|chunk| chunk.len() > 2);
    let mut chunks: Vec<_> = chunks.take(u8::MAX.into()).collect();
    chunks.sort_by_key(|chunk| chunk[0]);
    // A chunk starts with its number, from 1, and the count of all chunks.
    let count = chunks.len() as u8;
    if count == 0 || (1..=count).zip(&chunks).any(|(number, chunk)| chunk[..2] != [number, count]) {
        return Ok(None);
    }
    let mut profile = Vec::new();
    let length = chunks.iter().map(|chunk| chunk.len() - 2).sum();
    profile.try_reserve_exact(length)?;
    chunks.iter().for_each(|chunk| profile.extend_from_slice(&chunk[2..]));
    Ok(Some(profile))
}
