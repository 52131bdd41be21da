//! The forms in which a symbol can be drawn.

use serde::Deserialize;

use super::grid::Grid;
use super::png::{Png, PngArgs};
use super::raster::{Raster, RasterArgs};
use super::svg::Svg;
use super::text;
use crate::cancel::Cancel;
use crate::error::{Error, Result};

pub enum Picture {
    Png(Png),
    /// Bare RGBA pixels, for a canvas.
    Pixels(Raster),
    Svg(Svg),
    Blocks {
        margin: usize,
        inverted: bool,
    },
    Terminal,
    SmallTerminal {
        inverted: bool,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PictureArgs {
    Png(PngArgs),
    Pixels { raster: RasterArgs },
    Svg(Svg),
    Utf8 { margin: usize, inverted: bool },
    Terminal,
    SmallTerminal { inverted: bool },
}

impl Picture {
    /// Lays the picture out for a symbol of `size` modules a side.
    pub fn new(args: PictureArgs, size: usize) -> Result<Self> {
        Ok(match args {
            PictureArgs::Png(png) => Self::Png(Png::new(png, size)?),
            PictureArgs::Pixels { raster } => Self::Pixels(Raster::new(raster, size)?),
            PictureArgs::Svg(svg) => Self::Svg(svg.checked()?),
            PictureArgs::Utf8 { margin, inverted } => Self::Blocks { margin, inverted },
            PictureArgs::Terminal => Self::Terminal,
            PictureArgs::SmallTerminal { inverted } => Self::SmallTerminal { inverted },
        })
    }

    pub fn draw(&self, modules: &Grid, cancel: &Cancel) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Png(png) => png.draw(modules, cancel)?,
            Self::Pixels(raster) => raster.to_rgba(modules, cancel)?,
            Self::Svg(svg) => svg.draw(modules).map_err(Error::internal)?.into(),
            Self::Blocks { margin, inverted } => text::blocks(modules, *margin, *inverted).into(),
            Self::Terminal => text::terminal(modules).into(),
            Self::SmallTerminal { inverted } => text::small_terminal(modules, *inverted).into(),
        })
    }

    pub fn media_type(&self) -> &'static str {
        match self {
            Self::Png(_) => "image/png",
            Self::Svg(_) => "image/svg+xml",
            _ => "application/octet-stream",
        }
    }
}
