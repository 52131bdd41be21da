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
    /// The `(x, y)` of each data bit, in the order of the bit stream.
    path: Vec<(u8, u8)>,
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
        Self { path: path(&reserved), reserved, blanks }
    }

    /// A grid that is dark where the codewords have a one bit.
    pub fn place(&self, data: &[u8], correction: &[u8]) -> Grid {
        let mut grid = Grid::new(self.reserved.size());
        for (codeword, modules) in data.iter().chain(correction).zip(self.path.chunks_exact(8)) {
            for (bit, &(x, y)) in modules.iter().enumerate() {
                grid.darken_if(x.into(), y.into(), codeword & 0x80 >> bit != 0);
            }
        }
        grid
    }
}

/// Data snakes up and down in lanes two modules wide, from the bottom right corner, around
/// everything reserved. The `qrcode` crate walks this anew for each symbol, which took a fifth of
/// the time.
fn path(reserved: &Grid) -> Vec<(u8, u8)> {
    const TIMING_COLUMN: usize = 6;
    let size = reserved.size();
    let columns: Vec<usize> = (0..size).rev().filter(|&x| x != TIMING_COLUMN).collect();
    let mut path = Vec::new();
    for (lane, pair) in columns.chunks(2).enumerate() {
        for step in 0..size {
            let y = if lane % 2 == 0 { size - 1 - step } else { step };
            let free = pair.iter().filter(|&&x| !reserved.is_dark(x, y));
            path.extend(free.map(|&x| (x as u8, y as u8)));
        }
    }
    path
}
