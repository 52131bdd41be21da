//! What all symbols of one version and error correction level have in common.

use std::sync::OnceLock;

use qrcode::EcLevel;
use qrcode::canvas::{Canvas, MaskPattern, Module};

use super::content::normal;
use super::grid::Grid;

pub const MASKS: [MaskPattern; 8] = [
    MaskPattern::Checkerboard,
    MaskPattern::HorizontalLines,
    MaskPattern::VerticalLines,
    MaskPattern::DiagonalLines,
    MaskPattern::LargeCheckerboard,
    MaskPattern::Fields,
    MaskPattern::Diamonds,
    MaskPattern::Meadow,
];

pub struct Layout {
    /// The modules that hold no data: finder, timing and alignment patterns, format and version.
    pub reserved: Grid,
    /// For each mask, the finished symbol whose data bits are all zero. Flipping the modules of
    /// the one bits gives any other symbol.
    pub blanks: [Grid; 8],
    canvas: Canvas,
}

impl Layout {
    /// Built on first use and kept.
    pub fn of(version: u8, level: EcLevel) -> &'static Self {
        static LAYOUTS: [[OnceLock<Layout>; 4]; 40] =
            [const { [const { OnceLock::new() }; 4] }; 40];
        LAYOUTS[usize::from(version) - 1][level as usize].get_or_init(|| Self::new(version, level))
    }

    fn new(version: u8, level: EcLevel) -> Self {
        let size = normal(version).width() as usize;
        let mut canvas = Canvas::new(normal(version), level);
        canvas.draw_all_functional_patterns();
        let reserved = Grid::from_fn(size, |x, y| canvas.get(x as i16, y as i16) != Module::Empty);
        let blanks = MASKS.map(|mask| {
            let mut masked = canvas.clone();
            masked.apply_mask(mask);
            Grid::from_fn(size, |x, y| masked.get(x as i16, y as i16).is_dark())
        });
        Self { reserved, blanks, canvas }
    }

    /// A grid that is dark where the codewords have a one bit.
    pub fn place(&self, data: &[u8], correction: &[u8]) -> Grid {
        let mut canvas = self.canvas.clone();
        canvas.draw_data(data, correction);
        Grid::from_fn(self.reserved.size(), |x, y| {
            canvas.get(x as i16, y as i16) == Module::Unmasked(qrcode::Color::Dark)
        })
    }
}
