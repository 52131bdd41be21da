//! The digest of a whole input.

use serde::Deserialize;

use crate::args::Data;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::filter::Hasher;
use crate::value::Value;

/// The work between two looks at the cancel flag: a few milliseconds of either.
const BYTES_AT_ONCE: usize = 1024 * 1024;
const ITERATIONS_AT_ONCE: u32 = 4096;

#[derive(Deserialize)]
pub struct HashArgs {
    algorithm: String,
    input: Data,
    /// How often to hash, which is at least once.
    iterations: u64,
}

pub fn hash(args: HashArgs, cancel: &Cancel) -> Result<Value> {
    let mut hasher = Hasher::new(&args.algorithm)?;
    for chunk in args.input.0.chunks(BYTES_AT_ONCE) {
        cancel.check()?;
        hasher.update(chunk);
    }
    let mut digest = hasher.finalize();
    let mut left = args.iterations - 1;
    while left > 0 {
        cancel.check()?;
        let times = left.min(ITERATIONS_AT_ONCE.into());
        hasher.rehash(&mut digest, times as u32);
        left -= times;
    }
    Ok(Value::Bytes(digest))
}
