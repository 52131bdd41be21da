//! WebP, through libwebp, which reports errors by return value and never unwinds or jumps.

use std::ffi::c_int;
use std::io::Write;
use std::ops::Range;

use libwebp_sys::{
    VP8StatusCode, WEBP_CSP_MODE, WebPBitstreamFeatures, WebPConfig, WebPDecode, WebPDecoderConfig,
    WebPEncode, WebPEncodingError, WebPGetFeatures, WebPPicture, WebPPictureFree,
    WebPPictureImportRGB, WebPPictureImportRGBA, WebPRGBABuffer,
};

use super::{DecodeScale, Format, Header, ImageDecoder, OutputBuffer};
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};
use crate::task::image::orientation::Orientation;
use crate::task::image::raster::{Layout, Raster, Size, out_of_memory};

/// The bytes for each column of the picture that the decoder's own rows take.
const ROW_BUFFERS: u64 = 256;
/// [`WebPBitstreamFeatures::format`] of a lossy picture.
const LOSSY: c_int = 1;

pub struct WebP {
    header: Header,
    bytes: Vec<u8>,
    frame: Frame,
}

/// The picture, or an animation's first frame, and its place on the canvas.
struct Frame {
    data: Range<usize>,
    left: u32,
    top: u32,
    features: WebPBitstreamFeatures,
}

impl WebP {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let whole = features(&bytes)?;
        let mut frame = Frame { data: 0..bytes.len(), left: 0, top: 0, features: whole };
        if whole.has_animation != 0 {
            let chunk = find_chunk(&bytes, b"ANMF").filter(|chunk| chunk.len() > 16);
            let Range { start, end } = chunk.ok_or_else(|| Format::WebP.truncated())?;
            let offset = |at| 2 * u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], 0]);
            let data = start + 16..end;
            let features = features(&bytes[data.clone()])?;
            frame = Frame { data, left: offset(start), top: offset(start + 3), features };
        }
        let (size, inner) = (size_of(&whole), size_of(&frame.features));
        if frame.left + inner.width > size.width || frame.top + inner.height > size.height {
            return Err(Format::WebP.damaged("its first frame lies outside the canvas"));
        }
        let chunk = |name| find_chunk(&bytes, name).map(|range| &bytes[range]);
        let header = Header {
            size,
            layout: Layout::colour(whole.has_alpha != 0 || inner != size),
            orientation: Orientation::from_exif(chunk(b"EXIF")),
            profile: chunk(b"ICCP").map(<[u8]>::to_vec),
        };
        Ok(Self { header, bytes, frame })
    }
}

impl ImageDecoder for WebP {
    fn header(&self) -> &Header {
        &self.header
    }

    fn decode_scale(&self, shrink: f64) -> DecodeScale {
        let Header { size, layout, .. } = self.header;
        let features = &self.frame.features;
        let scale = 1.0 / shrink.max(1.0);
        let nominal = size.map(|side| ((f64::from(side) * scale).round_ties_even() as u32).max(1));
        let decoded = if size_of(features) == size { nominal } else { size };
        // Lossless data, which includes a lossy picture's alpha, is unpacked whole.
        let streams = features.format == LOSSY && features.has_alpha == 0 && !layout.has_alpha();
        let unpacked = if streams { 0 } else { 6 * size.pixels() };
        let scratch = unpacked + ROW_BUFFERS * u64::from(size.width);
        DecodeScale { nominal, ..DecodeScale::to(decoded, layout, scratch) }
    }

    fn decode(self: Box<Self>, decode_scale: &DecodeScale, _: &Cancel) -> Result<Raster> {
        let mut picture = Raster::new(decode_scale.decoded, self.header.layout)?;
        let mut config = WebPDecoderConfig::new().map_err(mismatch)?;
        if picture.size != self.header.size {
            config.options.use_scaling = 1;
            config.options.scaled_width = picture.size.width as c_int;
            config.options.scaled_height = picture.size.height as c_int;
        }
        let (layout, stride) = (picture.layout, picture.stride());
        let corner =
            self.frame.top as usize * stride + self.frame.left as usize * layout.channels();
        let target = &mut picture.bytes[corner..];
        config.output.colorspace =
            if layout.has_alpha() { WEBP_CSP_MODE::MODE_RGBA } else { WEBP_CSP_MODE::MODE_RGB };
        config.output.is_external_memory = 1;
        config.output.u.RGBA = WebPRGBABuffer {
            rgba: target.as_mut_ptr(),
            stride: stride as c_int,
            size: target.len(),
        };
        let data = &self.bytes[self.frame.data.clone()];
        // SAFETY: both buffers outlive the call and come with their true lengths, and libwebp
        // checks that the picture fits `target` before it writes.
        let status = unsafe { WebPDecode(data.as_ptr(), data.len(), &mut config) };
        // libwebp reports damaged alpha data as a lack of memory, which the budget has ruled out.
        if status == VP8StatusCode::VP8_STATUS_OUT_OF_MEMORY && self.frame.features.has_alpha != 0 {
            return Err(Format::WebP.damaged("its alpha channel cannot be decoded"));
        }
        check(status)?;
        Ok(picture)
    }
}

fn features(data: &[u8]) -> Result<WebPBitstreamFeatures> {
    let mut features = WebPDecoderConfig::new().map_err(mismatch)?.input;
    // SAFETY: the pointer and the length are those of one slice.
    check(unsafe { WebPGetFeatures(data.as_ptr(), data.len(), &mut features) })?;
    Ok(features)
}

fn size_of(features: &WebPBitstreamFeatures) -> Size {
    Size::new(features.width as u32, features.height as u32)
}

/// Where the content of the first whole chunk of this name lies.
fn find_chunk(file: &[u8], name: &[u8; 4]) -> Option<Range<usize>> {
    let mut at = 12;
    loop {
        let (found, rest) = file.get(at..)?.split_first_chunk::<4>()?;
        let (length, rest) = rest.split_first_chunk::<4>()?;
        let length = rest.get(..u32::from_le_bytes(*length) as usize)?.len();
        if found == name {
            return Some(at + 8..at + 8 + length);
        }
        at += 8 + length.next_multiple_of(2);
    }
}

fn check(status: VP8StatusCode) -> Result<()> {
    match status {
        VP8StatusCode::VP8_STATUS_OK => Ok(()),
        VP8StatusCode::VP8_STATUS_OUT_OF_MEMORY => Err(out_of_memory()),
        VP8StatusCode::VP8_STATUS_NOT_ENOUGH_DATA => Err(Format::WebP.truncated()),
        VP8StatusCode::VP8_STATUS_UNSUPPORTED_FEATURE => {
            Err(Format::WebP.unsupported("a feature that libwebp does not decode"))
        }
        _ => Err(Format::WebP.damaged("its data cannot be decoded")),
    }
}

fn mismatch((): ()) -> Error {
    Error::internal("libwebp does not match its bindings")
}

/// Lossy, with lossless alpha.
pub fn encode(source: &Raster, quality: u8, file: &mut OutputBuffer) -> Result<()> {
    let mut config = WebPConfig::new().map_err(mismatch)?;
    config.quality = quality.into();
    let mut picture = WebPPicture::new().map_err(mismatch)?;
    picture.width = source.size.width as c_int;
    picture.height = source.size.height as c_int;
    picture.writer = Some(write);
    picture.progress_hook = Some(go_on);
    picture.custom_ptr = std::ptr::from_mut(file).cast();
    let import =
        if source.layout.has_alpha() { WebPPictureImportRGBA } else { WebPPictureImportRGB };
    // SAFETY: `source` holds `height` rows of `stride` bytes in the layout that `import` reads.
    // `file` outlives the encoding, and only the callbacks use it meanwhile, on this thread.
    let succeeded = unsafe {
        let succeeded = import(&mut picture, source.bytes.as_ptr(), source.stride() as c_int) != 0
            && WebPEncode(&config, &mut picture) != 0;
        WebPPictureFree(&mut picture);
        succeeded
    };
    match picture.error_code {
        _ if succeeded => Ok(()),
        WebPEncodingError::VP8_ENC_ERROR_OUT_OF_MEMORY
        | WebPEncodingError::VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY => Err(out_of_memory()),
        WebPEncodingError::VP8_ENC_ERROR_PARTITION0_OVERFLOW
        | WebPEncodingError::VP8_ENC_ERROR_PARTITION_OVERFLOW => {
            let message = "The result has too much detail for a WebP. Lower its size or quality";
            Err(Error::new(Kind::TooLarge, message))
        }
        code => Err(Error::internal(format_args!("libwebp failed with {code:?}"))),
    }
}

unsafe extern "C" fn write(data: *const u8, length: usize, picture: *const WebPPicture) -> c_int {
    // SAFETY: libwebp passes the picture from `encode`, whose `custom_ptr` is the sink.
    let file = unsafe { &mut *(*picture).custom_ptr.cast::<OutputBuffer>() };
    // SAFETY: unless `length` is zero, `data` points to that many bytes.
    let data = if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, length) } };
    file.write(data).is_ok().into()
}

/// An empty write fails once the task is cancelled.
unsafe extern "C" fn go_on(_percent: c_int, picture: *const WebPPicture) -> c_int {
    // SAFETY: the picture is the one from `encode`, and no bytes are read.
    unsafe { write(std::ptr::null(), 0, picture) }
}
