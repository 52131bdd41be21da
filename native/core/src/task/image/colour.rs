//! Any layout and profile to sRGB.

use std::sync::Arc;

use moxcms::{
    ColorProfile, DataColorSpace, TransferCharacteristics, Transform8BitExecutor, TransformOptions,
};

use super::cmyk;
use super::raster::{Layout, Raster};
use crate::cancel::Cancel;
use crate::error::{Error, Result};

/// What a profile's tables take, once they are floats.
pub fn memory(profile: Option<&[u8]>) -> u64 {
    profile.map_or(0, |profile| 16 * profile.len() as u64)
}

/// Gives RGB or RGBA. A profile that is damaged, or is for other channels, is ignored, as it is in
/// a browser.
pub fn to_srgb(mut source: Raster, profile: Option<&[u8]>, cancel: &Cancel) -> Result<Raster> {
    let (from, to) = (source.layout, Layout::colour(source.layout.has_alpha()));
    let transform = profile.and_then(|profile| transform(profile, from));
    if transform.is_none() && from == to {
        return Ok(source);
    }
    let mut result = Raster::new(source.size, to)?;
    for (row, converted) in source.rows_mut().zip(result.rows_mut()) {
        cancel.check()?;
        let Some(transform) = &transform else {
            convert_plainly(row, from, converted);
            continue;
        };
        if from == Layout::InvertedCmyk {
            row.iter_mut().for_each(|ink| *ink = !*ink);
        }
        transform.transform(row, converted).map_err(Error::internal)?;
    }
    if let (Some(transform), Layout::InvertedCmyk) = (&transform, from) {
        compensate_black(&mut result, transform.as_ref())?;
    }
    Ok(result)
}

/// Stretches the tones so that the darkest that the inks can print is black, as lcms does.
fn compensate_black(picture: &mut Raster, transform: &Transform8BitExecutor) -> Result<()> {
    const CURVE: TransferCharacteristics = TransferCharacteristics::Srgb;
    let light = |value: u8| CURVE.linearize(f64::from(value) / 255.0);
    let mut darkest = [0; 3];
    transform.transform(&[255; 4], &mut darkest).map_err(Error::internal)?;
    let [red, green, blue] = darkest.map(light);
    let black = (0.2126 * red + 0.7152 * green + 0.0722 * blue).min(0.18);
    let tones: [u8; 256] = std::array::from_fn(|value| {
        let stretched = (light(value as u8) - black).max(0.0) / (1.0 - black);
        (255.0 * CURVE.gamma(stretched)).round() as u8
    });
    picture.bytes.iter_mut().for_each(|value| *value = tones[usize::from(*value)]);
    Ok(())
}

fn transform(profile: &[u8], layout: Layout) -> Option<Arc<Transform8BitExecutor>> {
    use moxcms::Layout::{Gray, GrayAlpha, Rgb, Rgba};

    let profile = ColorProfile::new_from_slice(profile).ok()?;
    let (from, to) = match (profile.color_space, layout) {
        (DataColorSpace::Gray, Layout::Grey) => (Gray, Rgb),
        (DataColorSpace::Gray, Layout::GreyAlpha) => (GrayAlpha, Rgba),
        (DataColorSpace::Rgb, Layout::Rgb) => (Rgb, Rgb),
        (DataColorSpace::Rgb, Layout::Rgba) => (Rgba, Rgba),
        // moxcms calls any four channels RGBA.
        (DataColorSpace::Cmyk, Layout::InvertedCmyk) => (Rgba, Rgb),
        _ => return None,
    };
    let srgb = ColorProfile::new_srgb();
    profile.create_transform_8bit(from, &srgb, to, TransformOptions::default()).ok()
}

fn convert_plainly(from: &[u8], layout: Layout, to: &mut [u8]) {
    match layout {
        Layout::Grey => map_pixels(from, to, |[grey]| [grey; 3]),
        Layout::GreyAlpha => map_pixels(from, to, |[grey, alpha]| [grey, grey, grey, alpha]),
        Layout::InvertedCmyk => map_pixels(from, to, cmyk::to_srgb),
        Layout::Rgb | Layout::Rgba => to.copy_from_slice(from),
    }
}

pub fn map_pixels<const FROM: usize, const TO: usize>(
    from: &[u8],
    to: &mut [u8],
    change: impl Fn([u8; FROM]) -> [u8; TO],
) {
    for (old, new) in from.as_chunks().0.iter().zip(to.as_chunks_mut().0) {
        *new = change(*old);
    }
}
