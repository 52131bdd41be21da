//! Writes a symbol as SVG: one stroked path, with a line for each run of dark modules.

use std::fmt::{self, Write};

use serde::Deserialize;

use super::grid::Grid;
use crate::error::{Error, Result};

#[derive(Deserialize)]
pub struct Svg {
    margin: f64,
    width: Option<f64>,
    dark: Paint,
    light: Paint,
}

#[derive(Deserialize)]
struct Paint {
    /// Six hex digits, in the caller's letter case.
    digits: String,
    alpha: u8,
}

impl Paint {
    fn write(&self, svg: &mut String, property: &str) -> fmt::Result {
        write!(svg, r##"<path {property}="#{}""##, self.digits)?;
        if self.alpha < u8::MAX {
            let opacity = format!("{:.2}", f64::from(self.alpha) / 255.0);
            write!(svg, r#" {property}-opacity="{}""#, opacity.trim_start_matches('0'))?;
        }
        Ok(())
    }
}

impl Svg {
    /// Checks the colours, which are the only text that a caller gets into the document.
    pub fn checked(self) -> Result<Self> {
        let mut digits = self.dark.digits.bytes().chain(self.light.digits.bytes());
        if !digits.all(|digit| digit.is_ascii_hexdigit()) {
            return Err(Error::internal("a colour is not hexadecimal"));
        }
        Ok(self)
    }

    pub fn draw(&self, modules: &Grid) -> std::result::Result<String, fmt::Error> {
        let size = modules.size();
        let side = size as f64 + self.margin * 2.0;
        let mut svg = String::with_capacity(256 + size * size * 2);
        svg.push_str(r#"<svg xmlns="http://www.w3.org/2000/svg" "#);
        if let Some(width) = self.width {
            write!(svg, r#"width="{width}" height="{width}" "#)?;
        }
        write!(svg, r#"viewBox="0 0 {side} {side}" shape-rendering="crispEdges">"#)?;
        if self.light.alpha > 0 {
            self.light.write(&mut svg, "fill")?;
            write!(svg, r#" d="M0 0h{side}v{side}H0z"/>"#)?;
        }
        self.dark.write(&mut svg, "stroke")?;
        svg.push_str(r#" d=""#);
        for y in 0..size {
            let mut pen = None;
            for run in modules.dark_runs(y) {
                let (left, middle) = (run.start as f64 + self.margin, y as f64 + 0.5 + self.margin);
                match pen.replace(run.end) {
                    None => write!(svg, "M{left} {middle}h{}", run.len())?,
                    Some(pen) => write!(svg, "m{} 0h{}", run.start - pen, run.len())?,
                }
            }
        }
        svg.push_str("\"/></svg>\n");
        Ok(svg)
    }
}
