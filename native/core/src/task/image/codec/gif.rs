//! A GIF's first frame, through the gif crate.

use std::io::{Cursor, ErrorKind};

use gif::{DecodeOptions, Decoder, DecodingError, Frame};

use super::{DecodeScale, Format, Header, ImageDecoder};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::task::image::colour::map_pixels;
use crate::task::image::orientation::Orientation;
use crate::task::image::raster::{Layout, Raster, Size};

pub struct Gif {
    header: Header,
    frame: Frame<'static>,
    decoder: Decoder<Cursor<Vec<u8>>>,
}

impl Gif {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let mut options = DecodeOptions::new();
        options.allow_unknown_blocks(true);
        let mut decoder = options.read_info(Cursor::new(bytes)).map_err(failure)?;
        let frame = decoder.next_frame_info().map_err(failure)?;
        let frame = frame.filter(|frame| frame.width > 0 && frame.height > 0);
        let frame = frame.ok_or_else(|| Format::Gif.damaged("it holds no picture"))?.clone();
        // Browsers grow the screen to hold a first frame that overhangs it.
        let size = Size::new(
            u32::from(decoder.width()).max(u32::from(frame.left) + u32::from(frame.width)),
            u32::from(decoder.height()).max(u32::from(frame.top) + u32::from(frame.height)),
        );
        let covers = size == Size::new(frame.width, frame.height);
        let header = Header {
            size,
            layout: Layout::colour(frame.transparent.is_some() || !covers),
            orientation: Orientation::from_exif(None),
            profile: decoder.icc_profile().map(<[u8]>::to_vec),
        };
        Ok(Self { header, frame, decoder })
    }

    /// RGBA by index. An index past the end of the palette is black.
    fn colours(&self) -> Result<[[u8; 4]; 256]> {
        let mut colours = [[0, 0, 0, 255]; 256];
        let palette = self.decoder.palette().map_err(failure)?;
        for (colour, rgb) in colours.iter_mut().zip(palette.chunks_exact(3)) {
            colour[..3].copy_from_slice(rgb);
        }
        if let Some(index) = self.frame.transparent {
            colours[usize::from(index)] = [0; 4];
        }
        Ok(colours)
    }
}

impl ImageDecoder for Gif {
    fn header(&self) -> &Header {
        &self.header
    }

    fn decode_scale(&self, _: f64) -> DecodeScale {
        let Header { size, layout, .. } = self.header;
        DecodeScale::to(size, layout, size.pixels())
    }

    fn decode(mut self: Box<Self>, _: &DecodeScale, cancel: &Cancel) -> Result<Raster> {
        let colours = self.colours()?;
        let Frame { left, top, width, height, .. } = self.frame;
        let mut indexes = Raster::new(Size::new(width, height), Layout::Grey)?;
        self.decoder.read_into_buffer(&mut indexes.bytes).map_err(failure)?;

        let mut picture = Raster::new(self.header.size, self.header.layout)?;
        let layout = picture.layout;
        for (from, row) in indexes.rows().zip(picture.rows_mut().skip(top.into())) {
            cancel.check()?;
            let to = &mut row[usize::from(left) * layout.channels()..];
            if layout.has_alpha() {
                map_pixels(from, to, |[index]| colours[usize::from(index)]);
            } else {
                map_pixels(from, to, |[index]| {
                    let [red, green, blue, _] = colours[usize::from(index)];
                    [red, green, blue]
                });
            }
        }
        Ok(picture)
    }
}

fn failure(cause: DecodingError) -> Error {
    match cause {
        DecodingError::UnexpectedEof => Format::Gif.truncated(),
        DecodingError::Io(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
            Format::Gif.truncated()
        }
        _ => Format::Gif.damaged(cause),
    }
}
