//! Turns content into modules.

use qrcode::bits::Bits;
use qrcode::ec::construct_codewords;
use qrcode::types::{Mode, QrResult};

use super::content::{Content, normal};
use super::grid::Grid;
use super::layout::Layout;
use super::penalty;
use crate::error::{Error, Result};

/// A finished QR code.
pub struct Symbol {
    pub modules: Grid,
    pub mask: u8,
    pub layout: &'static Layout,
}

impl Symbol {
    pub fn encode(content: &Content) -> Result<Self> {
        let (data, correction) = codewords(content).map_err(Error::internal)?;
        let layout = Layout::of(content.version, content.level);
        let mut modules = layout.place(&data, &correction);
        let blank = |mask: u8| &layout.blanks[usize::from(mask)];
        // Among equal scores `min_by_key` keeps the first, and so the lowest mask wins.
        let best = || (0..8).min_by_key(|&mask| penalty::score(&modules, blank(mask)));
        let mask = content.mask.or_else(best).unwrap_or_default();
        modules.flip(blank(mask));
        Ok(Self { modules, mask, layout })
    }
}

/// The data codewords and the error correction codewords, each interleaved.
fn codewords(content: &Content) -> QrResult<(Vec<u8>, Vec<u8>)> {
    let version = normal(content.version);
    let mut bits = Bits::new(version);
    for segment in &content.segments {
        match segment.mode {
            Mode::Numeric => bits.push_numeric_data(&segment.data),
            Mode::Alphanumeric => bits.push_alphanumeric_data(&segment.data),
            Mode::Byte => bits.push_byte_data(&segment.data),
            Mode::Kanji => bits.push_kanji_data(&segment.data),
        }?;
    }
    bits.push_terminator(content.level)?;
    construct_codewords(&bits.into_bytes(), version, content.level)
}

#[cfg(test)]
mod tests {
    use qrcode::EcLevel;
    use qrcode::canvas::Canvas;

    use super::super::layout::MASKS;
    use super::super::segment::Segment;
    use super::*;

    #[test]
    fn every_version_matches_the_qrcode_crate() {
        for version in 1..=40u8 {
            let level = [EcLevel::L, EcLevel::M, EcLevel::Q, EcLevel::H][usize::from(version % 4)];
            let data = (0..usize::from(version) * 7).map(|n| (n * 131) as u8).collect();
            let segments = vec![Segment { mode: Mode::Byte, data }];
            let content = Content { segments, version, level, mask: Some(version % 8) };

            let (data, correction) = codewords(&content).unwrap();
            let mut canvas = Canvas::new(normal(version), level);
            canvas.draw_all_functional_patterns();
            canvas.draw_data(&data, &correction);
            canvas.apply_mask(MASKS[usize::from(version % 8)]);
            let is_dark = |x, y| canvas.get(x as i16, y as i16).is_dark();

            let symbol = Symbol::encode(&content).unwrap();
            assert_eq!(symbol.modules, Grid::from_fn(content.size(), is_dark), "{version}");
        }
    }
}
