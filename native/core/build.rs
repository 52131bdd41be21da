//! Compiles the C that stands between Rust and libjpeg.

use std::env;

const SOURCE: &str = "src/task/image/codec/jpeg/libjpeg.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let headers = env::var_os("DEP_JPEG_INCLUDE").expect("mozjpeg-sys names its headers");
    cc::Build::new().file(SOURCE).includes(env::split_paths(&headers)).compile("nexus_jpeg");
}
