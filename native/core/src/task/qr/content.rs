//! What a symbol is to hold, and the version that has room for it.

use qrcode::bits::Bits;
use qrcode::{EcLevel, Version};

use super::segment::{self, KanjiCodes, Segment};
use crate::error::{Error, Kind, Result};
use crate::value::{Args, FromValue, Value};

const LAST_VERSION: u8 = 40;

/// Segments that are known to fit a version.
pub struct Content {
    pub segments: Vec<Segment>,
    pub version: u8,
    pub level: EcLevel,
    /// The mask that the caller insists on.
    pub mask: Option<u8>,
}

impl Content {
    /// Reads `data, level, version?, mask?, kanji?`.
    ///
    /// `data` is a text to split, or a list of `[mode, bytes]` to keep as it is. `level` is the
    /// two-bit code of the format information. `kanji` lists `[character, Shift JIS code]`.
    pub fn read(args: &mut Args) -> Result<Self> {
        let data: Value = args.take()?;
        let level =
            [EcLevel::M, EcLevel::L, EcLevel::H, EcLevel::Q][usize::from(args.take::<u8>()?)];
        let chosen: Option<u8> = args.take()?;
        let mask = args.take()?;
        let kanji = read_kanji(args.take::<Option<_>>()?.unwrap_or_default())?;

        let segments = match data {
            Value::Text(text) => {
                // The best split depends on the header sizes, and those on the version. A guess
                // from the unmerged runs breaks the circle.
                let runs = segment::runs(&text, &kanji);
                let sizes = || runs.iter().map(|run| (run.mode, run.length));
                let guess = chosen.or_else(|| smallest_version(1, level, sizes));
                segment::merge(&runs, normal(guess.unwrap_or(LAST_VERSION)), &kanji)
            }
            list => Vec::<Args>::from_value(list)
                .ok_or_else(|| Error::internal("expected a text or segments"))?
                .into_iter()
                .map(Segment::read)
                .collect::<Result<_>>()?,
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

fn read_kanji(pairs: Vec<Args>) -> Result<KanjiCodes> {
    let read = |mut pair: Args| {
        let character = char::from_u32(pair.take()?).ok_or_else(|| Error::internal("bad kanji"))?;
        Ok((character, pair.take::<u32>()? as u16))
    };
    pairs.into_iter().map(read).collect()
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
