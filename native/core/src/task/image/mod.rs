//! `Nexus.image`: read the headers, plan, reserve memory, decode, resize, finish and encode.
//!
//! Colour is converted and the picture turned after the resize, when there are fewest pixels.

mod budget;
mod canvas;
mod codec;
mod colour;
mod geometry;
mod orientation;
mod press;
mod raster;
mod resample;

use self::budget::Budget;
use self::codec::{Format, Header, Output};
use self::geometry::{Fit, Plan, Request};
use self::raster::Size;
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};
use crate::value::{Args, Value};

/// Past this, the resampler's fixed-point weights grow too coarse for a reduction to one pixel.
const MAX_INPUT_SIDE: u32 = 1 << 17;
const MAX_OUTPUT_PIXELS: u64 = 1 << 28;
/// Covers the tables and row buffers that do not grow with the picture.
const FIXED_MEMORY: u64 = 4 << 20;

static BUDGET: Budget = Budget::new();

/// `(bytes)` to `[format, width, height, has alpha, orientation]`.
pub fn metadata(mut args: Args, _: &Cancel) -> Result<Value> {
    let bytes: Vec<u8> = args.take()?;
    let format = Format::of(&bytes)?;
    let Header { size, layout, orientation, .. } = *format.open(bytes)?.header();
    let upright = orientation.turn(size);
    Ok(Value::List(vec![
        Value::Text(format.name().to_lowercase()),
        Value::Number(upright.width.into()),
        Value::Number(upright.height.into()),
        Value::Bool(layout.has_alpha()),
        Value::Number(orientation.number().into()),
    ]))
}

/// `(bytes, width, height, fit, without enlargement, background, format, quality, most pixels,
/// most memory)` to the new file.
pub fn resize(mut args: Args, cancel: &Cancel) -> Result<Value> {
    let bytes: Vec<u8> = args.take()?;
    let request = Request {
        width: args.take()?,
        height: args.take()?,
        fit: Fit::named(&args.take::<String>()?)?,
        without_enlargement: args.take()?,
    };
    let background = canvas::read_background(args.take()?)?;
    let wanted: Option<String> = args.take()?;
    let quality: u8 = args.take()?;
    let max_pixels = args.take::<f64>()? as u64;
    let max_memory = args.take::<f64>()? as u64;

    let format = Format::of(&bytes)?;
    let output = Output::choose(wanted.as_deref(), format)?;
    let source = format.open(bytes)?;
    let header = source.header().clone();
    check_input(header.size, max_pixels)?;

    let reduction = source.reduction(request.shrink(header.orientation.turn(header.size)));
    let plan = Plan::new(&request, reduction.nominal, header.orientation);
    check_output(plan.canvas, output)?;

    // The stages free their inputs as they go, so the peak is in one half or the other.
    let reading = reduction.memory + resample::memory(reduction.decoded, header.layout, &plan);
    let profile = header.profile.as_deref();
    let writing = output.memory(plan.canvas) + colour::memory(profile);
    let _lease = BUDGET.reserve(reading.max(writing) + FIXED_MEMORY, max_memory, cancel)?;

    let picture = source.decode(&reduction, cancel)?;
    let picture = resample::resample(picture, reduction.extent, &plan, cancel)?;
    let picture = colour::to_srgb(picture, profile, cancel)?;
    let mut picture = header.orientation.apply(picture, cancel)?;
    if output == Output::Jpeg {
        picture = canvas::flatten(picture, background);
    }
    let picture = canvas::pad(picture, plan.canvas, canvas::bars(background, output))?;
    output.encode(&picture, quality, cancel).map(Value::Bytes)
}

fn check_input(size: Size, max_pixels: u64) -> Result<()> {
    let pixels = size.pixels();
    let limit = if pixels > max_pixels {
        format!("{pixels} pixels, and the limit is {max_pixels}. The maxPixels option raises it")
    } else if size.longer_side() > MAX_INPUT_SIDE {
        format!("more than the limit of {MAX_INPUT_SIDE} pixels a side")
    } else {
        return Ok(());
    };
    Err(Error::new(Kind::TooLarge, format!("The image is {size}, which is {limit}")))
}

fn check_output(size: Size, output: Output) -> Result<()> {
    let limit = if size.longer_side() > output.max_side() {
        format!("{} pixels a side in this format", output.max_side())
    } else if size.pixels() > MAX_OUTPUT_PIXELS {
        format!("{MAX_OUTPUT_PIXELS} pixels")
    } else {
        return Ok(());
    };
    let message = format!(
        "The result would be {size}, and the limit is {limit}. Ask for a smaller width or height"
    );
    Err(Error::new(Kind::TooLarge, message))
}
