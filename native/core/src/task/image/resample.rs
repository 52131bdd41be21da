//! Crops and scales in one step.

use fast_image_resize::images::{TypedCroppedImageMut, TypedImage, TypedImageRef};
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
    let weights = WEIGHTS * sides.map(u64::from).iter().sum::<u64>();
    layout.bytes(between) + layout.bytes(plan.resized) + weights
}

/// `extent` is the part of `source`, from its top left, that stands for the whole picture.
pub fn resample(source: Raster, extent: Size, plan: &Plan, cancel: &Cancel) -> Result<Raster> {
    cancel.check()?;
    let across = Run::new(plan.window[0], extent.width, plan.resized.width);
    let down = Run::new(plan.window[1], extent.height, plan.resized.height);
    let scales = across.step() != 1.0 || down.step() != 1.0;
    if !scales && plan.resized == source.size {
        return Ok(source);
    }
    let enlarges = across.step() <= 1.0 && down.step() <= 1.0;
    let job = Job {
        columns: across.within(extent.width),
        rows: down.within(extent.height),
        filter: if enlarges { FilterType::CatmullRom } else { FilterType::Lanczos3 },
        // A plain crop copies pixels, and premultiplying would only round their colours.
        premultiply: scales && source.layout.has_alpha(),
    };
    let mut result = Raster::new(plan.resized, source.layout)?;
    match source.layout.channels() {
        1 => job.run::<U8>(source, &mut result),
        2 => job.run::<U8x2>(source, &mut result),
        3 => job.run::<U8x3>(source, &mut result),
        _ => job.run::<U8x4>(source, &mut result),
    }?;
    Ok(result)
}

/// Neighbouring rows or columns of the result, and the source coordinates that they show.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    count: u32,
    start: f64,
    end: f64,
}

impl Run {
    fn new(span: Span, side: u32, count: u32) -> Self {
        let [start, end] = [span.start, span.end].map(|at| snap(at * f64::from(side)));
        Self { first: 0, count, start, end }
    }

    /// The source pixels to one of the result.
    fn step(self) -> f64 {
        (self.end - self.start) / f64::from(self.count)
    }

    /// The outermost pixels may overhang the source, which the resizer does not allow. Each that
    /// does becomes a shortened run of its own, so that the others stay in place.
    fn within(self, side: u32) -> Vec<Self> {
        let side = f64::from(side);
        let inner = [u32::from(self.start < 0.0), self.count - u32::from(self.end > side)];
        let mut cuts = vec![0, inner[0], inner[1], self.count];
        cuts.sort_unstable();
        cuts.dedup();
        let at = |cut| snap(self.start + self.step() * f64::from(cut)).clamp(0.0, side);
        let run =
            |first, next| Self { first, count: next - first, start: at(first), end: at(next) };
        cuts.windows(2).map(|pair| run(pair[0], pair[1])).collect()
    }
}

/// A binary grid keeps whole coordinates whole, and their differences exact.
fn snap(coordinate: f64) -> f64 {
    const GRID: f64 = (1 << 24) as f64;
    (coordinate * GRID).round() / GRID
}

struct Job {
    columns: Vec<Run>,
    rows: Vec<Run>,
    filter: FilterType,
    premultiply: bool,
}

impl Job {
    fn run<P: PixelTrait>(&self, mut source: Raster, result: &mut Raster) -> Result<()> {
        let alpha = MulDiv::new();
        if self.premultiply {
            alpha
                .multiply_alpha_inplace_typed(&mut view::<P>(&mut source)?)
                .map_err(Error::internal)?;
        }
        let Size { width, height } = source.size;
        let from = TypedImageRef::<P>::from_buffer(width, height, &source.bytes);
        let (from, mut to) = (from.map_err(Error::internal)?, view::<P>(result)?);
        for (x, y) in self.rows.iter().flat_map(|y| self.columns.iter().map(move |x| (x, y))) {
            let options = ResizeOptions::new()
                .resize_alg(ResizeAlg::Convolution(self.filter))
                .crop(x.start, y.start, x.end - x.start, y.end - y.start)
                // The resizer would premultiply into a copy of the source.
                .use_alpha(false);
            let part = TypedCroppedImageMut::from_ref(&mut to, x.first, y.first, x.count, y.count);
            let mut part = part.map_err(Error::internal)?;
            Resizer::new().resize_typed(&from, &mut part, &options).map_err(Error::internal)?;
        }
        if self.premultiply {
            alpha.divide_alpha_inplace_typed(&mut to).map_err(Error::internal)?;
        }
        Ok(())
    }
}

fn view<P: PixelTrait>(raster: &mut Raster) -> Result<TypedImage<'_, P>> {
    let Size { width, height } = raster.size;
    TypedImage::from_buffer(width, height, &mut raster.bytes).map_err(Error::internal)
}
