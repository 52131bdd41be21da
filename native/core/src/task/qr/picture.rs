//! The forms in which a symbol can be drawn.

use super::grid::Grid;
use super::png::Png;
use super::raster::Raster;
use super::svg::Svg;
use super::text;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::value::Args;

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

impl Picture {
    /// Reads a list of the form's name and its settings, for a symbol of `size` modules a side.
    pub fn read(args: &mut Args, size: usize) -> Result<Self> {
        let mut args: Args = args.take()?;
        Ok(match args.take::<String>()?.as_str() {
            "png" => Self::Png(Png::read(&mut args, size)?),
            "pixels" => Self::Pixels(Raster::read(&mut args, size)?),
            "svg" => Self::Svg(Svg::read(&mut args)?),
            "utf8" => Self::Blocks { margin: args.take::<u32>()? as usize, inverted: args.take()? },
            "terminal" => Self::Terminal,
            "small-terminal" => Self::SmallTerminal { inverted: args.take()? },
            other => return Err(Error::internal(format_args!("unknown QR picture {other}"))),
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
