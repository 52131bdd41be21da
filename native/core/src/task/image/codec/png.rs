//! PNG, through the png crate.

use std::io::{Cursor, ErrorKind, Write};

use png::{
    ColorType, Decoder, DecodingError, DeflateCompression, Encoder, EncodingError, Filter,
    InterlaceInfo, Reader, Transformations,
};

use super::{DecodeScale, Format, Header, ImageDecoder, OutputBuffer};
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};
use crate::task::image::orientation::Orientation;
use crate::task::image::raster::{Layout, Raster, Size};

/// The bytes for each column of the picture that the decoder's own rows take.
const ROW_BUFFERS: u64 = 128;
const CHUNK: usize = 1 << 16;
/// The rows in a band, and about how many bands the encoder's trial takes.
const BAND: usize = 6;
const TRIAL_BANDS: usize = 3;
/// Levels of deflate.
const QUICK: u8 = 2;
const THOROUGH: u8 = 6;

pub struct Png {
    header: Header,
    reader: Reader<Cursor<Vec<u8>>>,
}

impl Png {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        // Xcode rewrites the PNGs of an iOS app in this way, and puts its chunk first.
        if bytes.get(12..16) == Some(b"CgBI") {
            return Err(Format::Png.unsupported("Apple's CgBI encoding"));
        }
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

impl ImageDecoder for Png {
    fn header(&self) -> &Header {
        &self.header
    }

    fn decode_scale(&self, _: f64) -> DecodeScale {
        let Header { size, layout, .. } = self.header;
        DecodeScale::to(size, layout, ROW_BUFFERS * u64::from(size.width))
    }

    fn decode(mut self: Box<Self>, _: &DecodeScale, cancel: &Cancel) -> Result<Raster> {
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
            let row = row.ok_or_else(|| Format::Png.truncated())?;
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
        _ if is_end(&cause) => Format::Png.truncated(),
        DecodingError::LimitsExceeded => Error::new(
            Kind::TooLarge,
            "A row or the metadata of the PNG passes the limit of 64 MiB",
        ),
        _ => Format::Png.damaged(cause),
    }
}

/// A photograph packs best as differences between pixels, and gains little from a long search. A
/// drawing packs best as it is, and is quick to search. A trial on a few rows tells them apart.
pub fn encode(picture: &Raster, file: &mut OutputBuffer) -> std::result::Result<(), EncodingError> {
    let band = BAND * picture.stride();
    let bands = picture.bytes.len().div_ceil(band);
    let step = (bands / TRIAL_BANDS).max(1);
    let sample: Vec<_> = picture.bytes.chunks(band).skip(step / 2).step_by(step).collect();
    let trial = |filter| {
        let mut packed = Vec::new();
        write(picture, &sample, filter, QUICK, &mut packed).map(|()| packed.len())
    };
    let is_photo = trial(Filter::Adaptive)? < trial(Filter::NoFilter)? * 9 / 10;
    let (filter, level) =
        if is_photo { (Filter::Adaptive, QUICK) } else { (Filter::NoFilter, THOROUGH) };
    write(picture, &[&picture.bytes], filter, level, file)
}

/// Writes a file of some bands of the picture's rows.
fn write(
    picture: &Raster,
    bands: &[&[u8]],
    filter: Filter,
    level: u8,
    file: &mut dyn Write,
) -> std::result::Result<(), EncodingError> {
    let height = bands.iter().map(|band| band.len() / picture.stride()).sum::<usize>();
    let mut encoder = Encoder::new(file, picture.size.width, height as u32);
    encoder.set_color(if picture.layout.has_alpha() { ColorType::Rgba } else { ColorType::Rgb });
    encoder.set_deflate_compression(DeflateCompression::Level(level));
    encoder.set_filter(filter);
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(CHUNK)?;
    bands.iter().try_for_each(|band| rows.write_all(band))?;
    rows.finish()?;
    writer.finish()
}
