//! What `width`, `height` and `fit` mean. The arithmetic rounds as sharp's does.

use serde::Deserialize;

use super::orientation::Orientation;
use super::raster::Size;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    Cover,
    Contain,
    Fill,
    Inside,
    Outside,
}

/// The size that the caller asked for.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Geometry {
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub fit: Fit,
    pub without_enlargement: bool,
}

impl Geometry {
    /// The source pixels to one pixel of the result, across and down.
    fn shrinks(&self, upright: Size) -> [f64; 2] {
        let (width, height) = (f64::from(upright.width), f64::from(upright.height));
        let across = self.width.map(|wanted| width / f64::from(wanted));
        let down = self.height.map(|wanted| height / f64::from(wanted));
        let given = across.into_iter().chain(down);
        let [across, down] = match self.fit {
            Fit::Fill => [across, down],
            Fit::Cover | Fit::Outside => [given.reduce(f64::min); 2],
            Fit::Contain | Fit::Inside => [given.reduce(f64::max); 2],
        };
        let least = if self.without_enlargement { 1.0 } else { 0.0 };
        [(across, width), (down, height)]
            .map(|(shrink, side)| shrink.unwrap_or(1.0).clamp(least, side))
    }

    /// The factor by which both sides shrink at least.
    pub fn shrink(&self, upright: Size) -> f64 {
        let [across, down] = self.shrinks(upright);
        across.min(down)
    }
}

/// A stretch of one side of the source, which runs from 0 to 1. It may overhang either end, by
/// less than a pixel of the result.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

#[derive(Debug)]
pub struct Plan {
    /// The part of the stored picture that shows, across and down.
    pub window: [Span; 2],
    /// The size that it is given, before it is turned upright.
    pub resized: Size,
    /// The upright result, with any bars.
    pub canvas: Size,
}

impl Plan {
    pub fn new(geometry: &Geometry, stored: Size, orientation: Orientation) -> Self {
        let upright = orientation.oriented_size(stored);
        let [across, down] = geometry.shrinks(upright);
        let x = Side::new(upright.width, across, geometry.width, geometry.fit);
        let y = Side::new(upright.height, down, geometry.height, geometry.fit);
        let (mirror_x, mirror_y) = orientation.mirrors();
        let enlarges = across.min(down) < 1.0;
        let mut window = [x.span(mirror_x, enlarges), y.span(mirror_y, enlarges)];
        if orientation.transposes() {
            window.reverse();
        }
        let resized = orientation.oriented_size(Size::new(x.shown, y.shown));
        Self { window, resized, canvas: Size::new(x.canvas, y.canvas) }
    }
}

/// The plan for one side of the upright picture.
struct Side {
    /// The length once scaled, before and after rounding.
    exact: f64,
    scaled: f64,
    shown: u32,
    canvas: u32,
}

impl Side {
    fn new(source: u32, shrink: f64, wanted: Option<u32>, fit: Fit) -> Self {
        // sharp hands libvips the reciprocal, which decides the way that an exact half rounds.
        let scale = 1.0 / shrink;
        let source = f64::from(source);
        let exact = if scale > 1.0 { source * scale } else { source / (1.0 / scale) };
        let scaled = exact.round().max(1.0);
        let wanted = wanted.map_or(scaled, f64::from);
        let shown = if fit == Fit::Cover { scaled.min(wanted) } else { scaled };
        let canvas = if fit == Fit::Contain { scaled.max(wanted) } else { shown };
        Self { exact, scaled, shown: shown as u32, canvas: canvas as u32 }
    }

    /// What shows, in the stored direction. Pixels fall where libvips puts them: a reduction shares
    /// its rounding between both ends, and enlarging either side centres the first pixel on the edge.
    fn span(&self, mirrored: bool, enlarges: bool) -> Span {
        let shown = f64::from(self.shown);
        let margin = (self.scaled - shown) / 2.0;
        let origin = if enlarges { -0.5 } else { (self.exact - self.scaled) / 2.0 };
        let start = origin + if mirrored { margin.floor() } else { margin.ceil() };
        Span { start: start / self.exact, end: (start + shown) / self.exact }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::{option, sample};

    use super::*;

    const FITS: &[Fit] = &[Fit::Cover, Fit::Contain, Fit::Fill, Fit::Inside, Fit::Outside];

    fn side() -> impl Strategy<Value = u32> {
        prop_oneof![1..5u32, 1..500u32, 1..=65_500u32]
    }

    proptest! {
        #![proptest_config(crate::seeded(5000))]

        #[test]
        fn a_plan_shows_some_of_the_source_and_fits_its_canvas(
            stored in (side(), side()),
            (width, height) in (option::of(side()), option::of(side())),
            fit in sample::select(FITS),
            without_enlargement: bool,
            number in 1..=8u32,
        ) {
            let geometry = Geometry { width, height, fit, without_enlargement };
            let orientation = Orientation::numbered(number);
            let plan = Plan::new(&geometry, Size::new(stored.0, stored.1), orientation);
            let counts = [plan.resized.width, plan.resized.height];
            for (Span { start, end }, count) in plan.window.into_iter().zip(counts) {
                let pixel = (end - start) / f64::from(count);
                prop_assert!(pixel > 0.0 && start + pixel > 0.0 && end - pixel < 1.0);
            }
            let shown = orientation.oriented_size(plan.resized);
            prop_assert!((1..=plan.canvas.width).contains(&shown.width));
            prop_assert!((1..=plan.canvas.height).contains(&shown.height));
        }
    }
}
