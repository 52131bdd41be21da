//! JPEG, through zune-jpeg and jpeg-encoder.

use jpeg_encoder::{ChromaSubsamplingMethod, ColorType, Encoder, EncodingError, SamplingFactor};
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale, SampleRatios};

use super::{DecodeScale, Format, Header, ImageDecoder, OutputBuffer, jpeg_frame, jpeg_scans};
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};
use crate::task::image::orientation::Orientation;
use crate::task::image::raster::{Layout, Raster, Size, out_of_memory};

const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
const SCALES: [(u32, JpegScale); 3] =
    [(8, JpegScale::Eighth), (4, JpegScale::Quarter), (2, JpegScale::Half)];
/// The bytes for each column of the picture that the decoder's own rows take.
const ROW_BUFFERS: u64 = 1024;

pub struct Jpeg {
    header: Header,
    bytes: Vec<u8>,
    /// The samples in four pixels.
    samples: u64,
    several_scans: bool,
    scalable: bool,
}

/// Headers are read leniently: stray bytes and odd parameters there do the picture no harm.
fn read_headers(bytes: &[u8]) -> Result<JpegDecoder<ZCursor<&[u8]>>> {
    let most = usize::from(u16::MAX);
    let options =
        DecoderOptions::default().set_strict_mode(false).set_max_width(most).set_max_height(most);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(|cause| blame_feature(bytes, failure(cause)))?;
    Ok(decoder)
}

impl Jpeg {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let decoder = read_headers(&bytes)?;
        let info = decoder.info().ok_or_else(|| Format::Jpeg.truncated())?;
        let layout = match info.components {
            1 => Layout::Grey,
            3 => Layout::Rgb,
            4 => Layout::InvertedCmyk,
            count => return Err(Format::Jpeg.unsupported(format_args!("{count} channels"))),
        };
        if info.height == 0 {
            return Err(blame_feature(&bytes, Format::Jpeg.damaged("its width or height is zero")));
        }
        let header = Header {
            size: Size::new(info.width, info.height),
            layout,
            orientation: Orientation::from_exif(info.exif_data.as_deref()),
            profile: decoder.icc_profile(),
        };
        let samples = match (layout, info.sample_ratio) {
            (Layout::Rgb, SampleRatios::HV) => 6,
            _ => 4 * u64::from(info.components),
        };
        let several_scans = decoder.buffers_all_coefficients() == Some(true);
        let scalable = decoder.scaled_dimensions(JpegScale::Half).is_some();
        drop(decoder);
        Ok(Self { header, bytes, samples, several_scans, scalable })
    }

    /// Ends the data in such a way that it decodes if, and only if, no pixel is missing.
    fn terminate(&mut self) -> Result<()> {
        let mut ending = Vec::new();
        if self.several_scans {
            let end = jpeg_scans::find_end(&self.bytes, self.header.layout.channels());
            self.bytes.truncate(end.ok_or_else(|| Format::Jpeg.truncated())?);
            // Padding before the end marker, or the first half of it.
            while self.bytes.pop_if(|byte| *byte == 0xff).is_some() {}
            ending = jpeg_scans::invalid_padding();
        } else if self.bytes.ends_with(&END_OF_IMAGE) {
            return Ok(());
        }
        ending.extend(END_OF_IMAGE);
        self.bytes.try_reserve_exact(ending.len())?;
        self.bytes.extend(ending);
        Ok(())
    }
}

impl ImageDecoder for Jpeg {
    fn header(&self) -> &Header {
        &self.header
    }

    fn decode_scale(&self, shrink: f64) -> DecodeScale {
        let Header { size, layout, .. } = self.header;
        // The scaled transform is a poor filter, so it always leaves some of the work to ours.
        let mut divisors = SCALES.iter().map(|&(divisor, _)| divisor).filter(|_| self.scalable);
        let divisor = divisors.find(|&divisor| shrink >= f64::from(divisor + 1)).unwrap_or(1);
        let decoded = size.map(|side| side.div_ceil(divisor));
        // A last row or column that stands for part of a block is left out.
        let extent = size.map(|side| side / divisor);

        let padded = size.map(|side| side + 32).pixels();
        let coefficients = if self.several_scans { padded * self.samples / 2 } else { 0 };
        let planes = if divisor > 1 || !self.scalable { 2 * layout.bytes(decoded) } else { 0 };
        let scratch = coefficients + planes + ROW_BUFFERS * u64::from(size.width);
        DecodeScale { extent, nominal: extent, ..DecodeScale::to(decoded, layout, scratch) }
    }

    fn decode(mut self: Box<Self>, decode_scale: &DecodeScale, cancel: &Cancel) -> Result<Raster> {
        let Header { size, layout, .. } = self.header;
        self.terminate().map_err(|error| blame_feature(&self.bytes, error))?;
        let mut decoder = read_headers(&self.bytes)?;
        let colours = match layout {
            Layout::Grey => ColorSpace::Luma,
            Layout::InvertedCmyk => ColorSpace::CMYK,
            _ => ColorSpace::RGB,
        };
        // Scans are read strictly, or the decoder would paint grey whatever it cannot read.
        let options = decoder.options().set_strict_mode(true).jpeg_set_out_colorspace(colours);
        decoder.set_options(options);
        let flag = cancel.clone();
        decoder.set_cancel(move || flag.check().is_err());

        let mut picture = Raster::new(decode_scale.decoded, layout)?;
        let chosen = |divisor| size.map(|side| side / divisor) == decode_scale.extent;
        let outcome = match SCALES.iter().find(|&&(divisor, _)| chosen(divisor)) {
            Some(&(_, scale)) => decoder.decode_scaled_into(scale, &mut picture.bytes),
            None => decoder.decode_into(&mut picture.bytes),
        };
        cancel.check()?;
        match outcome {
            Ok(()) => Ok(picture),
            Err(DecodeErrors::FormatStatic(text)) if text.contains("allocate") => {
                Err(out_of_memory())
            }
            // The decoder cannot tell missing data from wrong data.
            Err(cause) => {
                let cause = cause.to_string();
                let message =
                    format!("The JPEG is truncated or damaged: {}", cause.trim().trim_matches('"'));
                Err(blame_feature(&self.bytes, Error::new(Kind::InvalidArgument, message)))
            }
        }
    }
}

/// Gives `error`, unless the file has a feature that the decoder lacks, which is then the cause.
fn blame_feature(file: &[u8], error: Error) -> Error {
    jpeg_frame::unsupported_feature(file).map_or(error, |feature| Format::Jpeg.unsupported(feature))
}

fn failure(cause: DecodeErrors) -> Error {
    match cause {
        _ if cause.is_recoverable_eof() => Format::Jpeg.truncated(),
        DecodeErrors::Unsupported(scheme) => Error::new(
            Kind::InvalidArgument,
            format!("This kind of JPEG is not supported: {scheme:?}"),
        ),
        _ => Format::Jpeg.damaged(cause),
    }
}

/// Baseline, with 4:2:0 chroma and Huffman tables made for the picture.
pub fn encode(
    picture: &Raster,
    quality: u8,
    file: &mut OutputBuffer,
) -> std::result::Result<(), EncodingError> {
    let mut encoder = Encoder::new(file, quality);
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
    encoder.set_optimized_huffman_tables(true);
    let Size { width, height } = picture.size;
    encoder.encode(&picture.bytes, width as u16, height as u16, ColorType::Rgb)
}
