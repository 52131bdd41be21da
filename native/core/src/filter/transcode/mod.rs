//! Text from one encoding to another, by way of UTF-16 in blocks that stay in the cache.

mod charset;
mod decode;
mod encode;
mod locate;
mod utf8;

use serde::Deserialize;

use self::charset::Charset;
use self::decode::{Decoder, room_for};
use self::encode::{Encoder, Unmappable};
use self::locate::Locator;
use super::Filter;
use crate::error::{Error, Result};

const BLOCK: usize = 8 * 1024;
const BYTE_ORDER_MARK: u16 = 0xfeff;

struct Transcoder {
    from: Charset,
    to: Charset,
    decoder: Decoder,
    encoder: Encoder,
    /// Only where a character that the target lacks is an error.
    locator: Option<Locator>,
    units: Vec<u16>,
    /// Both hold until the first character has come.
    strips_mark: bool,
    adds_mark: bool,
}

#[derive(Deserialize)]
pub struct Options {
    pub from: String,
    pub to: String,
    /// Whether malformed input and a character that the target lacks are errors.
    pub fatal: bool,
    pub bom: Bom,
}

/// What to do about a byte order mark.
#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Bom {
    Keep,
    Strip,
    Add,
}

pub fn open(Options { from, to, fatal, bom }: Options) -> Result<Box<dyn Filter>> {
    let (from, to) = (Charset::find(&from)?, Charset::find(&to)?);
    let adds_mark = to.is_unicode() && (bom == Bom::Add || (bom == Bom::Keep && to.is_marked()));
    let passes_mark = bom == Bom::Keep && !adds_mark && !from.is_marked() && to.is_unicode();
    Ok(Box::new(Transcoder {
        from,
        to,
        decoder: Decoder::new(from, fatal),
        encoder: Encoder::new(to, fatal),
        locator: (fatal && !to.is_unicode()).then(|| Locator::new(from)),
        units: Vec::new(),
        strips_mark: !passes_mark,
        adds_mark,
    }))
}

impl Filter for Transcoder {
    fn feed(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize> {
        // Enough for UTF-8 to UTF-16, so that the commonest growth never moves the output.
        output.try_reserve(2 * input.len())?;
        for block in input.chunks(BLOCK) {
            self.convert(block, false, output)?;
        }
        Ok(input.len())
    }

    fn finish(&mut self, output: &mut Vec<u8>) -> Result<()> {
        self.convert(&[], true, output)
    }
}

impl Transcoder {
    fn convert(&mut self, block: &[u8], last: bool, output: &mut Vec<u8>) -> Result<()> {
        self.units.resize(room_for(block.len()).max(self.units.len()), 0);
        let decoded = self.decoder.decode(block, last, &mut self.units);
        let units = &self.units[..decoded.count];

        let mut skipped = 0;
        if let Some(&first) = units.first() {
            skipped =
                usize::from(std::mem::take(&mut self.strips_mark) && first == BYTE_ORDER_MARK);
            if std::mem::take(&mut self.adds_mark) {
                self.encoder.encode(&[BYTE_ORDER_MARK], false, output)?;
            }
        }

        // What was decoded comes before any malformed bytes, so its error is the first.
        let lacking = self.encoder.encode(&units[skipped..], last, output)?;
        if let Some(locator) = &mut self.locator {
            if let Some(Unmappable { index, character }) = lacking {
                let (code, to) = (u32::from(character), self.to.name());
                let offset = locator.find(block, skipped + index);
                return Err(Error::malformed(offset, format_args!("U+{code:04X} is not in {to}")));
            }
            locator.pass(block);
        }
        decoded.malformed.map_or(Ok(()), |offset| {
            Err(Error::malformed(
                offset,
                format_args!("the input is not valid {}", self.from.name()),
            ))
        })
    }
}
