//! The background: the padding around a picture, and what shows through it.

use serde::Deserialize;

use super::codec::OutputFormat;
use super::colour::map_pixels;
use super::raster::{Layout, Raster, Size};
use crate::error::{Error, Kind, Result};

type Rgba = [u8; 4];

const BLACK: Rgba = [0, 0, 0, 255];
const WHITE: Rgba = [255; 4];

/// A colour as the caller gave it.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Background {
    Css(String),
    Channels(Rgba),
}

impl Background {
    pub fn into_rgba(self) -> Result<Rgba> {
        match self {
            Self::Channels(channels) => Ok(channels),
            Self::Css(text) => {
                csscolorparser::parse(&text).map(|css| css.to_rgba8()).map_err(|_| {
                    let message = format!("background must be a CSS colour, but is {text:?}");
                    Error::new(Kind::InvalidArgument, message)
                })
            }
        }
    }
}

/// The colour of the padding around a picture that does not fill its canvas.
pub fn padding_colour(background: Option<Rgba>, output: OutputFormat) -> Rgba {
    let colour = background.unwrap_or(BLACK);
    if output == OutputFormat::Jpeg { over(colour, WHITE) } else { colour }
}

/// Lays a picture over the background, and that over white.
pub fn flatten(mut picture: Raster, background: Option<Rgba>) -> Raster {
    if picture.layout != Layout::Rgba {
        return picture;
    }
    let backdrop = over(background.unwrap_or(WHITE), WHITE);
    let bytes = &mut picture.bytes;
    let pixels = bytes.len() / 4;
    for index in 0..pixels {
        let pixel = over(bytes.as_chunks().0[index], backdrop);
        bytes[3 * index..][..3].copy_from_slice(&pixel[..3]);
    }
    bytes.truncate(3 * pixels);
    Raster { layout: Layout::Rgb, ..picture }
}

/// Centres an RGB or RGBA picture on a canvas that is no smaller.
pub fn pad(picture: Raster, size: Size, colour: Rgba) -> Result<Raster> {
    if picture.size == size {
        return Ok(picture);
    }
    let layout = Layout::colour(picture.layout.has_alpha() || colour[3] < 255);
    let channels = layout.channels();
    let mut canvas = Raster::new(size, layout)?;
    let blank = colour[..channels].repeat(size.width as usize);
    canvas.rows_mut().for_each(|row| row.copy_from_slice(&blank));
    let left = (size.width - picture.size.width) as usize / 2;
    let top = (size.height - picture.size.height) as usize / 2;
    for (from, row) in picture.rows().zip(canvas.rows_mut().skip(top)) {
        let to = &mut row[left * channels..];
        if layout == picture.layout {
            to[..from.len()].copy_from_slice(from);
        } else {
            map_pixels(from, to, |[red, green, blue]| [red, green, blue, 255]);
        }
    }
    Ok(canvas)
}

fn over(top: Rgba, opaque: Rgba) -> Rgba {
    let alpha = u16::from(top[3]);
    let mix = |at: usize| {
        ((u16::from(top[at]) * alpha + u16::from(opaque[at]) * (255 - alpha) + 127) / 255) as u8
    };
    [mix(0), mix(1), mix(2), 255]
}
