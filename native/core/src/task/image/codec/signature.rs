//! Tells formats by their first bytes.

use super::Format;
use crate::error::{Error, Kind, Result};

/// What people upload and we do not read.
const OTHERS: &[(&[u8], &str)] = &[
    (b"II*\0", "TIFF or camera raw"),
    (b"MM\0*", "TIFF or camera raw"),
    (b"BM", "BMP"),
    (b"\0\0\x01\0", "ICO"),
    (b"%PDF", "PDF"),
    (b"8BPS", "Photoshop"),
    (b"\xff\x0a", "JPEG XL"),
    (b"\0\0\0\x0cJXL ", "JPEG XL"),
    (b"\0\0\0\x0cjP  ", "JPEG 2000"),
    (b"data:", "the text of a data URL"),
    (b"--", "a multipart form"),
];

impl Format {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let found = match bytes {
            [0xff, 0xd8, 0xff, ..] => return Ok(Self::Jpeg),
            [0x89, b'P', b'N', b'G', ..] => return Ok(Self::Png),
            [b'G', b'I', b'F', b'8', ..] => return Ok(Self::Gif),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => {
                return Ok(Self::WebP);
            }
            [] => "empty",
            _ => name_other(&bytes[..bytes.len().min(4096)]).unwrap_or("in no known image format"),
        };
        let message = format!("The image must be a JPEG, PNG, WebP or GIF, but is {found}");
        Err(Error::new(Kind::InvalidArgument, message))
    }
}

fn name_other(start: &[u8]) -> Option<&'static str> {
    if start.get(4..8) == Some(b"ftyp") {
        let length = usize::from(start[3]).clamp(8, start.len());
        let has =
            |wanted: &[&[u8]]| start[8..length].chunks(4).any(|brand| wanted.contains(&brand));
        return Some(if has(&[b"avif", b"avis"]) {
            "AVIF"
        } else if has(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) {
            "HEIC"
        } else {
            "MP4 or QuickTime"
        });
    }
    if let Some((_, name)) = OTHERS.iter().find(|(signature, _)| start.starts_with(signature)) {
        return Some(name);
    }
    // Without its zeros and its byte order mark, markup in UTF-16 reads like any other.
    let letters = start.iter().filter(|byte| byte.is_ascii_graphic());
    let text: String = letters.map(|byte| char::from(byte.to_ascii_lowercase())).collect();
    let mut markups = [("<html", "HTML"), ("<svg", "SVG")].into_iter();
    markups.find(|(tag, _)| text.starts_with('<') && text.contains(tag)).map(|(_, name)| name)
}
