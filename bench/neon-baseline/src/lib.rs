//! A thread a request, with the qrcode, image and base64 crates as they come.

use std::error::Error;
use std::io::Cursor;

use base64::prelude::*;
use neon::prelude::*;

fn draw(text: &str) -> Result<String, Box<dyn Error + Send + Sync>> {
    // Four pixels a module gives the image size of the other contenders.
    let image =
        qrcode::QrCode::new(text)?.render::<image::Luma<u8>>().module_dimensions(4, 4).build();
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, image::ImageFormat::Png)?;
    Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png.get_ref())))
}

fn to_data_url(mut cx: FunctionContext) -> JsResult<JsPromise> {
    let text = cx.argument::<JsString>(0)?.value(&mut cx);
    let channel = cx.channel();
    let (deferred, promise) = cx.promise();
    std::thread::spawn(move || {
        let result = draw(&text);
        deferred.settle_with(&channel, |mut cx| match result {
            Ok(url) => Ok(cx.string(url)),
            Err(error) => cx.throw_error(error.to_string()),
        });
    });
    Ok(promise)
}

#[neon::main]
fn main(mut cx: ModuleContext) -> NeonResult<()> {
    cx.export_function("toDataURL", to_data_url)
}
