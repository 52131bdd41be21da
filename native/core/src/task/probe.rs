//! Tasks that let tests and benchmarks exercise the pool of the very binary that ships.
//! No public function reaches them.

use std::time::Instant;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::value::{Args, Value};

/// Gives back its argument.
pub fn echo(mut args: Args, _: &Cancel) -> Result<Value> {
    args.take()
}

/// Panics.
pub fn panic(_: Args, _: &Cancel) -> Result<Value> {
    panic!("asked to panic")
}

/// Keeps a thread busy for some milliseconds.
pub fn spin(mut args: Args, cancel: &Cancel) -> Result<Value> {
    let milliseconds: f64 = args.take()?;
    let start = Instant::now();
    while start.elapsed().as_secs_f64() * 1000.0 < milliseconds {
        cancel.check()?;
    }
    Ok(Value::Nothing)
}
