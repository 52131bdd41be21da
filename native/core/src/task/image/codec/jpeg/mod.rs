//! JPEG, through libjpeg-turbo as MozJPEG carries it.

mod baseline;
mod callbacks;
mod frame;
mod huffman;
mod libjpeg;
mod segments;

use self::callbacks::unreadable_pixels;
use self::libjpeg::Failure;
use super::{DecodeScale, Format, Header, ImageDecoder, OutputBuffer};
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};
use crate::task::image::orientation::Orientation;
use crate::task::image::raster::{Layout, Raster, Size, out_of_memory};

/// The longest side that libjpeg reads or writes. The format itself allows 65,535.
pub const MAX_SIDE: u32 = 65_500;
/// The factors by which the decoder can shrink a picture, the largest first.
const DIVISORS: [u32; 3] = [8, 4, 2];
/// The bytes for each column of the picture that the decoder's own rows take.
const ROW_BUFFERS: u64 = 256;

pub struct Jpeg {
    header: Header,
    bytes: Vec<u8>,
    coefficient_bytes: u64,
}

impl Jpeg {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        if let Some(feature) = frame::unsupported_feature(&bytes) {
            return Err(Format::Jpeg.unsupported(feature));
        }
        let frame = libjpeg::read_frame(&bytes)
            .map_err(|failure| explain(failure, |cause| Format::Jpeg.damaged(cause)))?;
        let layout = match frame.channels {
            1 => Layout::Grey,
            3 => Layout::Rgb,
            4 => Layout::InvertedCmyk,
            count => return Err(Format::Jpeg.unsupported(format_args!("{count} channels"))),
        };
        let header = Header {
            size: Size::new(frame.width, frame.height),
            layout,
            orientation: Orientation::from_exif(segments::exif(&bytes)),
            profile: segments::profile(&bytes)?,
        };
        Ok(Self { header, bytes, coefficient_bytes: frame.coefficient_bytes })
    }
}

impl ImageDecoder for Jpeg {
    fn header(&self) -> &Header {
        &self.header
    }

    fn decode_scale(&self, shrink: f64) -> DecodeScale {
        let Header { size, layout, .. } = self.header;
        // The scaled transform is a poor filter, so it always leaves some of the work to ours.
        let fits = |&divisor: &u32| shrink >= f64::from(divisor + 1);
        let divisor = DIVISORS.into_iter().find(fits).unwrap_or(1);
        let decoded = size.map(|side| side.div_ceil(divisor));
        // A last row or column that stands for part of a block is left out.
        let extent = size.map(|side| side / divisor);
        // A file of one scan is copied without its stuffing, and any other is held as coefficients.
        let held = self.coefficient_bytes.max(self.bytes.len() as u64);
        let scratch = held + ROW_BUFFERS * u64::from(size.width);
        DecodeScale { extent, nominal: extent, ..DecodeScale::to(decoded, layout, scratch) }
    }

    fn decode(self: Box<Self>, decode_scale: &DecodeScale, cancel: &Cancel) -> Result<Raster> {
        let Header { size, layout, .. } = self.header;
        if size.longer_side() > MAX_SIDE {
            let feature = format_args!("a side of more than {MAX_SIDE} pixels");
            return Err(Format::Jpeg.unsupported(feature));
        }
        let chosen = |&divisor: &u32| size.map(|side| side / divisor) == decode_scale.extent;
        let divisor = DIVISORS.into_iter().find(chosen).unwrap_or(1);
        let mut picture = Raster::new(decode_scale.decoded, layout)?;
        match libjpeg::decode(&self.bytes, divisor, &mut picture, cancel) {
            Ok(()) => Ok(picture),
            Err(failure) => {
                let error = explain(failure, unreadable_pixels);
                if error.kind == Kind::InvalidArgument && frame::is_subsampled_by_three(&self.bytes)
                {
                    return Err(Format::Jpeg.unsupported("channels that are subsampled by three"));
                }
                Err(error)
            }
        }
    }
}

/// Baseline, with 4:2:0 chroma and Huffman tables made for the picture.
pub fn encode(picture: &Raster, quality: u8, file: &mut OutputBuffer) -> Result<()> {
    let cancel = file.cancel;
    libjpeg::encode(picture, quality, file, cancel)
        .map_err(|failure| explain(failure, Error::internal))
}

/// `other` makes the error for a cause that only libjpeg's message names.
fn explain(failure: Failure, other: impl FnOnce(String) -> Error) -> Error {
    match failure {
        Failure::Stopped(error) => error,
        Failure::OutOfMemory => out_of_memory(),
        Failure::Truncated => Format::Jpeg.truncated(),
        Failure::Other(cause) => other(cause),
    }
}
