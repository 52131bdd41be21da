//! The file formats.

mod gif;
mod jpeg;
mod png;
mod signature;
mod webp;

use std::fmt::Display;
use std::io;

use serde::Deserialize;

use super::orientation::Orientation;
use super::raster::{Layout, Raster, Size, out_of_memory};
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};

/// What a file says of itself ahead of its pixels.
#[derive(Clone)]
pub struct Header {
    /// As stored. Neither side is zero.
    pub size: Size,
    pub layout: Layout,
    pub orientation: Orientation,
    /// An ICC profile.
    pub profile: Option<Vec<u8>>,
}

/// The scale at which a file will be decoded.
pub struct DecodeScale {
    /// The size of the raster that comes out.
    pub decoded: Size,
    /// The part of it that stands for the picture.
    pub extent: Size,
    /// The size that sharp decodes, and from which the result's size therefore follows.
    pub nominal: Size,
    /// The bytes that decoding takes, with the raster.
    pub memory: u64,
}

impl DecodeScale {
    fn to(size: Size, layout: Layout, scratch: u64) -> Self {
        Self { decoded: size, extent: size, nominal: size, memory: layout.bytes(size) + scratch }
    }
}

/// A file whose headers have been read.
pub trait ImageDecoder {
    fn header(&self) -> &Header;

    /// The cheapest way to decode a picture that is going to be `shrink` times smaller.
    fn decode_scale(&self, shrink: f64) -> DecodeScale;

    fn decode(self: Box<Self>, decode_scale: &DecodeScale, cancel: &Cancel) -> Result<Raster>;
}

/// A format that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Jpeg,
    Png,
    WebP,
    Gif,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Jpeg => "JPEG",
            Self::Png => "PNG",
            Self::WebP => "WebP",
            Self::Gif => "GIF",
        }
    }

    pub fn open(self, bytes: Vec<u8>) -> Result<Box<dyn ImageDecoder>> {
        let decoder: Box<dyn ImageDecoder> = match self {
            Self::Jpeg => Box::new(jpeg::Jpeg::open(bytes)?),
            Self::Png => Box::new(png::Png::open(bytes)?),
            Self::WebP => Box::new(webp::WebP::open(bytes)?),
            Self::Gif => Box::new(gif::Gif::open(bytes)?),
        };
        if decoder.header().size.pixels() == 0 {
            return Err(self.damaged("its width or height is zero"));
        }
        Ok(decoder)
    }

    fn damaged(self, cause: impl Display) -> Error {
        let cause = cause.to_string();
        let cause = cause.trim().trim_matches('"');
        Error::new(Kind::InvalidArgument, format!("The {} is damaged: {cause}", self.name()))
    }

    /// Refuses a file that is valid, but uses a feature of its format that we cannot read.
    fn unsupported(self, feature: impl Display) -> Error {
        let name = self.name();
        let message = format!("This kind of {name} is not supported: it has {feature}");
        Error::new(Kind::InvalidArgument, message)
    }

    fn truncated(self) -> Error {
        let message = format!("The {} is truncated: its data ends too early", self.name());
        Error::new(Kind::InvalidArgument, message)
    }
}

/// A format that can be written.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    #[serde(alias = "jpg")]
    Jpeg,
    Png,
    WebP,
}

impl OutputFormat {
    /// The format to write when the caller names none.
    pub fn default_for(input: Format) -> Self {
        match input {
            Format::Jpeg => Self::Jpeg,
            Format::Png | Format::Gif => Self::Png,
            Format::WebP => Self::WebP,
        }
    }

    pub fn max_side(self) -> u32 {
        match self {
            Self::Jpeg => jpeg::MAX_SIDE,
            Self::Png => super::MAX_INPUT_SIDE,
            Self::WebP => 16_383,
        }
    }

    /// The bytes that the picture, the encoder and the file take, if the picture is noise.
    pub fn memory(self, size: Size) -> u64 {
        let per_pixel = match self {
            Self::Jpeg | Self::Png => 12,
            Self::WebP => 40,
        };
        per_pixel * size.map(|side| side.next_multiple_of(16)).pixels()
    }

    /// Takes RGB, or RGBA for any format but JPEG.
    pub fn encode(self, picture: &Raster, quality: u8, cancel: &Cancel) -> Result<Vec<u8>> {
        cancel.check()?;
        let mut file = OutputBuffer { bytes: Vec::new(), cancel, failure: None };
        let outcome = match self {
            Self::Jpeg => jpeg::encode(picture, quality, &mut file),
            Self::Png => png::encode(picture, &mut file).map_err(Error::internal),
            Self::WebP => webp::encode(picture, quality, &mut file),
        };
        file.failure.map_or(outcome, Err)?;
        file.bytes.shrink_to_fit();
        Ok(file.bytes)
    }
}

/// A growing file, which stops its encoder on cancellation or for lack of memory.
struct OutputBuffer<'a> {
    bytes: Vec<u8>,
    cancel: &'a Cancel,
    /// The reason for a failed write, which the encoders do not pass on whole.
    failure: Option<Error>,
}

impl io::Write for OutputBuffer<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.bytes.try_reserve(bytes.len()).map_err(|_| out_of_memory());
        if let Err(error) = room.and_then(|()| self.cancel.check()) {
            self.failure = Some(error);
            return Err(io::ErrorKind::Other.into());
        }
        self.bytes.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
