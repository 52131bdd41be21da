//! What a symbol is to hold, and the version that has room for it.

use qrcode::bits::Bits;
use qrcode::{EcLevel, Version};
use serde::Deserialize;

use super::segment::{self, KanjiCodes, Segment, SegmentArgs};
use crate::error::{Error, Kind, Result};

const LAST_VERSION: u8 = 40;

#[derive(Deserialize)]
pub struct ContentArgs {
    /// A text to split into segments.
    text: Option<String>,
    /// In place of a text, segments to keep as they are.
    segments: Option<Vec<SegmentArgs>>,
    /// The two-bit code that the error correction level has in the format information.
    level: u8,
    version: Option<u8>,
    mask: Option<u8>,
    /// The characters of the text that may use kanji mode.
    kanji: Option<Vec<Kanji>>,
}

#[derive(Deserialize)]
struct Kanji {
    character: char,
    /// In Shift JIS.
    code: u16,
}

/// Segments that are known to fit a version.
pub struct Content {
    pub segments: Vec<Segment>,
    pub version: u8,
    pub level: EcLevel,
    /// The mask that the caller insists on.
    pub mask: Option<u8>,
}

impl Content {
    /// Splits the text if need be, and finds the version.
    pub fn new(args: ContentArgs) -> Result<Self> {
        let ContentArgs { text, segments, level, version: chosen, mask, kanji } = args;
        let level = [EcLevel::M, EcLevel::L, EcLevel::H, EcLevel::Q][usize::from(level)];
        let kanji = kanji.into_iter().flatten().map(|each| (each.character, each.code));
        let kanji: KanjiCodes = kanji.collect();

        let segments = match text {
            Some(text) => {
                // The best split depends on the header sizes, and those on the version. A guess
                // from the unmerged runs breaks the circle.
                let runs = segment::runs(&text, &kanji);
                let sizes = || runs.iter().map(|run| (run.mode, run.length));
                let guess = chosen.or_else(|| smallest_version(1, level, sizes));
                segment::merge(&runs, normal(guess.unwrap_or(LAST_VERSION)), &kanji)
            }
            None => segments.into_iter().flatten().map(Segment::new).collect::<Result<_>>()?,
        };

        let sizes = || segments.iter().map(|segment| (segment.mode, segment.length()));
        let version = smallest_version(chosen.unwrap_or(1), level, sizes).ok_or_else(|| {
            Error::new(Kind::TooLarge, "The amount of data is too big to be stored in a QR Code")
        })?;
        if chosen.is_some_and(|chosen| chosen != version) {
            let message = format!(
                "\nThe chosen QR Code version cannot contain this amount of data.\n\
                 Minimum version required to store current data is: {version}.\n"
            );
            return Err(Error::new(Kind::TooLarge, message));
        }
        Ok(Self { segments, version, level, mask })
    }

    /// The modules along one side.
    pub fn size(&self) -> usize {
        normal(self.version).width() as usize
    }
}

/// The `qrcode` crate's name for a version.
pub fn normal(version: u8) -> Version {
    Version::Normal(version.into())
}

fn smallest_version<I>(first: u8, level: EcLevel, sizes: impl Fn() -> I) -> Option<u8>
where
    I: Iterator<Item = (qrcode::types::Mode, usize)>,
{
    let mut needed = 0;
    (first..=LAST_VERSION).find(|&number| {
        let version = normal(number);
        // Headers grow at versions 10 and 27 only.
        if number == first || number == 10 || number == 27 {
            needed = sizes().map(|(mode, length)| segment::bits(mode, length, version)).sum();
        }
        Bits::new(version).max_len(level).is_ok_and(|room| needed <= room)
    })
}
