//! EXIF's eight ways to store a picture.

use super::raster::{Layout, Raster, Size};
use crate::cancel::Cancel;
use crate::error::Result;

const ORIENTATION_TAG: u32 = 0x112;
/// Turning works on strips this many pixels wide, whose source rows stay in the cache.
const STRIP: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientation(u8);

impl Orientation {
    const UPRIGHT: Self = Self(1);

    /// Any number that EXIF does not define means upright.
    pub fn numbered(number: u32) -> Self {
        if (1..=8).contains(&number) { Self(number as u8) } else { Self::UPRIGHT }
    }

    /// Damaged EXIF data counts as none, as it does in a browser.
    pub fn from_exif(exif: Option<&[u8]>) -> Self {
        exif.and_then(find_number).map_or(Self::UPRIGHT, Self::numbered)
    }

    pub fn number(self) -> u8 {
        self.0
    }

    /// Whether stored rows are upright columns.
    pub fn transposes(self) -> bool {
        self.0 >= 5
    }

    /// Whether the upright x and y axes run against the stored order.
    pub fn mirrors(self) -> (bool, bool) {
        (matches!(self.0, 2 | 3 | 6 | 7), matches!(self.0, 3 | 4 | 7 | 8))
    }

    /// The upright size for a stored one, or the reverse.
    pub fn oriented_size(self, size: Size) -> Size {
        if self.transposes() { Size::new(size.height, size.width) } else { size }
    }

    /// Turns an RGB or RGBA picture upright.
    pub fn apply(self, stored: Raster, cancel: &Cancel) -> Result<Raster> {
        match stored.layout {
            _ if self == Self::UPRIGHT => Ok(stored),
            Layout::Rgb => self.rearrange::<3>(&stored, cancel),
            _ => self.rearrange::<4>(&stored, cancel),
        }
    }

    fn rearrange<const CHANNELS: usize>(self, stored: &Raster, cancel: &Cancel) -> Result<Raster> {
        let mut upright = Raster::new(self.oriented_size(stored.size), stored.layout)?;
        let (width, height) = (upright.size.width as usize, upright.size.height as usize);
        let (step_x, step_y) = if self.transposes() { (height, 1) } else { (1, width) };
        let (mirror_x, mirror_y) = self.mirrors();
        let (from, _) = stored.bytes.as_chunks::<CHANNELS>();
        let (to, _) = upright.bytes.as_chunks_mut::<CHANNELS>();
        for left in (0..width).step_by(STRIP) {
            cancel.check()?;
            for (y, row) in to.chunks_exact_mut(width).enumerate() {
                let start = step_y * if mirror_y { height - 1 - y } else { y };
                for (x, pixel) in row.iter_mut().enumerate().skip(left).take(STRIP) {
                    *pixel = from[start + step_x * if mirror_x { width - 1 - x } else { x }];
                }
            }
        }
        Ok(upright)
    }
}

/// Looks through the first directory of a TIFF structure.
fn find_number(exif: &[u8]) -> Option<u32> {
    let tiff = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
    let big_endian = match tiff.get(..4)? {
        b"MM\0*" => true,
        b"II*\0" => false,
        _ => return None,
    };
    let read = |at: usize, length: usize| {
        let bytes = tiff.get(at..)?.get(..length)?.iter();
        let push = |number: u32, &byte: &u8| number << 8 | u32::from(byte);
        Some(if big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) })
    };
    let directory = read(4, 4)? as usize;
    let mut entries = (0..read(directory, 2)? as usize).map(|index| directory + 2 + 12 * index);
    let entry = entries.find(|&entry| read(entry, 2) == Some(ORIENTATION_TAG))?;
    // The standard asks for a 16-bit number. Some writers use type 4, of 32 bits.
    read(entry + 8, if read(entry + 2, 2)? == 4 { 4 } else { 2 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_byte_orders_are_read_and_a_cut_means_upright() {
        let big: &[u8] = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06";
        let little: &[u8] = b"II*\0\x08\0\0\0\x01\0\x12\x01\x04\0\x01\0\0\0\x06\0\0\0";
        for exif in [big, little] {
            assert_eq!(Orientation::from_exif(Some(exif)).number(), 6);
            for end in 0..exif.len() {
                assert_eq!(Orientation::from_exif(Some(&exif[..end])).number(), 1);
            }
        }
    }
}
