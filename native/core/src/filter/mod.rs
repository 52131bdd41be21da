//! Codecs that take their input in chunks. However the input is cut, the output is the same.

mod base64;
mod gunzip;
mod gzip;
mod hash;
#[cfg(target_arch = "x86_64")]
mod sha256_chain;
mod stage;
mod transcode;

pub use self::hash::Hasher;
pub use self::stage::Stage;
use crate::error::{Error, Result};
use crate::value::Args;

/// One stream's worth of a codec. After an error it is not used again.
pub trait Filter: Send {
    /// Appends to `output` what the start of `input` turns into, and gives how many bytes it took.
    /// A filter that can grow its input manyfold takes less than all; it must take or give some.
    fn feed(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize>;

    /// Appends whatever was held back, or fails if the input may not end here.
    fn finish(&mut self, output: &mut Vec<u8>) -> Result<()>;

    /// A summary of all the input, if the filter makes one.
    fn digest(&self) -> Option<Vec<u8>> {
        None
    }
}

type Open = fn(&mut Args) -> Result<Box<dyn Filter>>;

/// Every filter, under the name by which JavaScript finds it.
const FILTERS: &[(&str, Open)] = &[
    ("base64.decode", base64::decoder),
    ("base64.encode", base64::encoder),
    ("gunzip", gunzip::open),
    ("gzip", gzip::open),
    ("hash", hash::open),
    ("transcode", transcode::open),
];

/// Makes a filter from its name and its own arguments.
pub fn open(mut args: Args) -> Result<Stage> {
    let name: String = args.take()?;
    let found = FILTERS.iter().find(|(other, _)| *other == name);
    let (_, open) = found.ok_or_else(|| Error::internal(format_args!("no filter {name}")))?;
    open(&mut args).map(Stage::new)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::gunzip::PIECE;
    use super::*;
    use crate::value::Value;

    fn run(recipe: &[Value], input: &[u8], size: usize) -> Result<Vec<u8>> {
        let stage = open(Args::new(recipe.to_vec()))?;
        let mut output = Vec::new();
        for mut chunk in input.chunks(size) {
            while !chunk.is_empty() {
                chunk = &chunk[stage.step(chunk, &mut output)?..];
            }
        }
        stage.finish(&mut output).map(|()| output)
    }

    fn text(text: &str) -> Value {
        Value::Text(text.into())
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
            let recipe = [text("transcode"), text(from), text(to), Value::Bool(fatal), text("keep")];
            prop_assert_eq!(run(&recipe, &input, size), run(&recipe, &input, usize::MAX));
        }

        #[test]
        fn any_text_decodes_as_base64_or_fails_alike_however_it_is_cut(
            input in "(data:;base64,|data:|\u{feff})?[ad/_=\n!]{0,12}",
            size in 1..6usize,
        ) {
            let (recipe, input) = ([text("base64.decode")], input.as_bytes());
            prop_assert_eq!(run(&recipe, input, size), run(&recipe, input, usize::MAX));
        }
    }

    #[test]
    fn a_step_of_gunzip_stays_small() {
        let packed = run(&[text("gzip"), Value::Number(9.0)], &vec![0; 20 * PIECE], PIECE).unwrap();
        let stage = open(Args::new(vec![text("gunzip"), Value::Number(f64::INFINITY)])).unwrap();
        let mut output = Vec::new();
        assert!(stage.step(&packed, &mut output).unwrap() < packed.len());
        assert!(output.len() <= 2 * PIECE);
    }
}
