//! QR codes that match those of the npm package `qrcode`, module for module.
//!
//! Every task takes the arguments that `lib/tasks/qrcode/` lays out: first the content (see
//! [`Content::read`]), then, if it draws, the picture (see [`Picture::read`]).

mod content;
mod deflate;
mod grid;
mod layout;
mod penalty;
mod picture;
mod png;
mod raster;
mod segment;
mod svg;
mod symbol;
mod text;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use self::content::Content;
use self::picture::Picture;
use self::symbol::Symbol;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::value::{Args, Value};

/// Fails exactly when [`render`] would refuse the same arguments, without doing the work.
pub fn check(mut args: Args, _: &Cancel) -> Result<Value> {
    let content = Content::read(&mut args)?;
    Picture::read(&mut args, content.size())?;
    Ok(Value::Nothing)
}

/// Gives `[version, mask, modules, reserved, [[mode, bytes], …]]`, with a byte a module.
pub fn create(mut args: Args, _: &Cancel) -> Result<Value> {
    let content = Content::read(&mut args)?;
    let symbol = Symbol::encode(&content)?;
    let segments = content.segments.into_iter().map(|segment| {
        let mode = Value::Number(segment::indicator(segment.mode).into());
        Value::List(vec![mode, Value::Bytes(segment.data)])
    });
    Ok(Value::List(vec![
        Value::Number(content.version.into()),
        Value::Number(symbol.mask.into()),
        Value::Bytes(symbol.modules.to_bytes()),
        Value::Bytes(symbol.layout.reserved.to_bytes()),
        Value::List(segments.collect()),
    ]))
}

/// Draws a code. The last argument asks for `"bytes"`, a `"string"` or a data `"url"`.
pub fn render(mut args: Args, cancel: &Cancel) -> Result<Value> {
    let content = Content::read(&mut args)?;
    let picture = Picture::read(&mut args, content.size())?;
    let bytes = picture.draw(&Symbol::encode(&content)?.modules, cancel)?;
    match args.take::<String>()?.as_str() {
        "bytes" => Ok(Value::Bytes(bytes)),
        "string" => String::from_utf8(bytes).map(Value::Text).map_err(Error::internal),
        "url" => {
            let mut url = ["data:", picture.media_type(), ";base64,"].concat();
            url.try_reserve_exact(bytes.len().div_ceil(3) * 4)?;
            STANDARD.encode_string(bytes, &mut url);
            Ok(Value::Text(url))
        }
        other => Err(Error::internal(format_args!("unknown QR result form {other}"))),
    }
}
