//! Maps modules to pixels.

use std::ops::Range;

use serde::Deserialize;

use super::grid::Grid;
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};

/// The most pixels along a side. `lib/tasks/qrcode/picture.js` holds `width` to the same figure.
const MAX_SIDE: f64 = 16_384.0;
/// The scale when `width` leaves less than a pixel a module.
const FALLBACK_SCALE: f64 = 4.0;

pub type Rgba = [u8; 4];

/// How one row of pixels is stored.
#[derive(Clone, Copy)]
pub enum Ink<'a> {
    /// A bit a pixel, leftmost in the high bit, set where dark.
    Bits,
    /// These bytes for each pixel.
    Bytes { light: &'a [u8], dark: &'a [u8] },
}

pub struct Raster {
    /// Pixels along a side.
    pub side: usize,
    pub dark: Rgba,
    pub light: Rgba,
    /// Module `n` covers the pixels `edges[n]..edges[n + 1]`, across and down alike.
    edges: Vec<usize>,
}

#[derive(Deserialize)]
pub struct RasterArgs {
    margin: f64,
    scale: f64,
    width: Option<f64>,
    /// Both colours are `0xRRGGBBAA`.
    dark: u32,
    light: u32,
}

impl Raster {
    /// Lays out a symbol of `size` modules a side.
    pub fn new(args: RasterArgs, size: usize) -> Result<Self> {
        let RasterArgs { margin, scale, width, .. } = args;
        let (dark, light) = (args.dark.to_be_bytes(), args.light.to_be_bytes());

        let modules = size as f64 + margin * 2.0;
        let (scale, side) = match width {
            Some(width) if width >= modules => (width / modules, width.floor()),
            Some(_) => (FALLBACK_SCALE, (modules * FALLBACK_SCALE).floor()),
            None => (scale, (modules * scale).floor()),
        };
        if side > MAX_SIDE {
            let message = format!(
                "The image would be {side} pixels wide, and the limit is {MAX_SIDE}. \
                 Lower scale or margin"
            );
            return Err(Error::new(Kind::TooLarge, message));
        }
        if side < 1.0 {
            let message = format!("A scale of {scale} leaves the image without a pixel");
            return Err(Error::new(Kind::InvalidArgument, message));
        }
        Ok(Self {
            side: side as usize,
            dark,
            light,
            edges: edges(size, side, margin * scale, scale),
        })
    }

    /// The length of a row in bytes.
    pub fn stride(&self, ink: Ink) -> usize {
        match ink {
            Ink::Bits => self.side.div_ceil(8),
            Ink::Bytes { light, .. } => self.side * light.len(),
        }
    }

    /// Calls `emit(row, times)` for each band of equal rows, from the top.
    pub fn bands(
        &self,
        modules: &Grid,
        ink: Ink,
        mut emit: impl FnMut(&[u8], usize) -> Result<()>,
    ) -> Result<()> {
        let blank = match ink {
            Ink::Bits => vec![0; self.stride(ink)],
            Ink::Bytes { light, .. } => light.repeat(self.side),
        };
        let mut row = blank.clone();
        emit(&blank, self.edges[0])?;
        for (y, band) in self.edges.windows(2).enumerate() {
            row.copy_from_slice(&blank);
            for run in modules.dark_runs(y) {
                paint(&mut row, self.edges[run.start]..self.edges[run.end], ink);
            }
            emit(&row, band[1] - band[0])?;
        }
        emit(&blank, self.side - self.edges[modules.size()])
    }

    pub fn to_rgba(&self, modules: &Grid, cancel: &Cancel) -> Result<Vec<u8>> {
        let ink = Ink::Bytes { light: &self.light, dark: &self.dark };
        let mut pixels = Vec::new();
        pixels.try_reserve_exact(self.stride(ink) * self.side)?;
        self.bands(modules, ink, |row, times| {
            (0..times).for_each(|_| pixels.extend_from_slice(row));
            cancel.check()
        })?;
        Ok(pixels)
    }
}

/// Pixel `p` shows module `floor((p − border) / scale)`, if it is `border` or more from both ends.
fn edges(size: usize, side: f64, border: f64, scale: f64) -> Vec<usize> {
    let start = border.ceil().min(side);
    let end = (side - border).ceil().max(start);
    let edge = |module: usize| {
        // The product may round the other way than the quotient that defines the edge, so start
        // just below it and let the quotient decide.
        let mut pixel = ((border + module as f64 * scale) as usize).saturating_sub(1);
        while (pixel as f64 - border) / scale < module as f64 {
            pixel += 1;
        }
        pixel.clamp(start as usize, end as usize)
    };
    (0..=size).map(edge).collect()
}

fn paint(row: &mut [u8], pixels: Range<usize>, ink: Ink) {
    match ink {
        Ink::Bits if pixels.is_empty() => {}
        Ink::Bits => {
            let (first, last) = (pixels.start / 8, (pixels.end - 1) / 8);
            let (head, tail) = (0xff >> (pixels.start % 8), 0xff << (7 - (pixels.end - 1) % 8));
            if first == last {
                row[first] |= head & tail;
            } else {
                row[first] |= head;
                row[first + 1..last].fill(0xff);
                row[last] = tail;
            }
        }
        Ink::Bytes { dark, .. } => {
            let bytes = &mut row[pixels.start * dark.len()..pixels.end * dark.len()];
            bytes.chunks_exact_mut(dark.len()).for_each(|pixel| pixel.copy_from_slice(dark));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn every_pixel_shows_its_module(margin in 0..40u8, scale in 1..200u8, seed: usize) {
            let (margin, scale) = (f64::from(margin) / 10.0, f64::from(scale) / 20.0);
            let modules = Grid::from_fn(21, |x, y| (seed >> ((x * 7 + y * 3) % 64)) & 1 == 1);
            let (side, border) = (((21.0 + margin * 2.0) * scale).floor(), margin * scale);
            let edges = edges(21, side, border, scale);
            let raster = Raster { side: side as usize, dark: [0; 4], light: [0; 4], edges };
            let module = |pixel: usize| {
                let pixel = pixel as f64;
                (pixel >= border && pixel < side - border).then(|| ((pixel - border) / scale) as usize)
            };

            let mut rows = Vec::new();
            raster.bands(&modules, Ink::Bits, |row, times| {
                rows.extend(std::iter::repeat_n(row.to_vec(), times));
                Ok(())
            }).unwrap();
            prop_assert_eq!(rows.len(), raster.side);
            for (y, row) in rows.iter().enumerate() {
                for x in 0..raster.side {
                    let dark = module(x).zip(module(y)).is_some_and(|(x, y)| modules.is_dark(x, y));
                    prop_assert_eq!(row[x / 8] >> (7 - x % 8) & 1 == 1, dark);
                }
            }
        }
    }
}
