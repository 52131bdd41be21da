//! Writes a symbol as PNG.

use std::io::Write;

use png::{BitDepth, ColorType, DeflateCompression, Encoder, Filter, chunk};
use serde::Deserialize;

use super::deflate::BandCompressor;
use super::grid::Grid;
use super::raster::{Ink, Raster, RasterArgs, Rgba};
use crate::cancel::Cancel;
use crate::error::{Error, Result};

/// For the colour types that our own compressor does not suit.
const ZLIB_LEVEL: u8 = 3;

pub struct Png {
    raster: Raster,
    color_type: ColorType,
    /// Asks for zlib in place of our own compressor.
    level: Option<u8>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PngArgs {
    raster: RasterArgs,
    /// The number that the PNG format gives it.
    color_type: Option<u8>,
    deflate_level: Option<u8>,
}

impl Png {
    pub fn new(args: PngArgs, size: usize) -> Result<Self> {
        Ok(Self {
            raster: Raster::new(args.raster, size)?,
            color_type: args.color_type.and_then(ColorType::from_u8).unwrap_or(ColorType::Indexed),
            level: args.deflate_level,
        })
    }

    pub fn draw(&self, modules: &Grid, cancel: &Cancel) -> Result<Vec<u8>> {
        let Raster { side, light, dark, .. } = self.raster;
        let mut file = Vec::with_capacity(2048);
        let mut encoder = Encoder::new(&mut file, side as u32, side as u32);
        encoder.set_color(self.color_type);
        encoder
            .set_deflate_compression(DeflateCompression::Level(self.level.unwrap_or(ZLIB_LEVEL)));
        encoder.set_filter(Filter::Up);

        let samples = [light, dark].map(|color| samples(color, self.color_type));
        let mut ink = Ink::Bytes { light: &samples[0], dark: &samples[1] };
        if self.color_type == ColorType::Indexed {
            encoder.set_palette(samples.concat());
            if light[3] == u8::MAX && dark[3] == u8::MAX {
                encoder.set_depth(BitDepth::One);
                ink = Ink::Bits;
            } else {
                // pdfkit reads a transparent palette image right only at a byte a pixel.
                encoder.set_trns(vec![light[3], dark[3]]);
                ink = Ink::Bytes { light: &[0], dark: &[1] };
            }
        }

        let mut writer = encoder.write_header().map_err(Error::internal)?;
        if self.color_type == ColorType::Indexed && self.level.is_none() {
            let mut compressor = BandCompressor::new();
            self.raster.bands(modules, ink, |row, times| {
                compressor.band(row, times);
                cancel.check()
            })?;
            writer.write_chunk(chunk::IDAT, &compressor.finish()).map_err(Error::internal)?;
        } else {
            let mut stream = writer.stream_writer().map_err(Error::internal)?;
            self.raster.bands(modules, ink, |row, times| {
                (0..times).try_for_each(|_| stream.write_all(row)).map_err(Error::internal)?;
                cancel.check()
            })?;
            stream.finish().map_err(Error::internal)?;
        }
        writer.finish().map_err(Error::internal)?;
        Ok(file)
    }
}

/// A colour as a pixel of this type, or as a palette entry. Types without alpha lie on white.
fn samples([red, green, blue, alpha]: Rgba, color_type: ColorType) -> Vec<u8> {
    let opacity = f64::from(alpha) / 255.0;
    let on_white = |value| ((1.0 - opacity) * 255.0 + opacity * f64::from(value)).round() as u8;
    let grey = |color: [u8; 3]| (color.into_iter().map(u32::from).sum::<u32>() / 3) as u8;
    let color = [red, green, blue];
    match color_type {
        ColorType::Indexed => color.into(),
        ColorType::Rgba => vec![red, green, blue, alpha],
        ColorType::Rgb => color.map(on_white).into(),
        ColorType::GrayscaleAlpha => vec![grey(color), alpha],
        ColorType::Grayscale => vec![grey(color.map(on_white))],
    }
}
