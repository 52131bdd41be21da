//! The built-in tasks.

mod filter;
mod hash;
mod image;
mod probe;
mod qr;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::value::{Args, Value};

/// A task reads its arguments, works, and polls the [`Cancel`] if that can take long.
pub type Task = fn(Args, &Cancel) -> Result<Value>;

/// Every task, under the name by which JavaScript finds it.
pub const TASKS: &[(&str, Task)] = &[
    ("filter.digest", filter::digest),
    ("filter.discard", filter::discard),
    ("filter.feed", filter::feed),
    ("filter.finish", filter::finish),
    ("filter.once", filter::once),
    ("filter.open", filter::open),
    ("hash", hash::hash),
    ("image.metadata", image::metadata),
    ("image.resize", image::resize),
    ("probe.echo", probe::echo),
    ("probe.panic", probe::panic),
    ("probe.spin", probe::spin),
    ("qr.check", qr::check),
    ("qr.create", qr::create),
    ("qr.render", qr::render),
];
