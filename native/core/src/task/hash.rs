//! The digest of a whole input.

use crate::cancel::Cancel;
use crate::error::Result;
use crate::filter::Hasher;
use crate::value::{Args, Data, Value};

/// The work between two looks at the cancel flag: a few milliseconds of either.
const BYTES_AT_ONCE: usize = 1024 * 1024;
const ITERATIONS_AT_ONCE: u32 = 4096;

/// Takes the algorithm, the input and the number of iterations.
pub fn hash(mut args: Args, cancel: &Cancel) -> Result<Value> {
    let mut hasher = Hasher::new(&args.take::<String>()?)?;
    for chunk in args.take::<Data>()?.0.chunks(BYTES_AT_ONCE) {
        cancel.check()?;
        hasher.update(chunk);
    }
    let mut digest = hasher.finalize();
    let mut left = args.take::<f64>()? as u64 - 1;
    while left > 0 {
        cancel.check()?;
        let times = left.min(ITERATIONS_AT_ONCE.into());
        hasher.rehash(&mut digest, times as u32);
        left -= times;
    }
    Ok(Value::Bytes(digest))
}
