//! `Nexus.image`: read the headers, plan, reserve memory, decode, resize, finish and encode.
//!
//! Colour is converted and the picture turned after the resize, when there are fewest pixels.

mod budget;
mod canvas;
mod cmyk;
mod codec;
mod colour;
mod geometry;
mod orientation;
mod raster;
mod resample;

use serde::Deserialize;

use self::budget::MemoryBudget;
use self::canvas::Background;
use self::codec::{Format, Header, OutputFormat};
use self::geometry::{Geometry, Plan};
use self::raster::Size;
use crate::args::Data;
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};
use crate::value::{Value, record};

/// Past this, the resampler's fixed-point weights grow too coarse for a reduction to one pixel.
const MAX_INPUT_SIDE: u32 = 1 << 17;
const MAX_OUTPUT_PIXELS: u64 = 1 << 28;
/// Covers the tables and row buffers that do not grow with the picture.
const FIXED_MEMORY: u64 = 4 << 20;

static BUDGET: MemoryBudget = MemoryBudget::new();

#[derive(Deserialize)]
pub struct MetadataArgs {
    input: Data,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResizeArgs {
    input: Data,
    geometry: Geometry,
    background: Option<Background>,
    format: Option<OutputFormat>,
    quality: u8,
    /// The limit on the pixels of the input.
    #[serde(deserialize_with = "crate::args::limit")]
    max_pixels: u64,
    /// The limit on the bytes that all running resizes use together.
    #[serde(deserialize_with = "crate::args::limit")]
    max_memory: u64,
}

/// Describes an image from its headers.
pub fn metadata(MetadataArgs { input: Data(bytes) }: MetadataArgs) -> Result<Value> {
    let format = Format::of(&bytes)?;
    let Header { size, layout, orientation, .. } = *format.open(bytes)?.header();
    let upright = orientation.oriented_size(size);
    Ok(record! {
        format: format.name().to_lowercase(),
        width: upright.width,
        height: upright.height,
        hasAlpha: layout.has_alpha(),
        orientation: orientation.number(),
    })
}

/// Gives the new file.
pub fn resize(args: ResizeArgs, cancel: &Cancel) -> Result<Value> {
    let ResizeArgs { input: Data(bytes), geometry, quality, max_pixels, max_memory, .. } = args;
    let background = args.background.map(Background::into_rgba).transpose()?;

    let format = Format::of(&bytes)?;
    let output = args.format.unwrap_or(OutputFormat::default_for(format));
    let decoder = format.open(bytes)?;
    let header = decoder.header().clone();
    check_input(header.size, max_pixels)?;

    let decode_scale =
        decoder.decode_scale(geometry.shrink(header.orientation.oriented_size(header.size)));
    let plan = Plan::new(&geometry, decode_scale.nominal, header.orientation);
    check_output(plan.canvas, output)?;

    // The stages free their inputs as they go, so the peak is in one half or the other.
    let reading =
        decode_scale.memory + resample::memory(decode_scale.decoded, header.layout, &plan);
    let profile = header.profile.as_deref();
    let writing = output.memory(plan.canvas) + colour::memory(profile);
    let _reservation = BUDGET.reserve(reading.max(writing) + FIXED_MEMORY, max_memory, cancel)?;

    let picture = decoder.decode(&decode_scale, cancel)?;
    let picture = resample::resample(picture, decode_scale.extent, &plan, cancel)?;
    let picture = colour::to_srgb(picture, profile, cancel)?;
    let mut picture = header.orientation.apply(picture, cancel)?;
    if output == OutputFormat::Jpeg {
        picture = canvas::flatten(picture, background);
    }
    let picture = canvas::pad(picture, plan.canvas, canvas::padding_colour(background, output))?;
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

fn check_output(size: Size, output: OutputFormat) -> Result<()> {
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
