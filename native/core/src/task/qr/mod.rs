//! QR codes that match those of the npm package `qrcode`, module for module.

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
use serde::Deserialize;

use self::content::Content;
pub use self::content::ContentArgs;
use self::picture::{Picture, PictureArgs};
use self::symbol::Symbol;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::value::{Value, record};

#[derive(Deserialize)]
pub struct RenderArgs {
    content: ContentArgs,
    picture: PictureArgs,
    form: Form,
}

/// The form in which the result goes back.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Form {
    Bytes,
    String,
    /// A data URL.
    Url,
}

/// Fails exactly when [`render`] would refuse the same arguments, without doing the work.
pub fn check(args: RenderArgs) -> Result<Value> {
    Picture::new(args.picture, Content::new(args.content)?.size())?;
    Ok(Value::Nothing)
}

/// Describes the symbol, with a byte for each module.
pub fn create(args: ContentArgs) -> Result<Value> {
    let content = Content::new(args)?;
    let symbol = Symbol::encode(&content)?;
    let segments = content.segments.into_iter().map(|segment| {
        record! { mode: segment::indicator(segment.mode), bytes: segment.data }
    });
    Ok(record! {
        version: content.version,
        mask: symbol.mask,
        modules: symbol.modules.to_bytes(),
        reserved: symbol.layout.reserved.to_bytes(),
        segments: segments.collect::<Vec<_>>(),
    })
}

/// Draws a code.
pub fn render(args: RenderArgs, cancel: &Cancel) -> Result<Value> {
    let content = Content::new(args.content)?;
    let picture = Picture::new(args.picture, content.size())?;
    let bytes = picture.draw(&Symbol::encode(&content)?.modules, cancel)?;
    match args.form {
        Form::Bytes => Ok(Value::Bytes(bytes)),
        Form::String => String::from_utf8(bytes).map(Value::Text).map_err(Error::internal),
        Form::Url => {
            let mut url = ["data:", picture.media_type(), ";base64,"].concat();
            url.try_reserve_exact(bytes.len().div_ceil(3) * 4)?;
            STANDARD.encode_string(bytes, &mut url);
            Ok(Value::Text(url))
        }
    }
}
