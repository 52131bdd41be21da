//! Crops and scales in one step.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x2, U8x3, U8x4};
use fast_image_resize::{FilterType, MulDiv, PixelTrait, ResizeAlg, ResizeOptions, Resizer};

use super::geometry::{Plan, Span};
use super::raster::{Layout, Raster, Size};
use crate::cancel::Cancel;
use crate::error::{Error, Result};

/// The bytes of filter weights for each pixel along a side.
const WEIGHTS: u64 = 128;

/// What [`resample`] allocates. It scales down the columns first, and then along the rows.
pub fn memory(source: Size, layout: Layout, plan: &Plan) -> u64 {
    let between = Size::new(source.width, plan.resized.height);
    let sides = [source.width, source.height, plan.resized.width, plan.resized.height];
    layout.bytes(between)
        + layout.bytes(plan.resized)
        + WEIGHTS * sides.map(u64::from).iter().sum::<u64>()
}

/// `extent` is the part of `source`, from its top left, that stands for the whole picture.
pub fn resample(source: Raster, extent: Size, plan: &Plan, cancel: &Cancel) -> Result<Raster> {
    cancel.check()?;
    let (left, width) = in_pixels(plan.window[0], extent.width);
    let (top, height) = in_pixels(plan.window[1], extent.height);
    let (new_width, new_height) = (f64::from(plan.resized.width), f64::from(plan.resized.height));
    // A plain crop copies pixels, and premultiplying would only round their colours.
    let scales = (width, height) != (new_width, new_height);
    if !scales && plan.resized == source.size {
        return Ok(source);
    }
    let enlarges = width <= new_width && height <= new_height;
    let filter = if enlarges { FilterType::CatmullRom } else { FilterType::Lanczos3 };
    let options = ResizeOptions::new()
        .resize_alg(ResizeAlg::Convolution(filter))
        .crop(left, top, width, height)
        // The resizer would premultiply into a copy of the source.
        .use_alpha(false);
    let premultiply = scales && source.layout.has_alpha();
    let mut result = Raster::new(plan.resized, source.layout)?;
    let convolve = match source.layout.channels() {
        1 => convolve::<U8>,
        2 => convolve::<U8x2>,
        3 => convolve::<U8x3>,
        _ => convolve::<U8x4>,
    };
    convolve(source, &mut result, &options, premultiply)?;
    Ok(result)
}

/// The start and the length. A binary grid keeps whole numbers whole, and their sum exact.
fn in_pixels(span: Span, side: u32) -> (f64, f64) {
    const GRID: f64 = (1 << 24) as f64;
    let [start, end] =
        [span.start, span.end].map(|at| (at * f64::from(side) * GRID).round() / GRID);
    (start, end - start)
}

fn convolve<P: PixelTrait>(
    mut source: Raster,
    result: &mut Raster,
    options: &ResizeOptions,
    premultiply: bool,
) -> Result<()> {
    let alpha = MulDiv::new();
    if premultiply {
        alpha
            .multiply_alpha_inplace_typed(&mut view::<P>(&mut source)?)
            .map_err(Error::internal)?;
    }
    let Size { width, height } = source.size;
    let from = TypedImageRef::<P>::from_buffer(width, height, &source.bytes);
    let (from, mut to) = (from.map_err(Error::internal)?, view::<P>(result)?);
    Resizer::new().resize_typed(&from, &mut to, options).map_err(Error::internal)?;
    if premultiply {
        alpha.divide_alpha_inplace_typed(&mut to).map_err(Error::internal)?;
    }
    Ok(())
}

fn view<P: PixelTrait>(raster: &mut Raster) -> Result<TypedImage<'_, P>> {
    let Size { width, height } = raster.size;
    TypedImage::from_buffer(width, height, &mut raster.bytes).map_err(Error::internal)
}
