//! Base64, both ways.

mod decode;
mod encode;

use base64::Engine;
use base64::engine::GeneralPurposeConfig;

pub use self::decode::open as decoder;
pub use self::encode::{Options as EncodeOptions, open as encoder};

/// The SIMD engine, which checks for the instructions when it is made.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn engine(url: bool, config: GeneralPurposeConfig) -> impl Engine + use<> {
    use base64::engine::Simd;
    if url { Simd::url_safe(config) } else { Simd::standard(config) }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn engine(url: bool, config: GeneralPurposeConfig) -> impl Engine + use<> {
    use base64::alphabet::{STANDARD, URL_SAFE};
    base64::engine::GeneralPurpose::new(if url { &URL_SAFE } else { &STANDARD }, config)
}
