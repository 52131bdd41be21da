//! PNG, through the png crate.

use std::io::{Cursor, ErrorKind, Write};

use png::{
    ColorType, Decoder, DecodingError, DeflateCompression, Encoder, EncodingError, Filter,
    InterlaceInfo, Reader, Transformations,
};

use super::{Format, Header, Reduction, Sink, Source};
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};
use crate::task::image::orientation::Orientation;
use crate::task::image::raster::{Layout, Raster, Size};

/// The bytes for each column of the picture that the decoder's own rows take.
const ROW_BUFFERS: u64 = 128;
const CHUNK: usize = 1 << 16;

pub struct Png {
    header: Header,
    reader: Reader<Cursor<Vec<u8>>>,
}

impl Png {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let mut decoder = Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::EXPAND | Transformations::STRIP_16);
        decoder.set_ignore_text_chunk(true);
        let reader = decoder.read_info().map_err(failure)?;
        let info = reader.info();
        let layout = match reader.output_color_type().0 {
            ColorType::Grayscale => Layout::Grey,
            ColorType::GrayscaleAlpha => Layout::GreyAlpha,
            ColorType::Rgb | ColorType::Indexed => Layout::Rgb,
            ColorType::Rgba => Layout::Rgba,
        };
        let header = Header {
            size: Size::new(info.width, info.height),
            layout,
            orientation: Orientation::from_exif(info.exif_metadata.as_deref()),
            profile: info.icc_profile.as_deref().map(<[u8]>::to_vec),
        };
        Ok(Self { header, reader })
    }
}

impl Source for Png {
    fn header(&self) -> &Header {
        &self.header
    }

    fn reduction(&self, _: f64) -> Reduction {
        let Header { size, layout, .. } = self.header;
        Reduction::to(size, layout, ROW_BUFFERS * u64::from(size.width))
    }

    fn decode(mut self: Box<Self>, _: &Reduction, cancel: &Cancel) -> Result<Raster> {
        let Header { size, layout, .. } = self.header;
        if self
            .reader
            .info()
            .frame_control
            .is_some_and(|frame| Size::new(frame.width, frame.height) != size)
        {
            return Err(Format::Png.damaged("its first frame is not the size of the image"));
        }
        let mut picture = Raster::new(size, layout)?;
        let (stride, bits) = (picture.stride(), 8 * layout.channels() as u8);
        let mut filled = 0;
        while filled < picture.bytes.len() {
            cancel.check()?;
            let row = self.reader.next_interlaced_row().map_err(failure)?;
            let row = row.ok_or_else(|| Format::Png.cut_short())?;
            if let InterlaceInfo::Adam7(pass) = row.interlace() {
                png::expand_interlaced_row(&mut picture.bytes, stride, row.data(), pass, bits);
            } else {
                picture.bytes[filled..][..stride].copy_from_slice(row.data());
            }
            filled += row.data().len();
        }
        // One more read verifies the last checksum. The file may end here, with every pixel read.
        match self.reader.next_interlaced_row() {
            Err(cause) if !is_end(&cause) => Err(failure(cause)),
            _ => Ok(picture),
        }
    }
}

fn is_end(cause: &DecodingError) -> bool {
    matches!(cause, DecodingError::IoError(cause) if cause.kind() == ErrorKind::UnexpectedEof)
}

fn failure(cause: DecodingError) -> Error {
    match cause {
        _ if is_end(&cause) => Format::Png.cut_short(),
        DecodingError::LimitsExceeded => Error::new(
            Kind::TooLarge,
            "A row or the metadata of the PNG passes the limit of 64 MiB",
        ),
        _ => Format::Png.damaged(cause),
    }
}

pub fn encode(picture: &Raster, file: &mut Sink) -> std::result::Result<(), EncodingError> {
    let mut encoder = Encoder::new(file, picture.size.width, picture.size.height);
    encoder.set_color(if picture.layout.has_alpha() { ColorType::Rgba } else { ColorType::Rgb });
    let knob = |name| std::env::var(name).ok().and_then(|v| v.parse::<u8>().ok());
    encoder.set_deflate_compression(match knob("T_LEVEL").unwrap_or(3) {
        0 => DeflateCompression::FdeflateUltraFast,
        n => DeflateCompression::Level(n),
    });
    encoder.set_filter(
        [Filter::Adaptive, Filter::NoFilter, Filter::Up, Filter::Paeth]
            [knob("T_FILTER").unwrap_or(0) as usize],
    );
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(CHUNK)?;
    rows.write_all(&picture.bytes)?;
    rows.finish()?;
    writer.finish()
}
