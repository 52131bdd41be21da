//! Pixels in memory.

use std::fmt;

use crate::error::{Error, Kind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub fn new(width: impl Into<u32>, height: impl Into<u32>) -> Self {
        Self { width: width.into(), height: height.into() }
    }

    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    pub fn longer_side(self) -> u32 {
        self.width.max(self.height)
    }

    pub fn map(self, change: impl Fn(u32) -> u32) -> Self {
        Self::new(change(self.width), change(self.height))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} × {}", self.width, self.height)
    }
}

/// The channels of a pixel, a byte each. Alpha is straight, not premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Grey,
    GreyAlpha,
    Rgb,
    Rgba,
    /// As JPEG files hold it: 255 is no ink.
    InvertedCmyk,
}

impl Layout {
    pub fn colour(alpha: bool) -> Self {
        if alpha { Self::Rgba } else { Self::Rgb }
    }

    pub fn channels(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::GreyAlpha => 2,
            Self::Rgb => 3,
            Self::Rgba | Self::InvertedCmyk => 4,
        }
    }

    pub fn has_alpha(self) -> bool {
        matches!(self, Self::GreyAlpha | Self::Rgba)
    }

    /// The bytes in a picture of this size.
    pub fn bytes(self, size: Size) -> u64 {
        size.pixels().saturating_mul(self.channels() as u64)
    }
}

/// Rows from the top, with no gaps. Neither side is zero.
#[derive(Debug, PartialEq, Eq)]
pub struct Raster {
    pub size: Size,
    pub layout: Layout,
    pub bytes: Vec<u8>,
}

impl Raster {
    /// All zeros. The pages stay untouched, so a file that lies about its size costs little.
    pub fn new(size: Size, layout: Layout) -> Result<Self> {
        let length = usize::try_from(layout.bytes(size)).map_err(|_| out_of_memory())?;
        let bytes = bytemuck::try_zeroed_vec(length).map_err(|()| out_of_memory())?;
        Ok(Self { size, layout, bytes })
    }

    /// The bytes in a row.
    pub fn stride(&self) -> usize {
        self.size.width as usize * self.layout.channels()
    }

    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.stride())
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        let stride = self.stride();
        self.bytes.chunks_exact_mut(stride)
    }
}

pub fn out_of_memory() -> Error {
    Error::new(Kind::NoResources, "There is not enough memory for this image")
}
