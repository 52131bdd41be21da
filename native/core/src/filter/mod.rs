//! Codecs that take their input in chunks. However the input is cut, the output is the same.

mod base64;
mod gunzip;
mod gzip;
mod hash;
#[cfg(target_arch = "x86_64")]
mod sha256_chain;
mod stage;
mod transcode;

use serde::Deserialize;

pub use self::hash::Hasher;
pub use self::stage::Stage;
use crate::error::Result;

/// One stream's worth of a codec. After an error it is not used again.
pub trait Filter: Send {
    /// Appends to `output` what the start of `input` turns into, and gives how many bytes it took.
    /// A filter that can grow its input manyfold takes less than all; it must take or give some.
    fn feed(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize>;

    /// Appends all that a reader needs to decode the input so far, if the format allows that.
    fn flush(&mut self, _output: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    /// Appends whatever was held back, or fails if the input may not end here.
    fn finish(&mut self, output: &mut Vec<u8>) -> Result<()>;

    /// A summary of all the input, if the filter makes one.
    fn digest(&self) -> Option<Vec<u8>> {
        None
    }
}

/// Which filter to make, and its options.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Spec(Codec);

/// Every filter, under the name by which JavaScript finds it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Codec {
    Base64Decode,
    Base64Encode(base64::EncodeOptions),
    Gunzip(gunzip::Options),
    Gzip(gzip::Options),
    Hash { algorithm: String },
    Transcode(transcode::Options),
}

impl Spec {
    /// Makes the filter.
    pub fn open(self) -> Result<Stage> {
        Ok(Stage::new(match self.0 {
            Codec::Base64Decode => base64::decoder(),
            Codec::Base64Encode(options) => base64::encoder(options),
            Codec::Gunzip(options) => gunzip::open(options),
            Codec::Gzip(options) => gzip::open(options),
            Codec::Hash { algorithm } => Box::new(Hasher::new(&algorithm)?),
            Codec::Transcode(options) => transcode::open(options)?,
        }))
    }

    #[cfg(test)]
    pub(crate) fn base64() -> Self {
        Self(Codec::Base64Encode(base64::EncodeOptions { url: false }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::gunzip::PIECE;
    use super::*;
    use crate::pool::{Pool, Settings};

    fn run(codec: Codec, input: &[u8], size: usize) -> Result<Vec<u8>> {
        let stage = Spec(codec).open()?;
        let mut output = Vec::new();
        for mut chunk in input.chunks(size) {
            while !chunk.is_empty() {
                chunk = &chunk[stage.step(chunk, &mut output)?..];
            }
        }
        stage.finish(&mut output).map(|()| output)
    }

    fn gzip(level: u32) -> Codec {
        Codec::Gzip(gzip::Options { level, flush: false })
    }

    fn gunzip() -> Codec {
        Codec::Gunzip(gunzip::Options { max_output: u64::MAX })
    }

    const ENCODINGS: &[&str] = &[
        "utf-8",
        "utf-16",
        "utf-16be",
        "utf-32",
        "latin1",
        "ascii",
        "shift_jis",
        "gb18030",
        "big5",
        "iso-2022-jp",
    ];

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn any_bytes_transcode_or_fail_alike_however_they_are_cut(
            input in prop::collection::vec(prop_oneof![any::<u8>(), Just(0), 0x30..0x42u8], 0..40),
            from in prop::sample::select(ENCODINGS),
            to in prop::sample::select(ENCODINGS),
            fatal: bool,
            size in 1..12usize,
        ) {
            let codec = || {
                let (from, to, bom) = (from.into(), to.into(), transcode::Bom::Keep);
                Codec::Transcode(transcode::Options { from, to, fatal, bom })
            };
            prop_assert_eq!(run(codec(), &input, size), run(codec(), &input, usize::MAX));
        }

        #[test]
        fn any_text_decodes_as_base64_or_fails_alike_however_it_is_cut(
            input in "(data:;base64,|data:|\u{feff})?[ad/_=\n!]{0,12}",
            size in 1..6usize,
        ) {
            let decode = |size| run(Codec::Base64Decode, input.as_bytes(), size);
            prop_assert_eq!(decode(size), decode(usize::MAX));
        }
    }

    #[test]
    fn gzip_depends_on_neither_the_chunks_nor_the_threads() {
        let input = (0..100_000).flat_map(|n: u32| n.to_string().into_bytes()).collect::<Vec<_>>();
        let pool = Pool::shared(Settings { threads: 4, niceness: 3 }).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        for level in [1, 6, 9] {
            let (alone, copy) = (run(gzip(level), &input, usize::MAX).unwrap(), input.clone());
            assert!(run(gunzip(), &alone, usize::MAX).unwrap() == input);
            let shared = runtime.block_on(pool.run(move || run(gzip(level), &copy, 50_000)));
            assert!(shared.unwrap() == alone);
        }
    }

    #[test]
    fn a_step_of_gunzip_stays_small() {
        let packed = run(gzip(9), &vec![0; 20 * PIECE], PIECE).unwrap();
        let stage = Spec(gunzip()).open().unwrap();
        let mut output = Vec::new();
        assert!(stage.step(&packed, &mut output).unwrap() < packed.len());
        assert!(output.len() <= 2 * PIECE);
    }
}
